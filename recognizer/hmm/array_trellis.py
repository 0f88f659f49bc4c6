"""Scores and best paths in whole-array numpy, for where the kernels are not compiled.

A step is a few calls whatever the graphs are, which is tens of times quicker than interpreting
the kernels. The cells of all the pairs lie in one row, and then one for each pair's way in.
"""

from functools import partial

import numpy as np

from recognizer.hmm.graph import OUTSIDE, GraphPack

_USUAL_ARCS = 2


class ArrayTrellis:
    """Of `pairs`, as `Trellis.pairs` gives them, whose arcs have `weights` and states `rows`."""

    def __init__(
        self,
        graphs: GraphPack,
        weights: np.ndarray,
        rows: np.ndarray,
        scores: np.ndarray,
        pairs: np.ndarray,
    ) -> None:
        self._pairs, starts = pairs, graphs.offsets[pairs["graph"]].T
        (holders, states), (owners, arcs) = map(_ranges, starts, graphs.sizes[pairs["graph"]].T)
        self._first, cells = holders.searchsorted(np.arange(len(pairs))), len(states)
        sources, targets, first = graphs.sources[arcs], graphs.targets[arcs], self._first[owners]
        origins = np.where(sources == OUTSIDE, cells + owners, first + sources)
        into, out = targets != OUTSIDE, (targets == OUTSIDE) & (sources != OUTSIDE)
        self._into = _by_end((first + targets)[into], cells, origins[into], weights[arcs[into]])
        self._out = _by_end(owners[out], len(pairs), origins[out], weights[arcs[out]])

        frames, steps = pairs["frames"], pairs["steps"]
        columns = np.minimum(np.arange(steps.max())[:, None] * frames // steps, frames - 1)
        places = (pairs["begin"] + columns)[:, holders] + rows[states] * np.int64(scores.shape[1])
        self._emitted = scores.take(places) * (frames / steps)[holders]  # (steps, cells)
        self._levels = np.full((len(columns) + 1, cells + len(pairs)), -np.inf)

    def forward(self, best_only: bool, ends: np.ndarray) -> np.ndarray:
        """(pairs,) log scores. `ends` are as the `forward` kernel has them."""
        levels, steps, cells = self._levels, self._pairs["steps"], self._emitted.shape[1]
        # Or a sum would begin with -inf, and each term of it is slow.
        join = partial((np.maximum if best_only else np.logaddexp).reduce, initial=None)
        places = self._pairs["place"] + np.arange(len(levels))[:, None]
        levels[0, cells:] = 0.0
        if len(ends):
            levels[:, cells:] = ends[places]
        # Most cells have a loop and one other arc. The few with more are worked out again.
        crowded = np.flatnonzero((self._into[1][_USUAL_ARCS:] > -np.inf).any(axis=0))
        sources, weights = (table[:_USUAL_ARCS] for table in self._into)
        all_sources, all_weights = (table.take(crowded, axis=1) for table in self._into)
        for before, after, emitted in zip(levels, levels[1:, :cells], self._emitted, strict=False):
            offers = before[sources]
            offers += weights
            join(offers, out=after)
            if len(crowded):
                after[crowded] = join(before[all_sources] + all_weights)
            after += emitted
        sources, weights = self._out
        if len(ends):
            ends[places] = join(levels.take(sources, axis=1) + weights, axis=1)
        return join(levels[steps, sources] + weights)

    def trace(self, fitting: np.ndarray, path: np.ndarray) -> None:
        """After `forward`, write the best paths of the `fitting` (pairs,) into `path`."""
        for pair in np.flatnonzero(fitting):
            (sources, weights), end = self._out, pair
            place, steps = self._pairs["place"][pair], self._pairs["steps"][pair]
            for step in range(steps, 0, -1):
                origins = sources[:, end]
                end = origins[(self._levels[step][origins] + weights[:, end]).argmax()]
                path[place + step - 1], (sources, weights) = end - self._first[pair], self._into


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For all the ranges end to end, which one each number is from, and the number."""
    owners = np.arange(len(sizes)).repeat(sizes)
    return owners, np.arange(len(owners)) + (starts + sizes - sizes.cumsum())[owners]


def _by_end(
    ends: np.ndarray, count: int, origins: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Origins and weights (most, count) of the arcs into each end, padded with impossible ones."""
    # Of paths that tie, the kernels take the one by the last arc, and a loop only as a last resort.
    order = np.lexsort((-np.arange(len(ends)), origins == ends, ends))
    _, ranks = _ranges(np.zeros(count, int), sizes := np.bincount(ends, minlength=count))
    shape = max(sizes.max(), 1), count
    tables = np.zeros(shape, int), np.full(shape, -np.inf)
    for table, values in zip(tables, (origins, weights), strict=True):
        table[ranks, ends[order]] = values[order]
    return tables
