"""Which strokes of a page make a line, and how a line slopes."""

from collections.abc import Iterator, Sequence

import numpy as np

from recognizer_features.ink.dots import boxes
from recognizer_features.ink.trace import Trace

_SLOPES = np.tan(np.radians(np.arange(-24, 25, 2)))
_LEVEL_BIAS = 0.15  # what a slope of 1 adds to the height that the ink covers, as a share
_TALL = 0.35  # of the usual stroke's height; lower strokes join the nearest line
_MAIN = 0.55  # higher than a comma
_OVERLAP = 0.35  # of the heights of neighbours on one line, as a share of the lesser
_WIDEST_SYMBOL = 1.3  # of its height
_CLEAR = 0.03  # the gap between lines that do not touch, as a share of their height
_MOST_BANDS = 4  # in one line
_FEW_STROKES = 8


class Page:
    """`strokes`, which run toward higher x, in `bands` from the top down.

    A band is a line, or else a part of one whose symbols have parts above each other, as 를 has.
    """

    def __init__(self, strokes: Sequence[np.ndarray], most_strokes: int) -> None:
        self._compound = is_compound(most_strokes)
        self._most_passed = most_strokes if self._compound else 1
        shear = np.array([[1, -slope_of(strokes)], [0, 1]])
        self._low, self._high = boxes([stroke @ shear for stroke in strokes])
        heights = (self._high - self._low)[:, 1]
        height = weighted_quantile(heights, heights, 0.5)
        self._tall, self._main = heights >= _TALL * height, heights >= _MAIN * height
        owners = self._owners(height)
        bands = [np.flatnonzero(owners == owner) for owner in np.unique(owners)]
        self.bands: list[np.ndarray] = []
        for band in sorted(bands, key=lambda band: (self._low + self._high)[band, 1].mean()):
            joins = self._compound and self.bands and self._take_turns(self.bands[-1], band)
            self.bands.append(np.append(self.bands.pop(), band) if joins else band)

    def lines(self) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        """The start and stop of each run of bands that may be one line, and its strokes."""
        for stop in range(1, len(self.bands) + 1):
            for start in range(max(stop - _MOST_BANDS, 0), stop):
                run = self.bands[start:stop]
                if len(run) == 1 or not self._returns(run):
                    yield start, stop, tuple(np.sort(np.concatenate(run)).tolist())

    def stands_clear(self, band: int) -> bool:
        """Whether it and the band above are tall and apart, and not so as parts of a symbol are."""
        pair = self.bands[band - 1], self.bands[band]
        low = np.array([self._low[each].min(axis=0) for each in pair])
        high = np.array([self._high[each].max(axis=0) for each in pair])
        widths, heights = (high - low).T
        tall = heights.min() > max(_MAIN * heights.max(), _TALL * widths.max())
        return bool(tall and low[1, 1] - high[0, 1] > _CLEAR * heights.min() and not self._compound)

    def _take_turns(self, upper: np.ndarray, lower: np.ndarray) -> bool:
        """Whether the pen goes to and fro between two bands, symbol by symbol."""
        mixed = upper[self._tall[upper]].max() > lower[self._tall[lower]].min()
        return bool(mixed) and not self._returns([upper, lower])

    def _returns(self, bands: list[np.ndarray]) -> bool:
        """Whether the pen ever goes back over more than one symbol, as it does for a new line."""
        strokes, numbers = np.concatenate(bands), np.repeat(range(len(bands)), [*map(len, bands)])
        low, high, main = self._low[strokes], self._high[strokes], self._main[strokes]
        pairs = (strokes[:, None] > strokes) & (abs(numbers[:, None] - numbers) == 1)
        back = (high[:, 0] - low[:, None, 0]) * (pairs & main & main[:, None])
        far = back.max() > _WIDEST_SYMBOL * (high[:, 1].max() - low[:, 1].min())
        return bool(far or (back > 0).sum(axis=1).max() > self._most_passed)

    def _owners(self, height: float) -> np.ndarray:
        """(strokes,) a number for the band of each."""
        low, high = self._low[self._tall], self._high[self._tall]
        apart = np.maximum(self._low[:, None], low) - np.minimum(self._high[:, None], high)
        across, down = apart[self._tall].transpose(2, 0, 1)  # negative where boxes overlap
        heights, numbers = (high - low)[:, 1], np.arange(len(low))
        level = -down >= _OVERLAP * np.minimum.outer(heights, heights)
        linked = level & (across < height)
        # However wide a space is, a stroke carries on from the latest that is level and behind it.
        latest = np.where(np.tril(level & (low[:, 0] < low[:, None, 0]), -1), numbers, -1).max(1)
        linked[numbers, latest] |= latest >= 0
        linked |= linked.T | np.eye(len(low), dtype=bool)
        owners = numbers
        while ((least := np.where(linked, owners, len(low)).min(axis=1)) < owners).any():
            owners = least[least]
        nearest = (apart.clip(0) @ (_OVERLAP, 1)).argmin(axis=1)
        nearest[self._tall] = numbers
        return owners[nearest]


def is_compound(most_strokes: int) -> bool:
    """Whether symbols of so many strokes have gaps inside, and parts that pass for symbols."""
    return most_strokes > _FEW_STROKES


def slope_of(strokes: Sequence[np.ndarray]) -> float:
    """The dy/dx along which the strokes cover the least height, beside their own."""
    (points, bounds), (low, high) = Trace.joining(strokes), boxes(strokes)
    heights = (high - low)[:, 1]
    tall = heights >= _TALL * weighted_quantile(heights, heights, 0.5)
    levels = points[:, 1] - _SLOPES[:, None] * points[:, 0]
    tops, bottoms = (
        np.sort(edge.reduceat(levels, bounds[:-1], axis=1)[:, tall])
        for edge in (np.minimum, np.maximum)
    )
    blank = (tops[:, 1:] - bottoms[:, :-1]).clip(0).sum(axis=1)
    covered = (bottoms[:, -1] - tops[:, 0] - blank + 1e-9) / ((bottoms - tops).mean(axis=1) + 1e-9)
    return float(_SLOPES[(covered * (1 + _LEVEL_BIAS * abs(_SLOPES))).argmin()])


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    """Many times quicker than numpy's, for a few values."""
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(share * totals[-1])]])
