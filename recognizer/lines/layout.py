"""What the places of symbols say against a reading: a point or a sign passed over."""

from collections.abc import Iterator, Sequence

import numpy as np

from recognizer_features.ink.dots import boxes, distances

Strokes = tuple[int, ...]

# Lengths are shares of the largest symbol's size.
_SPECK, _FLAT, _SMALL = 0.15, 0.35, 0.55
_SUNKEN = 0.13  # from a neighbour's foot up to the middle of a comma
_TOUCHING = 0.04  # nearer than this, a speck is the pen's bounce
_REACH = 1.5  # of a point or a sign, from the writing
_ABOVE, _BELOW = 0.15, 0.45  # the nearest symbol: as far as an apostrophe or a comma goes
_FOOT = 0.25  # up to here, a point may be tucked under a symbol's overhang
_WIDEST = 1.5  # of the tallest symbol's height
_HEAD = 0.3  # of a symbol's own height


class Layout:
    """The `symbols` of a reading, in its order, each as numbers of `strokes`."""

    def __init__(self, strokes: Sequence[np.ndarray], symbols: Sequence[Strokes]) -> None:
        self._strokes, self._symbols = strokes, symbols
        self._low, self._high = boxes(strokes)
        sides = np.array([np.ptp(self._box(symbol), axis=0) for symbol in symbols])
        self._sizes, self._size = sides.max(axis=1), sides.max()
        if len(symbols) > 1:  # or beside a long dash or wave, every other symbol would be a mark
            self._size = min(self._size, _WIDEST * sides[:, 1].max())

    def drops_a_mark(self) -> bool:
        """Whether a stroke of no symbol sits where a point or a sign would."""
        dropped = set(range(len(self._strokes))).difference(*self._symbols)
        return any(self._is_mark(stroke, self._symbols) for stroke in dropped)

    def without_marks(self, suspects: np.ndarray) -> Iterator[tuple[int, Strokes]]:
        """Each symbol that may have swallowed a point or a sign, by its place, and its rest.

        `suspects` (strokes,) are those that may be one.
        """
        for place, symbol in enumerate(self._symbols):
            for stroke in (at for at in symbol if suspects[at]):
                rest = tuple(other for other in symbol if other != stroke)
                if rest and self._stands_apart(stroke, rest) and self._is_mark(stroke, [rest]):
                    yield place, rest

    def hanging(self) -> Iterator[int]:
        """The place of each small symbol that hangs from the foot of its neighbours, as a comma."""
        for place, symbol in enumerate(self._symbols):
            box, around = self._box(symbol), self._symbols[max(place - 1, 0) : place + 2]
            if self._sizes[place] < _SMALL * self._size:
                foot = max(self._box(other)[1, 1] for other in around if other != symbol)
                if box[1, 1] > foot and box[:, 1].mean() > foot - _SUNKEN * self._size:
                    yield place

    def tiny(self) -> list[int]:
        """The places of the symbols that are the size of a mark."""
        return np.flatnonzero(self._sizes < _FLAT * self._size).tolist()

    def _box(self, strokes: Strokes) -> np.ndarray:
        """(2, 2) the lowest and the highest x and y."""
        return np.array([self._low[[*strokes]].min(axis=0), self._high[[*strokes]].max(axis=0)])

    def _stands_apart(self, stroke: int, rest: Strokes) -> bool:
        """Whether it is a speck or is beside the `rest`, and lower than the bar of a 5."""
        (left, top), (right, bottom) = self._box(rest)
        low, high = self._low[stroke], self._high[stroke]
        beside = high[0] < left or low[0] > right
        if high[1] - low[1] > _FLAT * self._size or high[1] < top + _HEAD * (bottom - top):
            return False
        return bool(beside or (high - low).max() < _SPECK * self._size)

    def _is_mark(self, stroke: int, symbols: Sequence[Strokes]) -> bool:
        own = self._strokes[stroke]
        gaps = [distances(own, [self._strokes[at] for at in each]).min() for each in symbols]
        if not _TOUCHING * self._size < min(gaps) < _REACH * self._size:
            return False
        (left, top), (right, bottom) = self._box(symbols[int(np.argmin(gaps))])
        x, y = (self._low[stroke] + self._high[stroke]) / 2
        highest = bottom - _FOOT * self._size if left < x < right else top - _ABOVE * self._size
        return bool(highest < y < bottom + _BELOW * self._size)
