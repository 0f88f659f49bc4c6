"""What a modality offers for showing a sample, and the drawing that several of them share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from recognizer.results import Aligned

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, RED, GREY, LIGHT_GREY = "#2563a8", "#c8452f", "#667085", "#d0d5dd"
PALETTE = (BLUE, "#e08a1e", "#2f9470", "#8a5cb8", RED, "#3aa6c2", "#8c6d4f", "#d266a0")

# Of a sketch.
WIDTH, HEIGHT, MARGIN = 200, 100, 8
MOST_POINTS = 400

# Makes a user's text fit to be drawn.
Lettering = Callable[[str], str]


@dataclass(frozen=True)
class Sketch:
    """`lines` are (points, 2) in a `WIDTH` by `HEIGHT` box. A `directed` line's start is marked."""

    lines: tuple[np.ndarray, ...]
    directed: bool = False
    wav: bytes = b""


class Display(Protocol):
    SIDE_BY_SIDE: bool  # whether alignments are square and share a row, or wide and stacked

    def sketch(self, sample: Any) -> Sketch:
        """The sample in little, with its sound if it has one."""

    def outline(self, sample: Any, detail: int) -> dict[str, Any]:
        """Plain values for a page to draw the sample from, with about `detail` points a line."""

    def draw_alignment(self, axes: "Axes", sample: Any, path: Aligned, text: Lettering) -> None:
        """The sample, and over it the states and units of `path`."""


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """No more than `most` of the rows, evenly spread."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)]


def curve(values: np.ndarray) -> np.ndarray:
    """(points,) values as a line that fills a sketch."""
    heights = (values.max() + values.min() - 2 * values) / (np.ptp(values) or 1)
    across = np.linspace(MARGIN, WIDTH - MARGIN, len(values))
    return np.column_stack([across, HEIGHT / 2 + heights * (HEIGHT / 2 - MARGIN)])


def stays(path: Aligned) -> Iterator[tuple[str, str, int, int]]:
    """Name, colour, first frame and the frame after the last, of each stay in a state."""
    stop = 0
    for state, frames in groupby(path.states.tolist()):
        start, stop = stop, stop + len(list(frames))
        if state < 0:
            yield "", LIGHT_GREY, start, stop
        else:
            yield str(state + 1), PALETTE[state % len(PALETTE)], start, stop


def draw_timeline(axes: "Axes", times: np.ndarray, path: Aligned, text: Lettering) -> None:
    """States in a band above what `axes` shows, and units above that. `times` is (frames,)."""
    from matplotlib.patches import Rectangle

    step = times[1] - times[0] if len(times) > 1 else 0.01
    edges = np.append(times, times[-1] + step) - step / 2
    bottom, top = axes.get_ylim()
    band = 0.13 * (top - bottom)
    axes.set_yticks([tick for tick in axes.get_yticks() if bottom <= tick <= top])
    for name, colour, start, stop in stays(path):
        left, right = edges[start], edges[stop]
        axes.add_patch(Rectangle((left, top), right - left, band, color=colour, linewidth=0))
        axes.vlines(left, bottom, top, color=colour, linewidth=0.8)
        if (right - left) / (edges[-1] - edges[0]) > 0.008 * len(name):
            middle = (left + right) / 2, top + band / 2
            axes.text(*middle, name, color="white", size=7, ha="center", va="center")
    for name, start, stop in path.units:
        axes.vlines(edges[[start, stop]], bottom, top + 2 * band, color="black", linewidth=1)
        middle = edges[[start, stop]].mean(), top + 1.5 * band
        axes.text(*middle, text(name), ha="center", va="center")
    axes.set(xlim=edges[[0, -1]], ylim=(bottom, top + band * (2 if path.units else 1)))
