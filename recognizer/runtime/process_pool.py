"""Worker processes, for work that threads could do only in turn.

They are loky's, since Python's own would run the user's script again in each process.
"""

import logging
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from importlib import import_module
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

from recognizer.runtime.memory import THREAD_LIMITS, collect_garbage_seldom

logger = logging.getLogger(__name__)

R = TypeVar("R")

_submitting = Lock()
_numbers = count()
_ASSIGNMENTS_KEPT = 2  # one may feed another
_assignments: dict[int, "Assignment"] = {}  # in a worker
_logged: SimpleQueue[logging.LogRecord] = SimpleQueue()  # in a worker, during one call


class WorkerProcess:
    """A process that is started when it is first needed, and ends with this one.

    It only saves time. A call that fails in it, for any reason, is made here, as are all later.
    """

    def __init__(self) -> None:
        self._owner, self._closed = os.getpid(), False
        self._executor: Any = None
        # Where Python is frozen or embedded, the executable is some other program.
        program = Path(sys.executable or "")
        self._usable = program.name.lower().startswith("python") and program.is_file()

    @property
    def started(self) -> bool:
        return self._executor is not None

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """`function(*arguments)`. It must be safe to call twice."""
        return self._ask(partial(function, *arguments), function, *arguments)

    def preload(self, modules: Sequence[str]) -> None:
        """Start, and import `modules`, without waiting for either."""
        with suppress(Exception):  # `call` will meet the same failure
            self._submit(_import_all, modules)

    def offer(
        self, assignment: "Assignment", ready: Callable[[Callable[[Any], Any]], None]
    ) -> None:
        """Send `assignment`. Once it is there, `ready` gets a function that does it on an item."""

        def arrived(sending: Future[Any]) -> None:
            if not sending.cancelled() and not sending.exception():
                ready(
                    lambda item: self._ask(
                        partial(assignment.do, item), _do, assignment.number, item
                    )
                )

        with suppress(Exception):
            self._submit(_keep, assignment.number, assignment.pickled).add_done_callback(arrived)

    def close(self) -> None:
        """End the process, even in the middle of a call."""
        if os.getpid() != self._owner:  # a fork has only copies of the pipes
            return
        with _submitting:
            self._closed = True
        if self._executor:
            self._executor.shutdown(kill_workers=True)

    def _ask(self, here: Callable[[], R], function: Callable[..., Any], *arguments: Any) -> R:
        try:
            value, records = self._submit(function, *arguments).result()
        except Exception as error:
            if self._closed:
                raise CancelledError from None
            logger.debug("going on without a worker process: %r", error)
            self._usable = False
        else:
            for record in records:
                if (source := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                    source.handle(record)
            return value
        return here()

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with _submitting, _safe_path():
            if self._closed or not self._usable:
                raise CancelledError
            self._executor = self._executor or self._start()
            with _interrupts_held():
                return self._executor.submit(_answer, function, arguments)

    def _start(self) -> Any:
        from multiprocessing import Pipe

        from loky import ProcessPoolExecutor

        theirs, self._lifeline = Pipe(duplex=False)
        variables = dict.fromkeys(THREAD_LIMITS, "1") | {"PYTHONSAFEPATH": "1"}
        return ProcessPoolExecutor(1, initializer=_prepare, initargs=(theirs,), env=variables)


class Assignment:
    """`function(item, *shared)` for many items. A process gets all but the items only once."""

    def __init__(self, function: Callable[..., Any], shared: tuple[Any, ...]) -> None:
        self._function, self._shared, self.number = function, shared, next(_numbers)

    def do(self, item: Any) -> Any:
        return self._function(item, *self._shared)

    @cached_property
    def pickled(self) -> bytes:
        return pickle.dumps(self, pickle.HIGHEST_PROTOCOL)


def _import_all(modules: Sequence[str]) -> None:
    for module in modules:
        import_module(module)


def _keep(number: int, pickled: bytes) -> None:
    _assignments[number] = pickle.loads(pickled)
    for old in sorted(_assignments)[:-_ASSIGNMENTS_KEPT]:
        del _assignments[old]


def _do(number: int, item: Any) -> Any:
    return _assignments[number].do(item)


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


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts within this is deaf to Ctrl-C even before it can say so itself."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # or it would start within, and lift the mask when it had
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare(lifeline: Any) -> None:
    from logging.handlers import QueueHandler

    def end_with_the_caller() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to handle
    logging.basicConfig(handlers=[QueueHandler(_logged)], level=logging.INFO, format="%(message)s")
    Thread(target=end_with_the_caller, daemon=True).start()


def _answer(function: Callable[..., R], arguments: tuple[Any, ...]) -> tuple[R, list[Any]]:
    return function(*arguments), [_logged.get() for _ in range(_logged.qsize())]
