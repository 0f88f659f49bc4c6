"""Workers on a Dask cluster.

Shards are results of tasks whose inputs the scheduler keeps. So they stay on the workers between
iterations, and the scheduler makes them again elsewhere if a worker dies.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from recognizer.errors import InputError, UsageError
from recognizer.runtime.ordering import in_order

if TYPE_CHECKING:
    from distributed import Client, Future

R = TypeVar("R")

# A task costs the scheduler about a millisecond, as much as one shard's work.
_ITEMS_A_TASK = 8
_TASKS_A_THREAD = 4
_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class _Parcel:
    """Hides its contents from Dask, which would otherwise look for tasks inside every tuple."""

    contents: Any

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return type(self), (self.contents,)


class _Held(list["Future"]):
    """Parcels of items that are already on the workers."""


def _keep(parcel: _Parcel) -> _Parcel:
    return parcel


@cache
def _limit_threads() -> None:
    """Once and for good: the limit is the process's, and other tasks may be running under it."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)


def _run(function: Callable[..., R], shared: _Parcel, items: _Parcel) -> _Parcel:
    _limit_threads()
    return _Parcel([function(item, *shared.contents) for item in items.contents])


def _parcels(items: Iterable[Any], size: int = _ITEMS_A_TASK) -> Iterator[_Parcel]:
    remaining = iter(items)
    while contents := list(islice(remaining, size)):
        yield _Parcel(contents)


class Cluster:
    def __init__(self, client: "Client") -> None:
        self._client = client

    def hold(self, items: Sequence[Any]) -> Sequence[Any]:
        return _Held(map(self._send, _parcels(items)))

    def map(
        self, function: Callable[..., R], items: Iterable[Any], shared: Any, *, bundled: bool
    ) -> Iterator[R]:
        size, common = _ITEMS_A_TASK if bundled else 1, self._send(_Parcel(shared))
        parcels = items if isinstance(items, _Held) else _parcels(items, size)
        most = _TASKS_A_THREAD * max(1, sum(self._client.nthreads().values()))
        submit = partial(self._client.submit, _run, function, common, pure=False)
        return chain.from_iterable(each.contents for each in in_order(submit, parcels, most))

    def _send(self, parcel: _Parcel) -> "Future":
        return self._client.submit(_keep, parcel, pure=False)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            '--scheduler needs Dask: in your clone, run pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"{address}: no Dask scheduler answers there") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(f"{address}: the scheduler has no workers") from None
        yield Cluster(client)
