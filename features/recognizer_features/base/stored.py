"""The closed list of types that a model file may hold."""

from collections.abc import Callable
from typing import TypeVar

STORED_TYPES: dict[str, type] = {}
# For each stored type, the names in the file of those fields that have another in the code.
STORED_NAMES: dict[type, dict[str, str]] = {}

T = TypeVar("T", bound=type)


def stored(name: str | None, /, **names_in_file: str) -> Callable[[T], T]:
    """Let a dataclass be saved in a model file as `name`; with None, as a plain dictionary.

    The name and the fields' names are the file format, so a field that is renamed gives its
    name in the file here. Fields may be None, bool, int, float, str, numeric arrays, tuples,
    dicts with str keys or stored types.
    """

    def register(cls: T) -> T:
        if name:
            STORED_TYPES[name] = cls
        STORED_NAMES[cls] = names_in_file
        return cls

    return register
