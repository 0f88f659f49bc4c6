"""The closed list of types that a model file may hold."""

from collections.abc import Callable
from typing import TypeVar

STORED_TYPES: dict[str, type] = {}

T = TypeVar("T", bound=type)


def stored(name: str) -> Callable[[T], T]:
    """Let a dataclass be saved in a model file as `name`.

    The name and the field names are the file format: changing one needs a migration. Fields may
    be None, bool, int, float, str, numeric arrays, tuples, dicts with str keys or stored types.
    """

    def register(cls: T) -> T:
        STORED_TYPES[name] = cls
        return cls

    return register
