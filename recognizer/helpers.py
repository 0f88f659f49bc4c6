"""Helper processes, for work that threads could do only in turn.

Python's own process pools will not do: they run the user's script again in each process, import
from the current folder, and cannot be started from within another pool.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import LifoQueue
from threading import Lock
from typing import Any, TypeVar, cast

R = TypeVar("R")

_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Helpers:
    """Up to `count` processes, each started when it is first needed. They end with this one."""

    def __init__(self, count: int) -> None:
        self._started: list[subprocess.Popen[bytes]] = []
        self._idle: LifoQueue[subprocess.Popen[bytes] | None] = LifoQueue()
        for _ in range(count):
            self._idle.put(None)
        self._closed, self._starting = False, Lock()

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """What the module-level `function` returns, or raises, in the next free process."""
        request = pickle.dumps((function, arguments))
        process = self._idle.get()
        try:
            process = process or self._start()
            assert process.stdin and process.stdout
            process.stdin.write(request)
            process.stdin.flush()
            value, error = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as cause:
            message = "a helper process failed, perhaps for lack of memory; one job needs none"
            raise ChildProcessError(message) from cause
        finally:
            self._idle.put(process)
        if error is not None:
            raise error
        return cast(R, value)

    def close(self) -> None:
        """End the processes, even in the middle of a call."""
        with self._starting:
            self._closed = True
        for process in self._started:
            with suppress(OSError), process:
                process.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        variables = dict.fromkeys(_THREAD_LIMITS, "1")
        variables["PYTHONPATH"] = os.pathsep.join(map(str, sys.path))
        with self._starting:
            if self._closed:
                raise EOFError
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | variables,
                start_new_session=True,  # Ctrl-C is for the caller to handle
            )
            self._started.append(process)
        return process


def _serve() -> None:
    outcome: tuple[Any, Exception | None]
    while True:
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            outcome = function(*arguments), None
        except Exception as error:
            outcome = None, error
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        _serve()
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(0)  # the caller is gone, so there is nothing left to flush
