"""Progress of long work, for whoever listens. Notes and warnings go through `logging`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Called with (description, done, total). The last call of a task has done == total.
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of this thread's work to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def counting(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """For work that is no one loop: gives a function that any thread may tell how much is done."""
    listener = _listener.get() or (lambda *_: None)
    listener(description, 0, total)
    try:
        yield lambda done: listener(description, done, total) if 0 < done < total else None
    finally:
        listener(description, total, total)


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `items`, reporting each as done when the next is asked for."""
    listener = _listener.get()
    if listener is None:
        yield from items
        return
    try:
        listener(description, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            if done < total:
                listener(description, done, total)
    finally:
        listener(description, total, total)
