"""The one way that loops are compiled: cached on disk and free of the interpreter lock."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Infinities mean "impossible" in the log domain, so only the flags that keep them are on.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}


def kernel(function: F) -> F:
    """Compile `function` on its first call. It may see only arrays and numbers."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder to write to: a read-only install and home
        return numba.njit(**options)(function)
