"""Small strokes that stand apart: the dot of an i, or a touch of the palm."""

from collections.abc import Sequence

import numpy as np

from recognizer_features.base.compiled import brief_kernel
from recognizer_features.ink.trace import Trace
from recognizer_features.samples import Ink


def boxes(strokes: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest x and y of each stroke, both (strokes, 2)."""
    points, bounds = Trace.joining(strokes)
    return np.minimum.reduceat(points, bounds[:-1]), np.maximum.reduceat(points, bounds[:-1])


def find_dots(ink: Ink, largest: float, nearest: float) -> list[int]:
    """The strokes under `largest` that lie over `nearest` from the larger ones, nearest first.

    Both are shares of the size of the drawing's body, which a distant dot does not change.
    """
    if len(ink.strokes) == 1:
        return []
    strokes = Trace.of(ink).normalised().strokes
    low, high = boxes(strokes)
    extents = (high - low).max(axis=1)
    body = extents >= largest * extents.max()
    size = (high[body].max(axis=0) - low[body].min(axis=0)).max()
    rest = [strokes[at] for at in np.flatnonzero(body)]
    gaps = {at: distances(strokes[at], rest).min() for at in np.flatnonzero(~body).tolist()}
    return sorted((at for at in gaps if gaps[at] > nearest * size), key=gaps.__getitem__)


def distances(stroke: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """(others,) from the middle of `stroke` to the line of each of the `others`."""
    return _distances((stroke.min(axis=0) + stroke.max(axis=0)) / 2, *Trace.joining(others))


@brief_kernel
def _distances(place: np.ndarray, points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    nearest = np.empty(len(bounds) - 1)
    for stroke in range(len(nearest)):
        nearest[stroke] = np.inf
        for at in range(bounds[stroke], bounds[stroke + 1]):
            to = min(at + 1, bounds[stroke + 1] - 1)
            x, y = place[0] - points[at, 0], place[1] - points[at, 1]
            dx, dy = points[to, 0] - points[at, 0], points[to, 1] - points[at, 1]
            share = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-300), 0.0), 1.0)
            nearest[stroke] = min(nearest[stroke], np.hypot(x - share * dx, y - share * dy))
    return nearest
