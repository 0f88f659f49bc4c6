"""Where work runs: one `map`, over threads, processes or a cluster."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeVar

from recognizer.errors import UsageError
from recognizer.progress import listening
from recognizer.runtime.cluster import Cluster, connect
from recognizer.runtime.ordering import in_order
from recognizer.runtime.process_pool import ProcessPool

R = TypeVar("R")
Place = Literal["threads", "cluster", "processes"]

_TASKS_A_JOB = 6  # keep every thread busy without piling up results
_MOST_PROCESSES = 7  # more would wait for the one thread that takes their results

_in_use: ContextVar["Workers | None"] = ContextVar("workers", default=None)


class Workers:
    """The threads and processes of this machine, and perhaps a `cluster` of others."""

    def __init__(self, jobs: int = 1, cluster: Cluster | None = None) -> None:
        self.jobs, self._cluster, self._closed = jobs, cluster, False
        self._threads = ThreadPoolExecutor(jobs)
        self._processes = ProcessPool(min(jobs - 1, _MOST_PROCESSES))

    def map(
        self, function: Callable[..., R], items: Iterable[Any], *shared: Any, on: Place = "threads"
    ) -> Iterator[R]:
        """`function(item, *shared)` for each item, in order. Calls may not be nested.

        "threads" suit long numpy calls. "processes" suit Python code, which threads run only in
        turn, if there is a second's work. If there is a cluster, it takes that work and all that is
        marked "cluster", which otherwise goes to threads.
        """

        def call(item: Any) -> R:
            with listening(self._stop_if_closed):
                return function(item, *shared)

        def on_a_thread(item: Any) -> Future[R]:
            return self._threads.submit(call, item)

        if self._cluster and on != "threads":
            return self._cluster.map(function, items, shared, bundled=on == "cluster")
        if self.jobs == 1:
            return (function(item, *shared) for item in items)
        if on == "processes":
            return self._processes.map(function, items, shared, on_a_thread)
        return in_order(on_a_thread, items, _TASKS_A_JOB * self.jobs)

    def locate(self, path: Path) -> Path:
        """The name under which the cluster finds one of the caller's files."""
        return path.absolute() if self._cluster else path

    def hold(self, items: Sequence[Any]) -> Sequence[Any]:
        """Leave `items` on the cluster, if there is one. Gives what to `map` in their place."""
        return self._cluster.hold(items) if self._cluster else items

    def close(self) -> None:
        """Drop all the work that can be dropped, and wait for the rest."""
        self._closed = True
        self._processes.close()
        self._threads.shutdown(cancel_futures=True)

    def _stop_if_closed(self, _description: str, done: int, total: int) -> None:
        """Or else an interrupt would wait for a long call. A last report comes from clean-up."""
        if self._closed and done < total:
            raise CancelledError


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
