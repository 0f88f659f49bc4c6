"""The geometry of a line of writing: the order of its pieces, and where a symbol may end."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.lines.ligatures import Ligature, between
from recognizer.lines.page import is_compound, weighted_quantile
from recognizer_features.ink.dots import boxes, distances
from recognizer_features.ink.trace import MAX_STROKES

# Lengths are shares of the line's height.
_SPECK = 0.15
_OFF_THE_LINE = 1.5  # a speck this far from all writing belongs to none of it
_TOUCHING = 0.04  # nearer than this, a speck is the pen's bounce
_FLAT = 0.35  # the height of a bar or a dot, which people add afterwards
_SMALL = 0.5  # the size of a point, a comma or a short sign
_WIDEST = 2.4
# The log odds that two strokes are in different symbols, by the gap between them.
_GAPS = (-0.6, -0.25, 0.0, 0.1, 0.5, 1.0)
_CUT_ODDS = (-10.0, -4.0, 0.0, 1.0, 4.0, 10.0)
_SYMBOL_COST = 1.5
_MOST_LIGATURES = 4  # passed over within a symbol that is cut from a stroke
_MOST_PIECES = 2 * MAX_STROKES
# A compound symbol has so many overlaps that the deep ones cannot all be tried as cuts.
_COMPOUND_CUT_ODDS = (-10.0, -4.0, 0.0, 0.5, 2.0, 8.0)
_DEEP_OVERLAP = 0.2
_LEAST_SCORE = -6.0  # of a group that is worth classifying


class Part(NamedTuple):
    """A stroke, from one share of its length to another."""

    stroke: int
    start: float = 0.0
    stop: float = 1.0


Parts = tuple[Part, ...]


class Candidate(NamedTuple):
    """The pieces from `start` to `stop` of an order as one symbol, with the score of its gaps."""

    start: int
    stop: int
    parts: Parts
    cuts: int  # how many of its ends lie inside a stroke
    passed: int  # how many ligatures it holds
    score: float


class _Piece(NamedTuple):
    """A stroke, or as much of it as lies between two ligatures."""

    stroke: int
    starts: tuple[float, float]  # without its half of the ligature, and with it
    ends: tuple[float, float]


class Line:
    """`strokes` by their numbers, which run toward higher x, and the `ligatures` of each.

    A symbol has at most `most` strokes.
    """

    def __init__(
        self, strokes: Mapping[int, np.ndarray], ligatures: Sequence[Sequence[Ligature]], most: int
    ) -> None:
        self.strokes, self._most = set(strokes), most
        own = _in_the_open(strokes, ligatures) if is_compound(most) else ligatures
        cutting = sum(len(own[at]) + 1 for at in strokes) <= _MOST_PIECES
        self._pieces = [p for at in strokes for p in _pieces(at, own[at] if cutting else ())]
        self._inks = [between(strokes[at], starts[0], ends[0]) for at, starts, ends in self._pieces]
        low, high = boxes(self._inks)
        self.height = _height(low, high)
        self._low, self._high = low / self.height, high / self.height
        self._sides = self._high - self._low
        self._owners = np.array([piece.stroke for piece in self._pieces])
        # Of each piece's stroke.
        self._counts = np.bincount(self._owners)[self._owners]
        widths = {at: np.ptp(stroke[:, 0]) / self.height for at, stroke in strokes.items()}
        self._widths = np.array([widths[piece.stroke] for piece in self._pieces])
        self._whole = self._counts == 1
        self.specks = self._whole & (self._sides.max(axis=1) < _SPECK)
        writing = [self._inks[at] for at in np.flatnonzero(~self.specks)]
        self._apart = np.full(len(self._pieces), _TOUCHING)  # of specks, from the writing
        for at in np.flatnonzero(self.specks) if writing else ():
            self._apart[at] = distances(self._inks[at], writing).min() / self.height
        self.speck_strokes = set(self._owners[self.specks].tolist())
        self.bounces = set(self._owners[self._apart < _TOUCHING].tolist())

    def orders(self) -> list[tuple[int, ...]]:
        """Orders in which each symbol's pieces may be neighbours, even those that came late."""
        near = np.flatnonzero(self._apart < _OFF_THE_LINE).tolist()
        return list(dict.fromkeys(self._ordered(near, attach) for attach in (False, True)))

    def candidates(self, order: Sequence[int]) -> Iterator[Candidate]:
        """Each likely symbol."""
        specks, owners = self.specks[[*order]], self._owners[[*order]]
        left = np.where(specks, np.inf, self._low[[*order], 0])
        right = np.where(specks, -np.inf, self._high[[*order], 0])
        gaps = np.minimum.accumulate(left[::-1])[-2::-1] - np.maximum.accumulate(right)[:-1]
        compound = is_compound(self._most)
        odds = np.interp(gaps, _GAPS, _COMPOUND_CUT_ODDS if compound else _CUT_ODDS)
        # The two symbols beside a cut share its score. Specks have no say.
        inner = -np.logaddexp(0, -odds) / 2
        cuts = [0.0, *np.where(compound & (gaps < -_DEEP_OVERLAP), -np.inf, inner).tolist(), 0.0]
        joins = [0.0, *(-np.logaddexp(0, odds)).tolist()]
        columns = specks, owners, left, right, self._counts[[*order]], self._widths[[*order]]
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        for start in range(len(order)):
            joined, low, high, widest, missing, strokes = 0.0, np.inf, -np.inf, 0.0, 0, set()
            for last in range(start, len(order)):
                speck, stroke, own_low, own_high, count, width = rows[last]
                if stroke not in strokes:
                    joined += joins[last] if low < np.inf and not speck else 0.0
                    strokes.add(stroke)
                    missing += count
                missing -= 1
                low, high, widest = min(low, own_low), max(high, own_high), max(widest, width)
                if len(strokes) > self._most or high - low > max(_WIDEST, 1.5 * widest):
                    break
                # Whole strokes may be one symbol however they wave, as an m or a zigzag does.
                passed = last + 1 - start - len(strokes)
                if missing and (passed > _MOST_LIGATURES or high - low > _WIDEST):
                    continue
                if (score := cuts[start] + joined + cuts[last + 1]) > _LEAST_SCORE:
                    score -= _SYMBOL_COST * (low < np.inf)  # a speck is to cost less than a stray
                    for parts, ends in self._ways(sorted(order[start : last + 1])):
                        yield Candidate(start, last + 1, parts, ends, passed, score)

    def _ways(self, pieces: list[int]) -> Iterator[tuple[Parts, int]]:
        """`pieces` without and with their halves of the ligatures, and how many ends are cut."""
        runs: list[_Piece] = []
        for at in pieces:
            if at - 1 in pieces and runs[-1].stroke == self._pieces[at].stroke:
                runs[-1] = runs[-1]._replace(ends=self._pieces[at].ends)
            else:
                runs.append(self._pieces[at])
        cuts = sum((run.starts[0] > 0) + (run.ends[0] < 1) for run in runs)
        # A symbol has one ligature on each side at most, and no mark has any.
        if cuts > 2 or (cuts and np.ptp([self._low[pieces, 1], self._high[pieces, 1]]) < _FLAT):
            return
        for tails in range(2 if cuts else 1):
            parts = tuple(Part(run.stroke, run.starts[tails], run.ends[tails]) for run in runs)
            if all(part.start < part.stop for part in parts):
                yield parts, cuts

    def _ordered(self, pieces: list[int], attach: bool) -> tuple[int, ...]:
        """Each piece goes back past those that lie ahead of it, or is `attach`ed to a near one."""
        middles, order = (self._low + self._high) / 2, pieces[:1]
        small = self._whole & (self._sides.max(axis=1) < _SMALL)
        for at in pieces[1:]:
            # A point may be tucked under the next symbol.
            place, edges = len(order), middles if small[at] else self._low
            while place and edges[order[place - 1], 0] > middles[at, 0]:
                place -= 1
            flat = self._whole[at] and self._sides[at, 1] < _FLAT
            if attach and flat and middles[at, 0] < self._high[order, 0].max():
                apart = distances(self._inks[at], [self._inks[other] for other in order])
                nearest = int(np.where(self.specks[order], np.inf, apart).argmin())
                if not (small[at] and middles[at, 1] > middles[order[nearest], 1] + _SPECK):
                    place = nearest + 1
            order.insert(place, at)
        return tuple(order)


