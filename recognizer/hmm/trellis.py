"""Running the trellis kernels over many pairs of a graph and a sequence."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recognizer.core.bank import Scores
from recognizer.hmm import kernels
from recognizer.hmm.array_trellis import ArrayTrellis
from recognizer.hmm.graph import GraphPack
from recognizer.hmm.transitions import Transitions
from recognizer_features.base.compiled import compiling

# So many cells stay in the processor's cache, and outweigh the cost of a call.
_CELLS_AT_ONCE = 4096
_ARCS_A_CELL = 3  # a denser graph counts for more cells than it has
_NO_ENDS = np.zeros(0)


class Tally(NamedTuple):
    """What the backward pass adds to. An array that is not wanted is empty."""

    weights: np.ndarray  # (pairs,) that scale each one's counts
    occupancy: np.ndarray  # (densities, frames), like the scores
    arc_counts: np.ndarray  # (arcs,) of all the graphs
    path: np.ndarray  # (steps,) int32 states of all the pairs in turn, for best paths


class Trellis:
    """Any of `graphs` against any of the sequences of `scores`."""

    def __init__(self, graphs: GraphPack, transitions: Transitions, scores: Scores) -> None:
        self._graphs, self._scores, self._shortest = graphs, scores, graphs.shortest
        self._weights = graphs.weights(transitions)
        self.rows = scores.rows_of(graphs.densities)  # (states,) of all the graphs

    def pairs(self, which: np.ndarray, sequences: np.ndarray, stretch: bool = True) -> np.ndarray:
        """Of each of the graphs `which` (pairs,) with its one of `sequences` (pairs,).

        With `stretch`, a sequence shorter than the shortest path has frames repeated to fit it. The
        repeats share their frame's weight, so scores of graphs of different sizes stay comparable.
        """
        pairs, offsets = np.empty(len(which), kernels.PAIR), self._scores.offsets
        pairs["graph"], pairs["begin"] = which, offsets[sequences]
        pairs["frames"] = frames = offsets[sequences + 1] - pairs["begin"]
        pairs["steps"] = steps = np.maximum(frames, self._shortest[which]) if stretch else frames
        pairs["place"] = steps.cumsum() - steps
        return pairs

    def run(self, pairs: np.ndarray, best_path: bool, tally: Tally | None = None) -> np.ndarray:
        """(pairs,) log probabilities over all paths, or along the best; -inf where none fits."""
        totals = np.empty(len(pairs))
        for members in self._groups(pairs):
            own = tally and tally._replace(weights=tally.weights[members])
            totals[members] = self._run(pairs[members], best_path, own, _NO_ENDS)
        return totals

    def sweep(self, which: np.ndarray, sequences: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """The best scores of leaving each pair's graph after so many frames, having used some.

        `entries` are those of entering it. Both are (pairs, most frames + 1).
        """
        pairs, ends = self.pairs(which, sequences, False), np.array(entries, float, order="C")
        pairs["place"] = np.arange(len(ends)) * ends.shape[1]
        for members in self._groups(pairs):
            self._run(pairs[members], True, None, ends.ravel())
        ends[np.arange(ends.shape[1]) > pairs["steps"][:, None]] = -np.inf
        return ends

    def _groups(self, pairs: np.ndarray) -> Iterator[np.ndarray]:
        order = np.argsort(-pairs["steps"], kind="stable")
        states, arcs = self._graphs.sizes[pairs["graph"][order]].T
        stops, start = np.maximum(states, arcs // _ARCS_A_CELL).cumsum(), 0
        while start < len(order):
            stop = int(stops.searchsorted(stops[start] + _CELLS_AT_ONCE))
            yield order[start:stop]
            start = stop

    def _run(
        self, pairs: np.ndarray, best_path: bool, tally: Tally | None, ends: np.ndarray
    ) -> np.ndarray:
        if not compiling() and not (tally and tally.occupancy.size):
            plain = ArrayTrellis(self._graphs, self._weights, self.rows, self._scores.values, pairs)
            totals = plain.forward(best_path, ends)
            if tally:
                plain.trace(totals > -np.inf, tally.path)
            return totals
        graphs, jumps, count = self._graphs, self._graphs.jumps, len(pairs)
        states, arcs = graphs.sizes[pairs["graph"]].T
        pairs["stop"] = stops = states.cumsum()
        pairs["first"], cells = stops - states, int(stops[-1])
        band = np.full((len(jumps), cells), -np.inf)
        band_arcs, rows = np.zeros(band.shape, np.uint32), np.empty(cells, np.uint32)
        links = np.empty((3, arcs.sum()), kernels.LINK), np.zeros((3, count + 1), np.int64)
        of_graphs = graphs.offsets, graphs.sources, graphs.targets, self._weights, self.rows
        kernels.lay_out(pairs, *of_graphs, jumps, band, band_arcs, *links, rows)

        room = (pairs["steps"] + 1) @ (arcs + len(band) * states) if tally else 0
        shares, totals, work = np.empty(room), np.empty(count), np.empty((4, cells + count))
        values = self._scores.values
        used = kernels.forward(
            pairs, jumps, band, *links, rows, values, best_path, work, shares, ends, totals
        )
        if tally:
            work = np.zeros((2 + len(band), cells + count))
            work[0, cells:] = tally.weights * (totals > -np.inf)
            kernels.backward(pairs, jumps, band_arcs, *links, rows, shares[:used], work, *tally[1:])
        return totals
