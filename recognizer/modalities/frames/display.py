"""Showing a sequence: a curve for each column."""

from typing import TYPE_CHECKING, Any

import numpy as np

from recognizer.modalities.display import (
    MOST_POINTS,
    Lettering,
    Sketch,
    curve,
    draw_timeline,
    thinned,
)
from recognizer.results import Aligned

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE_BY_SIDE = False

_MOST_COLUMNS = 6


def sketch(sample: np.ndarray) -> Sketch:
    return Sketch(tuple(map(curve, _columns(sample, MOST_POINTS))))


def outline(sample: np.ndarray, detail: int) -> dict[str, Any]:
    return {"columns": _columns(sample, detail).tolist()}


def draw_alignment(axes: "Axes", sample: np.ndarray, path: Aligned, text: Lettering) -> None:
    times = np.arange(len(sample))
    axes.plot(times, sample, linewidth=1)
    axes.set(xlabel="Frame")
    draw_timeline(axes, times, path, text)


def _columns(sample: np.ndarray, most: int) -> np.ndarray:
    return thinned(sample.reshape(len(sample), -1), most).T[:_MOST_COLUMNS].astype(float)
