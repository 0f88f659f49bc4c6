"""The geometry of a line of writing: the order of its strokes, and where a symbol may end."""

from collections.abc import Iterator, Sequence

import numpy as np

from recognizer_features.ink.dots import boxes, distances
from recognizer_features.ink.trace import Trace

# Lengths are shares of the line's height.
_SPECK = 0.15
_OFF_THE_LINE = 1.5  # a speck this far from all writing belongs to none of it
_FLAT = 0.35  # the height of a bar or a dot, which people add afterwards
_WIDEST = 2.4
# The log odds that two strokes are in different symbols, by the gap between them.
_GAPS = (-0.6, -0.25, 0.0, 0.1, 0.5, 1.0)
_CUT_ODDS = (-10.0, -4.0, 0.0, 1.0, 4.0, 10.0)
_SYMBOL_COST = 0.3
# A symbol of many strokes has gaps inside it, parts that pass for symbols, and so many overlaps
# that the deep ones cannot all be tried as cuts.
_FEW_STROKES = 8
_COMPOUND_CUT_ODDS = (-10.0, -4.0, 0.0, 0.5, 2.0, 8.0)
_COMPOUND_SYMBOL_COST = 1.5
_DEEP_OVERLAP = 0.2
_LEAST_SCORE = -6.0  # of a group that is worth classifying


class Line:
    """`strokes` in the order of writing. Its own copy of them always runs toward higher x."""

    def __init__(self, strokes: Sequence[np.ndarray], right_to_left: bool) -> None:
        points, bounds = Trace.joining(strokes).normalised()
        self.strokes = np.split(points * (-1 if right_to_left else 1, 1), bounds[1:-1])
        low, high = boxes(self.strokes)
        self.height = _height(low, high)
        self._left, self._right = low[:, 0] / self.height, high[:, 0] / self.height
        self._flat = (high - low)[:, 1] < _FLAT * self.height
        self.specks = (high - low).max(axis=1) < _SPECK * self.height

    def orders(self) -> list[tuple[int, ...]]:
        """Orders in which each symbol's strokes may be neighbours, even those that came late."""
        writing = [self.strokes[at] for at in np.flatnonzero(~self.specks)]
        near = [
            at
            for at, stroke in enumerate(self.strokes)
            if not (self.specks[at] and writing)
            or distances(stroke, writing).min() < _OFF_THE_LINE * self.height
        ]
        return list(dict.fromkeys(self._ordered(near, attach) for attach in (False, True)))

    def groups(self, order: Sequence[int], most: int) -> Iterator[tuple[int, int, float]]:
        """The start and stop in `order` of each likely symbol, and the log score of its gaps."""
        specks = self.specks[list(order)]
        left = np.where(specks, np.inf, self._left[list(order)])
        right = np.where(specks, -np.inf, self._right[list(order)])
        gaps = np.minimum.accumulate(left[::-1])[-2::-1] - np.maximum.accumulate(right)[:-1]
        compound = is_compound(most)
        odds = np.interp(gaps, _GAPS, _COMPOUND_CUT_ODDS if compound else _CUT_ODDS)
        cost = _COMPOUND_SYMBOL_COST if compound else _SYMBOL_COST
        # The two symbols beside a cut share its score. Specks have no say.
        cuts = np.pad(-np.logaddexp(0, -odds) / 2, 1)
        if compound:
            cuts[1:-1][gaps < -_DEEP_OVERLAP] = -np.inf
        joins = np.append(0, -np.logaddexp(0, odds))
        for start in range(len(order)):
            joined, begun = 0.0, False
            for last in range(start, min(start + most, len(order))):
                if begun and not specks[last]:
                    joined += joins[last]
                    width = right[start : last + 1].max() - left[start : last + 1].min()
                    if width > max(_WIDEST, 1.5 * (right - left)[start : last + 1].max()):
                        break
                begun |= not specks[last]
                if (score := cuts[start] + joined + cuts[last + 1]) > _LEAST_SCORE:
                    yield start, last + 1, float(score) - cost

    def width(self, strokes: Sequence[int]) -> float:
        return float(self._right[list(strokes)].max() - self._left[list(strokes)].min())

    def _ordered(self, strokes: list[int], attach: bool) -> tuple[int, ...]:
        """Each stroke goes back past those that lie ahead of it, or is `attach`ed to a near one."""
        middles, order = (self._left + self._right) / 2, strokes[:1]
        for at in strokes[1:]:
            place = len(order)
            while place and self._left[order[place - 1]] > middles[at]:
                place -= 1
            if attach and self._flat[at] and middles[at] < self._right[order].max():
                apart = distances(self.strokes[at], [self.strokes[other] for other in order])
                place = int(np.where(self.specks[order], np.inf, apart).argmin()) + 1
            order.insert(place, at)
        return tuple(order)


def is_compound(most_strokes: int) -> bool:
    return most_strokes > _FEW_STROKES


def _height(low: np.ndarray, high: np.ndarray) -> float:
    """How tall the writing usually is where a stroke stands. Long strokes count for more."""
    extents = (high - low).max(axis=1)
    if not extents.any():
        return 1.0
    large = extents >= _SPECK * 2 * np.quantile(
        extents, 0.5, weights=extents, method="inverted_cdf"
    )
    low, high, extents = low[large], high[large], extents[large]
    stacked = (low[:, None, 0] <= high[:, 0]) & (high[:, None, 0] >= low[:, 0])
    tops = np.where(stacked, low[:, 1], np.inf).min(axis=1)
    heights = np.maximum(np.where(stacked, high[:, 1], -np.inf).max(axis=1) - tops, extents / 2)
    return float(np.quantile(heights, 0.6, weights=extents, method="inverted_cdf"))
