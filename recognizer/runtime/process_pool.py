"""Worker processes, for work that threads could do only in turn.

They are loky's, since Python's own would run the user's script again in each process.
"""

import logging
import os
import pickle
import shutil
import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

from recognizer.runtime.memory import THREAD_LIMITS, collect_garbage_seldom
from recognizer.runtime.ordering import Task, in_order

logger = logging.getLogger(__name__)

Submit = Callable[[Any], Future[Any]]

_RESULTS_A_JOB = 32  # that may wait behind a process that is still starting
_logged: SimpleQueue[logging.LogRecord] = SimpleQueue()  # in a worker, during one call


class ProcessPool:
    """`count` processes that start when they are first needed, and end with this one.

    They only save time. Whatever fails in them, for any reason, is done in this process.
    """

    def __init__(self, count: int) -> None:
        self._count, self._owner = count, os.getpid()
        self._executor: Any = None

    def map(
        self, function: Callable[..., Any], items: Iterable[Any], shared: Any, here: Submit
    ) -> Iterator[Any]:
        """Each item goes to whichever is free first: a process, or a thread by way of `here`."""
        try:
            path = self._write((function, shared))
            ready = self._submit(_prepare_for, path)
        except Exception as error:
            logger.debug("going on without worker processes: %r", error)
            return in_order(here, items, _RESULTS_A_JOB)
        # True is a place in a process. Each has two, to go on while its answer is on the way.
        free, own = SimpleQueue[bool](), deque[Future[Any]](maxlen=1)
        for place in [True] * self._count + [False] + [True] * self._count:
            free.put(place)

        def outrun() -> bool:
            """Whether the caller is through with its own share before a process is ready."""
            wait([ready, *own], None if own else 0, FIRST_COMPLETED)
            return not ready.done()

        def submit(item: Any) -> Task:
            if free.get():
                with suppress(Exception):
                    sent = self._submit(_answer, path, item)
                    sent.add_done_callback(lambda _: free.put(True))
                    return _Sent(sent, outrun, lambda: here(item).result())
            own.append(future := here(item))
            future.add_done_callback(lambda _: free.put(False))
            return future

        return in_order(submit, items, _RESULTS_A_JOB * (self._count + 1))

    def close(self) -> None:
        """End the processes, even in the middle of a call."""
        if self._executor and os.getpid() == self._owner:  # a fork has only copies of the pipes
            self._executor.shutdown(kill_workers=True)
            shutil.rmtree(self._folder, ignore_errors=True)

    def _write(self, work: Any) -> str:
        """To a private file, which each process reads once however many items it gets."""
        if not self._executor:
            self._start()
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            pickle.dump(work, file, pickle.HIGHEST_PROTOCOL)
        return file.name

    def _start(self) -> None:
        from multiprocessing import Pipe

        from loky import ProcessPoolExecutor

        program = Path(sys.executable or "")
        if not (program.name.lower().startswith("python") and program.is_file()):
            raise OSError("Python is frozen or embedded, and cannot start another")
        theirs, self._lifeline = Pipe(duplex=False)
        self._folder = tempfile.mkdtemp(prefix="recognizer-")
        variables = dict.fromkeys(THREAD_LIMITS, "1") | {"PYTHONSAFEPATH": "1"}
        with _starting():
            self._executor = ProcessPoolExecutor(
                self._count, initializer=_begin, initargs=(theirs, self._folder), env=variables
            )

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with _starting():  # as loky starts its processes with the first task
            return self._executor.submit(function, *arguments)


class _Sent(NamedTuple):
    """An item in a process. It is done `here` if that fails, or is `outrun`."""

    future: Future[Any]
    outrun: Callable[[], bool]
    here: Callable[[], Any]

    def done(self) -> bool:
        return self.future.done()

    def result(self) -> Any:
        if self.outrun() or self.future.exception():
            return self.here()
        value, records = self.future.result()
        for record in records:
            if (source := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                source.handle(record)
        return value


@contextmanager
def _starting() -> Iterator[None]:
    """Processes that start within this are deaf to Ctrl-C, which is for the caller to handle.

    Nor do they, or loky's resource trackers, import from the current folder, which may be a corpus.
    """
    from multiprocessing import resource_tracker

    with ExitStack() as stack:
        if "PYTHONSAFEPATH" not in os.environ:
            os.environ["PYTHONSAFEPATH"] = "1"
            stack.callback(os.environ.pop, "PYTHONSAFEPATH", None)
        if hasattr(signal, "pthread_sigmask"):
            resource_tracker.ensure_running()  # or it would start within, and lift the mask
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


# The rest runs in the workers.


def _begin(lifeline: Any, folder: str) -> None:
    from logging.handlers import QueueHandler

    def end_with_the_caller() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # where there is no mask
    logging.basicConfig(handlers=[QueueHandler(_logged)], level=logging.INFO, format="%(message)s")
    Thread(target=end_with_the_caller, daemon=True).start()


@lru_cache(maxsize=2)  # one map may feed another
def _read(path: str) -> Any:
    return pickle.loads(Path(path).read_bytes())


def _prepare_for(path: str) -> None:
    _read(path)


def _answer(path: str, item: Any) -> tuple[Any, list[logging.LogRecord]]:
    function, shared = _read(path)
    return function(item, *shared), [_logged.get() for _ in range(_logged.qsize())]
