"""What a drawing looks like, whatever its stroke order: blurred maps of its directions.

The steps of many drawings lie end to end along the last axis, so each numpy call serves them all.
"""

from collections.abc import Sequence

import numpy as np

from recognizer_features.ink.trace import COS, LENGTH, LIFTED, SIN, Trace, X, Y

GRID = 8
DIRECTIONS = 8
# Maps: 4 orientations, which ignore the way a line was drawn; 8 directions; starts and ends.
DIMS = (DIRECTIONS // 2 + DIRECTIONS + 2) * GRID * GRID
_GROUP_WEIGHTS = (1.0, 0.7, 0.3)
_STEP = 0.04
_SPAN = 3.6  # standard deviations of ink across the grid
_BLUR = 0.65  # cells
_BANDS = np.array([-1.3, 0.0, 1.3])[:, None, None]
_KNOTS = np.linspace(-3, 3, 13)
_DRAWINGS_AT_ONCE = 64


class _Drawings:
    """The steps that the pen took on the paper, in several drawings."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        paths = [trace.path(_STEP) for trace in traces]
        steps = np.concatenate(paths)
        down = steps[:, LIFTED] == 0
        owners = np.arange(len(paths)).repeat([len(path) for path in paths])
        joined = down[1:] & down[:-1] & (owners[1:] == owners[:-1])
        self.tips = ~np.array([np.append(False, joined), np.append(joined, False)])[:, down]
        self.columns, self.owners = np.ascontiguousarray(steps[down].T), owners[down]
        self._counts = np.bincount(self.owners)
        self._starts = self._counts.cumsum() - self._counts
        self.spans = [*map(slice, self._starts.tolist(), self._counts.cumsum().tolist())]
        ink = np.maximum(self.columns[LENGTH], _STEP / 4)  # a dot has no length, but it is ink
        self.ink = ink / self.total(ink)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """(..., drawings) sums of (..., steps) values."""
        return np.add.reduceat(values, self._starts, axis=-1)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each step, the sum of (..., steps) values over its drawing."""
        return self.sums(values).repeat(self._counts, axis=-1)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each step, the mean of (..., steps) values over its drawing's ink."""
        return self.total(values * self.ink)


def direction_maps(traces: Sequence[Trace]) -> np.ndarray:
    """(traces, DIMS) float32, each of unit length: how much ink runs which way in each part."""
    starts = range(0, len(traces), _DRAWINGS_AT_ONCE)
    return np.concatenate([_maps(_Drawings(traces[at : at + _DRAWINGS_AT_ONCE])) for at in starts])


def _maps(drawings: _Drawings) -> np.ndarray:
    places = drawings.columns[[X, Y]]
    places -= drawings.mean(places)
    spread = np.sqrt(drawings.mean(places**2) + 2.5e-4)
    widest = spread.max(axis=0)
    scale = np.sqrt(spread * widest)  # halfway to square: a thin drawing stays thinner
    places = _evened(_straightened(places / scale, drawings), drawings, spread / widest)
    cells = np.clip(places / _SPAN + 0.5, 0, 1) * GRID - 0.5
    across, downward = np.exp(-0.5 * ((cells[:, :, None] - np.arange(GRID)) / _BLUR) ** 2)

    rightward, down = drawings.columns[[COS, SIN]] / np.sqrt(scale)
    headings = np.arctan2(down, rightward) / (2 * np.pi) * DIRECTIONS
    apart = abs(headings % DIRECTIONS - np.arange(DIRECTIONS)[:, None])
    nearness = np.maximum(abs(apart - DIRECTIONS / 2) - (DIRECTIONS / 2 - 1), 0)
    amounts = np.concatenate([nearness * drawings.ink, drawings.tips])
    blots = (downward[:, :, None] * across[:, None]).reshape(-1, GRID * GRID)
    maps = np.array([amounts[:, own] @ blots[own] for own in drawings.spans])

    directed, tips = np.split(maps.reshape(len(maps), -1), [DIRECTIONS * GRID * GRID], axis=1)
    groups = np.add(*np.split(directed, 2, axis=1)), directed, tips
    shares = [
        group * (weight**2 / group.sum(axis=1, keepdims=True))
        for group, weight in zip(groups, _GROUP_WEIGHTS, strict=True)
    ]
    # Square roots make the variance of a cell much the same whether it holds little ink or much.
    joined = np.concatenate(shares, axis=1)
    return np.sqrt(joined / joined.sum(axis=1, keepdims=True), dtype=np.float32)


def _straightened(places: np.ndarray, drawings: _Drawings) -> np.ndarray:
    """(2, n) places, with each of three soft bands across each axis partly centred and scaled.

    The top and bottom of a character, or its left and right, then need not line up exactly.
    """
    bands = np.exp(-0.5 * ((places[::-1] - _BANDS) / 0.9) ** 2).clip(1e-12)  # (3, 2, n)
    bands /= bands.sum(axis=0)
    weights = drawings.ink * (bands + 1 / 3)
    weights /= drawings.total(weights)
    centred = places - drawings.total(weights * places)
    variances = drawings.total(weights * centred**2) + 0.05
    return (bands * centred * np.sqrt((drawings.mean(places**2) + 0.05) / variances)).sum(axis=0)


def _evened(places: np.ndarray, drawings: _Drawings, extents: np.ndarray) -> np.ndarray:
    """(2, n) places, with crowded parts given more room, and less so along a thin axis."""
    ranks = 1.8 * drawings.sums(np.tanh(3 * (_KNOTS[:, None, None] - places)) * drawings.ink)
    knots = ((places - _KNOTS[0]) / (_KNOTS[1] - _KNOTS[0])).clip(0, len(_KNOTS) - 1)
    below = np.minimum(knots.astype(int), len(_KNOTS) - 2)
    low, high = (ranks[knot, [[0], [1]], drawings.owners] for knot in (below, below + 1))
    return places + extents / 2 * (low + (knots - below) * (high - low) - places)
