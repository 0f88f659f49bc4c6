"""Where work runs. Results always come back in order, so sums do not depend on who made them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from recognizer.errors import UsageError
from recognizer.progress import listening
from recognizer.runtime.cluster import Cluster, connect
from recognizer.runtime.process_pool import Assignment, WorkerProcess

R = TypeVar("R")

# The caller would have done so many tasks by the time that a process could help.
_FEWEST_TO_DELEGATE = 12
_TASKS_A_PROCESS = 2  # so that it has the next while its answer is on the way
# More would wait for the one thread that takes their results.
_MOST_PROCESSES = 7

_in_use: ContextVar["Workers | None"] = ContextVar("workers", default=None)


class Workers:
    """The threads and processes of this machine, and perhaps a `cluster` of others."""

    def __init__(self, jobs: int = 1, cluster: Cluster | None = None) -> None:
        self.jobs, self._cluster, self._closed = jobs, cluster, False
        self._threads = ThreadPoolExecutor(jobs) if jobs > 1 else None
        self._processes = [WorkerProcess() for _ in range(min(jobs - 1, _MOST_PROCESSES))]
        self._couriers = ThreadPoolExecutor(1 + _TASKS_A_PROCESS * len(self._processes))

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """`function(item, *shared)` for each item, on this machine. Calls may not be nested."""
        if self._threads is None:
            yield from (function(item, *shared) for item in items)
        else:
            yield from self._in_order(self._threads, function, items, *shared)

    def start(self, function: Callable[..., R], *arguments: Any, long: bool) -> Callable[[], R]:
        """Give one of the jobs to `function(*arguments)`. Call the result to wait for its value.

        `long` work is worth a worker process, which also lets an interrupt end it at once.
        """
        work = partial(function, *arguments)
        if long and self._processes:
            work = partial(self._processes[0].call, work)
        return work if self._threads is None else self._threads.submit(work).result

    def locate(self, path: Path) -> Path:
        """The name under which `spread` and `delegate` find one of the caller's files."""
        return self._cluster.locate(path) if self._cluster else path

    def hold(self, items: Sequence[Any]) -> Sequence[Any]:
        """Put `items` where `spread` runs, and return what to pass to it in their place."""
        return self._cluster.hold(items) if self._cluster else items

    def spread(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """Like `map`, for a module-level `function` that may run on another machine."""
        return (self._cluster.spread if self._cluster else self.map)(function, items, *shared)

    def delegate(
        self, function: Callable[..., R], items: Sequence[Any], *shared: Any
    ) -> Iterator[R]:
        """Like `spread`, for many short calls, in which threads would hinder each other.

        This process begins at once, and each worker process joins in when it is ready.
        """
        if self._cluster:
            return self._cluster.spread(function, items, *shared)
        if len(items) < _FEWEST_TO_DELEGATE and not any(each.started for each in self._processes):
            return self.map(function, items, *shared)
        return self._with_processes(Assignment(function, shared), items, _TASKS_A_PROCESS)

    def deal(self, function: Callable[..., R], items: Sequence[Any], *shared: Any) -> Iterator[R]:
        """Like `delegate`, for calls that may be long: even two are shared, and one at a time."""
        if self._cluster:
            return self._cluster.spread(function, items, *shared, bundle=1)
        return self._with_processes(Assignment(function, shared), items, 1)

    def preload(self, *modules: str) -> None:
        """Have a worker process import `modules`, while the caller finds out what is to be done."""
        for process in self._processes[:1]:
            process.preload(modules)

    def _with_processes(self, work: Assignment, items: Sequence[Any], tasks: int) -> Iterator[Any]:
        """Each process holds so many `tasks` at once."""
        processes = self._processes[: len(items) - 1] if items else []
        if not processes:
            return map(work.do, items)
        free = SimpleQueue[Callable[[Any], Any]]()

        def here(item: Any) -> Any:
            with listening(self._stop_if_closed):
                return work.do(item)

        def enlist(worker: Callable[[Any], Any]) -> None:
            for _ in range(tasks):
                free.put(worker)

        def hand_over(item: Any) -> Any:
            worker = free.get()
            try:
                return worker(item)
            finally:
                free.put(worker)

        free.put(here)
        for process in processes:
            process.offer(work, enlist)
        return self._in_order(self._couriers, hand_over, items)

    def _stop_if_closed(self, _description: str, done: int, total: int) -> None:
        """Or else an interrupt would wait for a long call. A last report comes from clean-up."""
        if self._closed and done < total:
            raise CancelledError

    def _in_order(
        self, threads: Executor, function: Callable[..., R], items: Iterable[Any], *shared: Any
    ) -> Iterator[R]:
        # A short queue keeps every thread busy without piling up results.
        queue: deque[Future[R]] = deque()
        for item in items:
            queue.append(threads.submit(function, item, *shared))
            if len(queue) > 6 * self.jobs:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()

    def close(self) -> None:
        """Drop all the work that can be dropped, and wait for the rest."""
        self._closed = True
        for process in self._processes:
            process.close()
        for threads in filter(None, (self._couriers, self._threads)):
            threads.shutdown(cancel_futures=True)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _matrix_library() -> Any:
    """Found once, since searching the loaded libraries takes longer than recognising a word."""
    from threadpoolctl import ThreadpoolController

    import_module("numpy")
    return ThreadpoolController()


@contextmanager
def working(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """`jobs` at once (None or -1: one a core), and the Dask cluster at `scheduler` if given."""
    if jobs == 0:
        raise UsageError("jobs must be at least 1, or negative to count back from all the cores")
    if jobs is None or jobs < 0:
        jobs = max(1, available_cores() + 1 + (jobs or -1))  # as in joblib: -2 is all but one
    outer = _in_use.get()
    if outer and outer.jobs == jobs and scheduler is None:
        yield outer
        return
    with ExitStack() as stack:
        # Threads inside the matrix library would fight ours, and change the order of its sums.
        with suppress(ModuleNotFoundError):  # in a run-only install
            stack.enter_context(_matrix_library().limit(limits=1))
        cluster = None if scheduler is None else stack.enter_context(connect(scheduler))
        yield stack.enter_context(closing(Workers(jobs, cluster)))


@contextmanager
def keeping_workers(jobs: int | None = None) -> Iterator[Workers]:
    """Within this, `working` with as many jobs uses the same processes, which start only once."""
    with working(jobs) as workers:
        token = _in_use.set(workers)
        try:
            yield workers
        finally:
            _in_use.reset(token)
