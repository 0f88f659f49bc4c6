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
from typing import Any, TypeVar, cast

R = TypeVar("R")

_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Helper:
    """A process that makes one call at a time. It starts at the first, and ends with this one."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """What the module-level `function` returns, or raises, in the other process."""
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | dict.fromkeys(_THREAD_LIMITS, "1")
            | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for us to handle
        )
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((function, arguments), self._process.stdin)
            self._process.stdin.flush()
            value, error = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            message = "a helper process ended early, perhaps for lack of memory; use fewer jobs"
            raise ChildProcessError(message) from None
        if error is not None:
            raise error
        return cast(R, value)

    def close(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process:
                self._process.kill()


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
