"""Results in the order of their items, so that sums do not depend on who made them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Protocol


class Task(Protocol):
    def done(self) -> bool: ...
    def result(self) -> Any: ...


def in_order(submit: Callable[[Any], Task], items: Iterable[Any], most: int) -> Iterator[Any]:
    """The first item is begun at once. No more than `most` are begun and not yet given."""
    tasks = map(submit, items)
    queue = deque(islice(tasks, 1))

    def results() -> Iterator[Any]:
        for task in tasks:
            queue.append(task)
            while queue and (len(queue) >= most or queue[0].done()):
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()

    return results()
