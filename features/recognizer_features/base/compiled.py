"""The one way that loops are compiled: on first use, and cached."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property
from typing import Any, TypeVar, cast

import numpy as np

logger = logging.getLogger(__name__)

F = TypeVar("F", bound=Callable[..., Any])

# Infinities mean "impossible" in the log domain, so only the flags that keep them are on.
_FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}

_interpreting = ContextVar("interpreting", default=False)


class _Kernel:
    def __init__(
        self, function: Callable[..., Any], plain: Callable[..., Any] | None = None, **options: Any
    ) -> None:
        self._function, self._plain = function, plain or function
        self._options = {"error_model": "numpy", "no_cfunc_wrapper": True, **options}

    def __call__(self, *arguments: Any) -> Any:
        return (self._plain if _interpreting.get() else self._compiled)(*arguments)

    @cached_property
    def _compiled(self) -> Any:
        from recognizer_features.base.kernel_cache import KernelCache

        compiled = _numba().njit(**self._options)(self._function)
        # Numba finds no folder to write to if both the install and the home are read-only.
        with suppress(RuntimeError):
            compiled._cache = KernelCache(self._function)  # where `cache=True` puts numba's own
        return compiled

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self._compiled._numba_type_


def kernel(function: F) -> F:
    """Compile `function`, to run free of the interpreter lock. It sees only arrays and numbers."""
    return cast(F, _Kernel(function, nogil=True, fastmath=_FAST_MATH))


def brief_kernel(function: F) -> F:
    """A `kernel` of a few microseconds, for one sample.

    It keeps the interpreter lock, which takes longer than that to hand over and get back. Its
    arithmetic stays in the order written, so it can guard against overflow.
    """
    return cast(F, _Kernel(function, nogil=False, fastmath=False))


def _each(start: Any, stop: Any) -> Iterable[Any]:
    return range(np.uint64(start), np.uint64(stop))  # unsigned, so that no index wraps around


def _select(condition: Any, yes: Any, no: Any) -> Any:
    return yes if condition else no


# A kernel's `range` and conditional, for a loop whose rounds do not depend on each other. Compiled,
# it is vectorised. Interpreted, it has one round, on an array of all the indices.
each: Callable[[Any, Any], Iterable[Any]] = _Kernel(
    _each, lambda start, stop: [np.arange(start, stop, dtype=np.uint64)]
)
select: Callable[[Any, Any, Any], Any] = _Kernel(_select, np.where)


@contextmanager
def interpreted() -> Iterator[None]:
    """Run this thread's kernels as plain Python, for a job smaller than numba's second to load."""
    token = _interpreting.set(True)
    try:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            yield
    finally:
        _interpreting.reset(token)


@cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class Announcer(event.Listener):
        """Explains the wait, the first time that one of our kernels is not in the cache."""

        announced = False

        def on_start(self, compilation: Any) -> None:
            module = compilation.data["dispatcher"].py_func.__module__
            if not self.announced and module.startswith("recognizer"):
                self.announced = True
                logger.info("Compiling the kernels; this takes a few seconds, and only once")

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
    return numba
