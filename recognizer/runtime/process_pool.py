"""Helper processes, for work that threads could do only in turn.

Python's own process pools will not do: they run the user's script again in each process, import
from the current folder, and cannot be started from within another pool.
"""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from logging.handlers import QueueHandler
from pathlib import Path
from queue import LifoQueue, SimpleQueue
from threading import Lock, Thread
from typing import Any, BinaryIO, TypeVar, cast

logger = logging.getLogger(__name__)

R = TypeVar("R")

_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_READY = b"the helper is ready\n"


class Helpers:
    """Up to `count` processes, each started when it is first needed. They end with this one.

    They only save time. A call that fails in one, for any reason, is made here, as are all later.
    """

    def __init__(self, count: int) -> None:
        self._started: list[subprocess.Popen[bytes]] = []
        self._idle: LifoQueue[subprocess.Popen[bytes] | None] = LifoQueue()
        for _ in range(count):
            self._idle.put(None)
        self._owner, self._closed, self._starting = os.getpid(), False, Lock()
        # Where Python is frozen or embedded, the executable is some other program.
        self._usable = Path(sys.executable or "").name.lower().startswith("python")

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """`function(*arguments)`, in the next free process. It must be safe to call twice."""
        if self._usable:
            try:
                return cast(R, self._ask(pickle.dumps((function, arguments))))
            except Exception as error:
                if self._closed:
                    raise CancelledError from None
                logger.debug("going on without helper processes: %r", error)
                self._usable = False
        return function(*arguments)

    def close(self) -> None:
        """End the processes, even in the middle of a call."""
        if os.getpid() != self._owner:  # a fork has only copies of the pipes
            return
        with self._starting:
            self._closed = True
        for process in self._started:
            with suppress(OSError), process:
                process.kill()

    def _ask(self, request: bytes) -> Any:
        process = self._idle.get()
        try:
            process = process or self._start()
            assert process.stdin and process.stdout
            process.stdin.write(request)
            process.stdin.flush()
            value, records = pickle.load(process.stdout)
        finally:
            self._idle.put(process)
        for record in records:
            if (source := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                source.handle(record)
        return value

    def _start(self) -> subprocess.Popen[bytes]:
        variables = dict.fromkeys(_THREAD_LIMITS, "1")
        variables["PYTHONPATH"] = os.pathsep.join(map(str, sys.path))
        with self._starting:
            if self._closed:
                raise CancelledError
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | variables,
                start_new_session=True,  # Ctrl-C is for the caller to handle
            )
            self._started.append(process)
        # A site's own start-up code may print first.
        if not any(line.endswith(_READY) for line in process.stdout or ()):
            raise EOFError
        return process


def _answer(requests: SimpleQueue[Any], replies: BinaryIO) -> None:
    logged: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logging.basicConfig(handlers=[QueueHandler(logged)], level=logging.INFO, format="%(message)s")
    try:
        replies.write(_READY)
        while True:
            replies.flush()
            function, arguments = requests.get()
            value = function(*arguments)
            pickle.dump((value, [logged.get() for _ in range(logged.qsize())]), replies)
    finally:
        os._exit(0)


def _serve() -> None:
    """Listen while another thread answers, so as to end the moment that the caller does."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_answer, args=(requests, replies)).start()
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
