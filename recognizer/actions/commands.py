"""The user's commands, which run beside listening."""

import logging
import os
import subprocess
import threading
import time
from typing import NamedTuple

from recognizer.actions.bindings import Binding
from recognizer.results import Detection
from recognizer.runtime.text import printable

logger = logging.getLogger(__name__)

MOST_RUNNING = 16
MOST_OF_ONE = 4  # so that a command that hangs leaves room for the others
SLOW_SECONDS = 10.0

_STANDARD_ERROR = 2


class _Run(NamedTuple):
    binding: Binding
    watcher: threading.Thread
    slow_at: float


class Commands:
    """Starts commands, and warns of those that fail or are slow. It never ends one."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []

    def start(self, binding: Binding, heard: Detection) -> None:
        self._runs = [run for run in self._runs if run.watcher.is_alive()]
        if sum(run.binding == binding for run in self._runs) >= MOST_OF_ONE:
            _warn(binding, f"was skipped, as it is already running {MOST_OF_ONE} times")
        elif len(self._runs) >= MOST_RUNNING:
            _warn(binding, f"was skipped, as {MOST_RUNNING} commands are already running")
        else:
            watcher = threading.Thread(target=_run, args=(binding, heard), daemon=True)
            watcher.start()
            self._runs.append(_Run(binding, watcher, time.monotonic() + SLOW_SECONDS))

    def close(self) -> None:
        """Wait for each command until it counts as slow. It may be a program that is to stay."""
        for run in self._runs:
            run.watcher.join(run.slow_at - time.monotonic())
            if run.watcher.is_alive():
                _warn(run.binding, "is left running")


def _run(binding: Binding, heard: Detection) -> None:
    told = {"RECOGNIZER_LABEL": heard.label, "RECOGNIZER_CONFIDENCE": f"{heard.confidence:.3f}"}
    try:
        process = subprocess.Popen(
            binding.action,
            shell=True,
            cwd=binding.folder,
            env=os.environ | told,
            stdin=subprocess.DEVNULL,  # ours may be the sound
            stdout=_STANDARD_ERROR,  # ours is for detections
            start_new_session=True,  # so that Ctrl+C does not cut it off halfway
        )
    except (OSError, ValueError) as error:
        _warn(binding, f"could not start: {error}")
        return
    try:
        status = process.wait(SLOW_SECONDS)
    except subprocess.TimeoutExpired:
        _warn(binding, f"is still running after {SLOW_SECONDS:g} s")
        status = process.wait()
    if status:
        ending = f"failed with status {status}" if status > 0 else f"was ended by signal {-status}"
        _warn(binding, ending)


def _warn(binding: Binding, what: str) -> None:
    # Only its beginning, since a token for some service often comes later in the line.
    logger.warning("%s: `%s` %s", binding.label, printable(binding.action, 24), what)
