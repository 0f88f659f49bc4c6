"""Long work in a thread of its own, while the page stays in use."""

import threading
from collections.abc import Callable
from typing import Any

from recognizer.errors import RecognizerError
from recognizer.progress import listening

DONE = "done"


class _StoppedError(Exception):
    pass


class Run:
    """One piece of work, which may name a new `phase` as it goes. The last is `DONE`."""

    def __init__(self, phase: str = DONE) -> None:
        self.phase, self.stopped = phase, False
        self._error: str | None = None
        self._tasks: dict[str, tuple[int, int]] = {}  # outermost first

    def start(self, work: Callable[["Run"], None]) -> "Run":
        threading.Thread(target=self._perform, args=(work,), daemon=True).start()
        return self

    def stop(self) -> None:
        """The work ends at its next report of progress."""
        self.stopped = True

    def status(self) -> dict[str, Any]:
        """Read it before what the work leaves behind, so that `DONE` always comes with that."""
        return {
            "phase": DONE if self.stopped else self.phase,
            "tasks": [[name, *task] for name, task in self._tasks.items()],
            "error": self._error,
        }

    def report(self, description: str, done: int, total: int) -> None:
        # A task's last report comes from its clean-up, which must not be interrupted.
        if self.stopped and done < total:
            raise _StoppedError
        tasks = {**self._tasks, description: (done, total)}
        self._tasks = {name: task for name, task in tasks.items() if task[0] < task[1]}

    def _perform(self, work: Callable[["Run"], None]) -> None:
        try:
            with listening(self.report):
                work(self)
        except _StoppedError:
            pass
        except (RecognizerError, OSError) as error:
            self._error = str(error)
        except Exception:
            if not self.stopped:  # Ctrl+C takes the workers away from under a run.
                self._error = f"{self.phase} failed unexpectedly; the terminal has the details"
                raise
        finally:
            self.phase = DONE
