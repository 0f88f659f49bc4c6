"""Where work runs. Results always come back in order, so sums do not depend on who made them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from recognizer.errors import UsageError
from recognizer.progress import listening

R = TypeVar("R")


class Workers:
    """The threads of this machine. `Cluster` sends `spread` and `hold` to other machines."""

    def __init__(self, pool: ThreadPoolExecutor | None = None, jobs: int = 1) -> None:
        self._pool = pool
        self.jobs = jobs
        self._dismissed = False

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """`function(item, *shared)` for each item, on this machine. Calls may not be nested."""
        if self._pool is None:
            yield from (function(item, *shared) for item in items)
            return
        # A short queue keeps every thread busy without piling up results.
        queue: deque[Future[R]] = deque()
        for item in items:
            queue.append(self._pool.submit(function, item, *shared))
            if len(queue) > 4 * self.jobs:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()

    def start(self, function: Callable[..., R], *arguments: Any) -> Callable[[], R]:
        """Give `function(*arguments)` one of the threads. Call the result to wait for its value.

        If the workers are dismissed first, it ends at its next report of progress.
        """
        if self._pool is None:
            return partial(function, *arguments)

        def until_dismissed() -> R:
            with listening(self._carry_on):
                return function(*arguments)

        return self._pool.submit(until_dismissed).result

    def dismiss(self) -> None:
        self._dismissed = True

    def _carry_on(self, *_progress: object) -> None:
        if self._dismissed:
            raise CancelledError

    def hold(self, items: Sequence[Any]) -> Sequence[Any]:
        """Put `items` where `spread` runs, and return what to pass to it in their place."""
        return items

    def spread(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """Like `map`, for a module-level `function` that may run on another machine."""
        return self.map(function, items, *shared)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def working(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """`jobs` threads (None or -1: one a core), and the Dask cluster at `scheduler` if given."""
    if jobs is None or jobs == -1:
        jobs = available_cores()
    if jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    with ExitStack() as stack:
        # Threads inside the matrix library would fight ours, and change the order of its sums.
        stack.enter_context(threadpool_limits(1))
        pool = ThreadPoolExecutor(jobs) if jobs > 1 else None
        if pool is not None:
            stack.callback(pool.shutdown, cancel_futures=True)
        if scheduler is None:
            workers = Workers(pool, jobs)
        else:
            from recognizer.cluster import Cluster, connect

            workers = Cluster(stack.enter_context(connect(scheduler)), pool, jobs)
        stack.callback(workers.dismiss)
        yield workers
