"""Where work runs. Results always come back in order, so sums do not depend on who made them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from recognizer.errors import UsageError
from recognizer.runtime.cluster import Cluster, connect
from recognizer.runtime.process_pool import ProcessPool

R = TypeVar("R")

# A process takes about as long to start as this many tasks take to do.
_FEWEST_TO_DELEGATE = 24
# More would wait for the one thread that takes their results.
_MOST_PROCESSES = 8


class Workers:
    """The threads and processes of this machine, and perhaps a `cluster` of others."""

    def __init__(self, jobs: int = 1, cluster: Cluster | None = None) -> None:
        self.jobs, self._cluster = jobs, cluster
        self._threads = ThreadPoolExecutor(jobs) if jobs > 1 else None
        self._processes = ProcessPool(min(jobs, _MOST_PROCESSES)) if jobs > 1 else None

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """`function(item, *shared)` for each item, on this machine. Calls may not be nested."""
        if self._threads is None:
            yield from (function(item, *shared) for item in items)
            return
        # A short queue keeps every thread busy without piling up results.
        queue: deque[Future[R]] = deque()
        for item in items:
            queue.append(self._threads.submit(function, item, *shared))
            if len(queue) > 4 * self.jobs:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()

    def start(self, function: Callable[..., R], *arguments: Any, long: bool) -> Callable[[], R]:
        """Give one of the jobs to `function(*arguments)`. Call the result to wait for its value.

        `long` work is worth a worker process, which also lets an interrupt end it at once.
        """
        work = partial(function, *arguments)
        if long and self._processes:
            work = partial(self._processes.call, work)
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
        """Like `spread`, for many short calls, in which threads would only hinder each other.

        Each thread hands its item to a worker process, and waits.
        """
        if self._processes and not self._cluster and len(items) >= _FEWEST_TO_DELEGATE:
            function = partial(self._processes.call, function)
        return self.spread(function, items, *shared)

    def deal(self, function: Callable[..., R], items: Sequence[Any], *shared: Any) -> Iterator[R]:
        """Like `delegate`, for calls so long that a cluster should take them one by one."""
        if self._cluster:
            return self._cluster.spread(function, items, *shared, bundle=1)
        return self.delegate(function, items, *shared)

    def close(self) -> None:
        """Drop all the work that can be dropped, and wait for the rest."""
        if self._processes:
            self._processes.close()
        if self._threads is not None:
            self._threads.shutdown(cancel_futures=True)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _matrix_library() -> ThreadpoolController:
    """Found once, since searching the loaded libraries takes longer than recognising a word."""
    import_module("numpy")
    return ThreadpoolController()


@contextmanager
def working(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """`jobs` at once (None or -1: one a core), and the Dask cluster at `scheduler` if given."""
    if jobs == 0:
        raise UsageError("jobs must be at least 1, or negative to count back from all the cores")
    if jobs is None or jobs < 0:
        jobs = max(1, available_cores() + 1 + (jobs or -1))  # as in joblib: -2 is all but one
    with ExitStack() as stack:
        # Threads inside the matrix library would fight ours, and change the order of its sums.
        stack.enter_context(_matrix_library().limit(limits=1))
        cluster = None if scheduler is None else stack.enter_context(connect(scheduler))
        yield stack.enter_context(closing(Workers(jobs, cluster)))
