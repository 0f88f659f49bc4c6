"""Showing a drawing: its strokes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from recognizer.modalities.display import (
    GREY,
    HEIGHT,
    LIGHT_GREY,
    MARGIN,
    MOST_POINTS,
    WIDTH,
    Lettering,
    Sketch,
    stays,
    thinned,
)
from recognizer.results import Aligned
from recognizer_features.samples import Ink

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE_BY_SIDE = True


def sketch(sample: Ink) -> Sketch:
    strokes = sample.strokes[:MOST_POINTS]
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    box = np.array([WIDTH, HEIGHT])
    shrink = ((high - low) / (box - 2 * MARGIN)).max() or 1
    share = min(1, MOST_POINTS / len(points))
    fewer = (thinned(stroke, max(2, round(share * len(stroke)))) for stroke in strokes)
    lines = tuple((stroke - (low + high) / 2) / shrink + box / 2 for stroke in fewer)
    return Sketch(lines, directed=True)


def outline(sample: Ink, detail: int) -> dict[str, Any]:
    return {"strokes": [thinned(stroke, detail).tolist() for stroke in sample.strokes]}


def draw_alignment(axes: "Axes", sample: Ink, path: Aligned, text: Lettering) -> None:
    from matplotlib.patches import Rectangle

    for stroke in sample.strokes:
        axes.plot(*stroke.T, color=LIGHT_GREY, linewidth=11, solid_capstyle="round", zorder=1)
    for name, colour, start, stop in stays(path):
        points = path.positions[start:stop]
        axes.plot(*points.T, "o-", color=colour, markersize=4, linewidth=1)
        tag = {"boxstyle": "circle,pad=0.2", "facecolor": colour, "edgecolor": "white"}
        axes.annotate(name, points[0], color="white", size=7, ha="center", va="center", bbox=tag)
    margin = 0.04 * np.ptp(path.positions, axis=0).max()
    for name, start, stop in path.units:
        points = path.positions[start:stop]
        corner, size = points.min(axis=0) - margin, np.ptp(points, axis=0) + 2 * margin
        axes.add_patch(Rectangle(corner, *size, fill=False, edgecolor=GREY, linestyle=":"))
        axes.annotate(text(name), corner, size=12, va="bottom")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.15)
    axes.invert_yaxis()
    axes.set(xticks=(), yticks=())
    axes.spines[:].set_visible(True)
