"""Pen traces made independent of the tablet: of its origin, its units and its sampling rate."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from recognizer_features.base.compiled import brief_kernel
from recognizer_features.base.errors import InputError
from recognizer_features.samples import Ink

MAX_STROKES = 500
# A longer path gets longer steps. Each stroke and each lift may add one more step by rounding.
MAX_STEPS = 500
# The longest flick at a stroke's end that counts as a slip of the pen, as a share of the
# drawing's size. The hooks that belong to a character, as in 亅, are longer.
HOOK = 0.04

# The columns of a path: one row for each step of the pen.
X, Y, COS, SIN, LENGTH, LIFTED = range(6)


class Trace(NamedTuple):
    """All strokes end to end: stroke `k` is `points[bounds[k]:bounds[k + 1]]`."""

    points: np.ndarray  # (points, 2) float64
    bounds: np.ndarray  # (strokes + 1,) intp

    @classmethod
    def of(cls, ink: Ink) -> "Trace":
        if len(ink.strokes) > MAX_STROKES:
            raise InputError(
                f"the ink has {len(ink.strokes):,} strokes; the limit for a sample is {MAX_STROKES}"
            )
        return cls.joining(ink.strokes)

    @classmethod
    def joining(cls, strokes: Sequence[np.ndarray]) -> "Trace":
        bounds = np.array([0, *accumulate(map(len, strokes))], np.intp)
        return cls(np.concatenate(strokes), bounds)

    @property
    def strokes(self) -> list[np.ndarray]:
        return [self.points[start:stop] for start, stop in pairwise(self.bounds.tolist())]

    def box(self) -> tuple[np.ndarray, float]:
        """The centre of the bounding box, and half its longer side (1 for a dot)."""
        return _box(self.points)

    def normalised(self) -> "Trace":
        """Centred on the origin, with a longer side of 1 and the same proportions."""
        return Trace(_normalised(self.points), self.bounds)

    def stretch(self, share: float) -> np.ndarray:
        """(2,) factors for x and y that take a normalised trace `share` of the way to a square."""
        sides = np.ptp(self.points, axis=0) + 0.1  # or a flat stroke's tremor would be its shape
        return (sides.max() / sides) ** share

    def path(self, step: float) -> np.ndarray:
        """The normalised trace, less its hooks, walked in steps of about `step`: (steps, 6).

        A row holds the step's midpoint, direction and length, and whether the pen is lifted. Each
        stroke and each lift between strokes takes at least one step; a dot has no direction.
        """
        return _walk(_normalised(self.points), self.bounds, float(step))


@brief_kernel
def _box(points: np.ndarray) -> tuple[np.ndarray, float]:
    centre, radius = np.empty(2), 0.0
    for axis in range(2):
        low = high = points[0, axis]
        for value in points[:, axis]:
            low, high = min(low, value), max(high, value)
        centre[axis], radius = low / 2 + high / 2, max(radius, high / 2 - low / 2)  # no overflow
    return centre, radius if radius > 0 else 1.0


@brief_kernel
def _normalised(points: np.ndarray) -> np.ndarray:
    (centre, radius), result = _box(points), np.empty(points.shape)
    for at in range(len(points)):
        for axis in range(2):
            result[at, axis] = (points[at, axis] - centre[axis]) / radius / 2
    return result


@brief_kernel
def _point_at(points: np.ndarray, arc: np.ndarray, distance: float) -> tuple[float, float]:
    """The place that the pen reaches after `distance`; `arc` is that distance for each point."""
    low, high = 0, len(arc) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if arc[middle] <= distance:
            low = middle
        else:
            high = middle
    share = (distance - arc[low]) / (arc[high] - arc[low]) if arc[high] > arc[low] else 0.0
    return (
        points[low, 0] + share * (points[high, 0] - points[low, 0]),
        points[low, 1] + share * (points[high, 1] - points[low, 1]),
    )


@brief_kernel
def _unhooked(points: np.ndarray, arc: np.ndarray, tip: int, far: int) -> int:
    """Where the stroke from point `tip` to point `far` starts once a hook at `tip` is dropped."""
    inward = 1 if far > tip else -1
    reach = min(HOOK, abs(arc[far] - arc[tip]) / 6)  # a short stroke is not all hook
    start, sharpest = tip, -0.1  # the cosine of the turn: clearly more than a right angle
    for corner in range(tip + inward, far, inward):
        if abs(arc[corner] - arc[tip]) > reach:
            break
        x, y = _point_at(points, arc, arc[corner] + inward * 2 * reach)
        before_x, before_y = points[corner, 0] - points[tip, 0], points[corner, 1] - points[tip, 1]
        after_x, after_y = x - points[corner, 0], y - points[corner, 1]
        lengths = np.hypot(before_x, before_y) * np.hypot(after_x, after_y)
        agreement = before_x * after_x + before_y * after_y
        if lengths > 0 and agreement / lengths < sharpest:
            start, sharpest = corner, agreement / lengths
    return start


@brief_kernel
def _walk(points: np.ndarray, bounds: np.ndarray, step: float) -> np.ndarray:
    arc = np.zeros(len(points))
    for at in range(1, len(points)):
        dx, dy = points[at, 0] - points[at - 1, 0], points[at, 1] - points[at - 1, 1]
        arc[at] = arc[at - 1] + np.hypot(dx, dy)
    step = max(step, arc[-1] / MAX_STEPS)
    path, rows = np.empty((int(arc[-1] / step) + 2 * len(bounds), 6)), 0
    x = y = 0.0
    for stroke in range(len(bounds) - 1):
        first, last = bounds[stroke], bounds[stroke + 1] - 1
        first, last = _unhooked(points, arc, first, last), _unhooked(points, arc, last, first)
        for lifted in range(1 if stroke else 0, -1, -1):
            if lifted:
                length = np.hypot(points[first, 0] - x, points[first, 1] - y)
            else:
                x, y, length = points[first, 0], points[first, 1], arc[last] - arc[first]
            steps = min(max(1, int(length / step + 0.5)), len(path) - rows)
            for done in range(1, steps + 1):
                if lifted:
                    left = steps - done + 1
                    dx, dy = (points[first, 0] - x) / left, (points[first, 1] - y) / left
                else:
                    to_x, to_y = _point_at(points, arc, arc[first] + length * done / steps)
                    dx, dy = to_x - x, to_y - y
                chord = np.hypot(dx, dy)
                moved = chord > 1e-9  # less than that is rounding error
                path[rows, X], path[rows, Y] = x + dx / 2, y + dy / 2
                path[rows, COS], path[rows, SIN] = (dx / chord, dy / chord) if moved else (0.0, 0.0)
                path[rows, LENGTH], path[rows, LIFTED] = chord, lifted
                x, y, rows = x + dx, y + dy, rows + 1
    return path[:rows]
