"""Kernels: loops that numba compiles on first use, and that also run as they stand, on numpy.

They are compiled wherever numba is installed, except within `interpreted`.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property
from pickle import UnpicklingError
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
        if _interpreting.get():
            return self._plain(*arguments)
        if not compiling():
            with interpreted():
                return self._plain(*arguments)
        try:
            return self._compiled(*arguments)
        except (OSError, EOFError, UnpicklingError):  # numba's cache is damaged, or the disk full
            with suppress(OSError):
                self._compiled.recompile()  # which empties the cache
                return self._compiled(*arguments)
            self._compiled = self.uncached
            return self._compiled(*arguments)

    @cached_property
    def _compiled(self) -> Any:
        try:
            return _numba().njit(cache=True, **self._options)(self._function)
        except RuntimeError:  # both the install and the home are read-only
            return self.uncached

    @cached_property
    def uncached(self) -> Any:
        """What another kernel calls. It is cached as a part of that one."""
        return _numba().njit(**self._options)(self._function)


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


def _select_each(condition: Any, yes: Any, no: Any) -> Any:
    whole = isinstance(condition, np.ndarray)
    return np.where(condition, yes, no) if whole else _select(condition, yes, no)


# A kernel's `range` and conditional, for a loop whose rounds do not depend on each other. Compiled,
# it is vectorised. Interpreted, it has one round, on an array of all the indices.
each: Callable[[Any, Any], Iterable[Any]] = _Kernel(
    _each, lambda start, stop: [np.arange(start, stop, dtype=np.uint64)]
)
select: Callable[[Any, Any, Any], Any] = _Kernel(_select, _select_each)


def compiling() -> bool:
    """Whether a kernel that is called now is compiled."""
    return not _interpreting.get() and _numba() is not None


@contextmanager
def interpreted() -> Iterator[None]:
    """Run this thread's kernels on numpy, for a job that is over before numba would have loaded."""
    token = _interpreting.set(True)
    try:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            yield
    finally:
        _interpreting.reset(token)


@cache
def _announce() -> None:
    logger.info("Compiling the kernels; this takes a few seconds, and only once")


@cache
def _numba() -> Any:
    """None where it is not installed."""
    try:
        import numba
    except ModuleNotFoundError:
        return None
    from numba.core import event
    from numba.extending import typeof_impl

    class Announcer(event.Listener):
        def on_start(self, compilation: Any) -> None:
            if compilation.data["dispatcher"].py_func.__module__.startswith("recognizer"):
                _announce()

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
    typeof_impl.register(_Kernel)(lambda called, _: numba.typeof(called.uncached))
    return numba
