"""The one way that loops are compiled: cached on disk and free of the interpreter lock."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

logger = logging.getLogger(__name__)

F = TypeVar("F", bound=Callable[..., Any])

# Infinities mean "impossible" in the log domain, so only the flags that keep them are on.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}


class _Announcer(event.Listener):
    """Explains the wait, the first time that one of our kernels is not in the cache."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.announced and module.startswith("recognizer"):
            self.announced = True
            logger.info("Compiling the kernels; this takes a few seconds and is done only once")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: F) -> F:
    """Compile `function` on its first call. It may see only arrays and numbers."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder to write to: a read-only install and home
        return numba.njit(**options)(function)
