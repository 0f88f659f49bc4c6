"""The input's level, on the last line of a terminal."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from recognizer.cli.console import can_draw

if TYPE_CHECKING:
    from recognizer_features.samples import Audio

_WIDTH = 30
_RANGE_DB = 60
_REDRAW_SECONDS = 0.15


@contextmanager
def level_meter() -> Iterator[Callable[["Audio"], None] | None]:
    """Gives what to call with each block, or None where no meter can be shown."""
    if not can_draw():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    peak = waited = 0.0

    def show(block: "Audio") -> None:
        nonlocal peak, waited
        peak, waited = max(peak, float(abs(block.samples).max())), waited + block.seconds
        if waited >= _REDRAW_SECONDS:
            decibels = 20 * math.log10(min(max(peak, 1e-5), 1))
            bar = "#" * round(_WIDTH * (1 + decibels / _RANGE_DB))
            live.update(Text(f"[{bar:<{_WIDTH}}] {decibels:4.0f} dB"), refresh=True)
            peak = waited = 0.0

    # Lines that are printed meanwhile go above the meter, each whole.
    console = Console(stderr=True, soft_wrap=True)
    shared = sys.stdout.isatty()
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=shared) as live:
        yield show