def is_cut(parts: Parts) -> bool:
    return any(part != Part(part.stroke) for part in parts)


def _in_the_open(
    strokes: Mapping[int, np.ndarray], ligatures: Sequence[Sequence[Ligature]]
) -> dict[int, list[Ligature]]:
    """The ligatures with no other stroke above or below, as there is inside a compound symbol."""
    low, high = boxes([*strokes.values()])
    return {
        at: [
            each
            for each in ligatures[at]
            if ((low[:, 0] <= each.x) & (each.x <= high[:, 0])).sum() == 1
        ]
        for at in strokes
    }


def _pieces(stroke: int, ligatures: Sequence[Ligature]) -> Iterator[_Piece]:
    starts = [(0.0, 0.0), *((each.stop, each.middle) for each in ligatures)]
    ends = [*((each.start, each.middle) for each in ligatures), (1.0, 1.0)]
    return (_Piece(stroke, *own) for own in zip(starts, ends, strict=True))


def _height(low: np.ndarray, high: np.ndarray) -> float:
    """How tall the writing usually is where a piece stands. Long pieces count for more."""
    extents = (high - low).max(axis=1)
    if not extents.any():
        return 1.0
    large = extents >= _SPECK * 2 * weighted_quantile(extents, extents, 0.5)
    low, high, extents = low[large], high[large], extents[large]
    stacked = (low[:, None, 0] <= high[:, 0]) & (high[:, None, 0] >= low[:, 0])
    tops = np.where(stacked, low[:, 1], np.inf).min(axis=1)
    heights = np.maximum(np.where(stacked, high[:, 1], -np.inf).max(axis=1) - tops, extents / 2)
    return weighted_quantile(heights, extents, 0.6)
