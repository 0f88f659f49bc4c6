"""Progress bars, notes and errors. All go to standard error, so results can be piped."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from recognizer.progress import listening
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


def complain(message: str) -> None:
    """Print each line of `message` as an error."""
    for line in message.split("\n"):
        print(f"error: {printable(line)}", file=sys.stderr)


def can_draw() -> bool:
    """Whether bars and meters can be shown. A run-only install does without them."""
    return sys.stderr.isatty() and find_spec("rich") is not None


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr)


class _Bars:
    """One bar for each task in progress; the display lives only while there is one."""

    def __init__(self) -> None:
        self._progress: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def __call__(self, description: str, done: int, total: int) -> None:
        if done == 0 and total > 1 and description not in self._tasks:
            self._progress = self._progress or self._start()
            self._tasks[description] = self._progress.add_task(printable(description), total=total)
        if self._progress is None or description not in self._tasks:
            return
        self._progress.update(self._tasks[description], completed=done)
        if done == total:
            self._progress.remove_task(self._tasks.pop(description))
            if not self._tasks:
                self.close()

    def close(self) -> None:
        if self._progress is not None:
            self._progress.stop()
            self._progress = None
            self._tasks.clear()

    @staticmethod
    def _start() -> "Progress":
        from rich import progress as bars
        from rich.console import Console

        class Rate(bars.ProgressColumn):
            def render(self, task: bars.Task) -> str:
                return f"{task.speed:,.0f} a second" if task.speed and task.speed >= 10 else ""

        display = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
            Rate(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        display.start()
        return display


@contextmanager
def reporting() -> Iterator[None]:
    """Show the product's notes and warnings, and on a terminal its progress."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label must not crash a console whose encoding lacks its script.
        sys.stdout.reconfigure(errors="backslashreplace")
    notes, bars = _Notes(), _Bars()
    loggers = [logging.getLogger(name) for name in ("recognizer", "recognizer_features")]
    for logger in loggers:
        logger.addHandler(notes)
        logger.setLevel(logging.INFO)
    try:
        with listening(bars if can_draw() else None):
            yield
    finally:
        bars.close()
        for logger in loggers:
            logger.removeHandler(notes)
            logger.setLevel(logging.NOTSET)
