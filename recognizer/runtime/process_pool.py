"""Worker processes, for work that threads could do only in turn.

The pool is loky's, since Python's own would run the user's script again in each process.
"""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler
from multiprocessing import Pipe
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

logger = logging.getLogger(__name__)

R = TypeVar("R")

_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_submitting = Lock()
_logged: SimpleQueue[logging.LogRecord] = SimpleQueue()  # in a worker, during one call


class ProcessPool:
    """`count` processes, started when they are first needed. They end with this one.

    They only save time. A call that fails in one, for any reason, is made here, as are all later.
    """

    def __init__(self, count: int) -> None:
        self._count, self._owner, self._closed = count, os.getpid(), False
        self._executor: Any = None
        self._running: set[Future[Any]] = set()
        # Where Python is frozen or embedded, the executable is some other program.
        program = Path(sys.executable or "")
        self._usable = program.name.lower().startswith("python") and program.is_file()

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """`function(*arguments)`, in the next free process. It must be safe to call twice."""
        if self._usable:
            try:
                return self._ask(function, arguments)
            except Exception as error:
                if self._closed:
                    raise CancelledError from None
                logger.debug("going on without worker processes: %r", error)
                self._usable = False
        return function(*arguments)

    def close(self) -> None:
        """End the processes, even in the middle of a call."""
        if os.getpid() != self._owner:  # a fork has only copies of the pipes
            return
        with _submitting:
            self._closed = True
        if self._executor:
            self._executor.shutdown(kill_workers=bool(self._running))

    def _ask(self, function: Callable[..., R], arguments: tuple[Any, ...]) -> R:
        with _submitting, _safe_path():
            if self._closed:
                raise CancelledError
            self._executor = self._executor or self._start()
            self._running.add(future := self._executor.submit(_answer, function, arguments))
        future.add_done_callback(self._running.discard)
        value, records = future.result()
        for record in records:
            if (source := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                source.handle(record)
        return value

    def _start(self) -> Any:
        from loky import ProcessPoolExecutor

        theirs, self._lifeline = Pipe(duplex=False)
        variables = dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONSAFEPATH": "1"}
        return ProcessPoolExecutor(
            self._count, initializer=_prepare, initargs=(theirs,), env=variables
        )


@contextmanager
def _safe_path() -> Iterator[None]:
    """Loky's own resource trackers would import from the current folder, which may be a corpus."""
    unset = "PYTHONSAFEPATH" not in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if unset:
            del os.environ["PYTHONSAFEPATH"]


def _prepare(lifeline: Any) -> None:
    def end_with_the_caller() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to handle
    logging.basicConfig(handlers=[QueueHandler(_logged)], level=logging.INFO, format="%(message)s")
    Thread(target=end_with_the_caller, daemon=True).start()


def _answer(function: Callable[..., R], arguments: tuple[Any, ...]) -> tuple[R, list[Any]]:
    return function(*arguments), [_logged.get() for _ in range(_logged.qsize())]
