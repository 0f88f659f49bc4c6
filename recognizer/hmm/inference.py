"""Forward, forward-backward and Viterbi, for a batch of sequences."""

from typing import NamedTuple, Self

import numpy as np

from recognizer.core.bank import Scores
from recognizer.hmm import ergodic
from recognizer.hmm.graph import OUTSIDE, Graph, GraphPack
from recognizer.hmm.transitions import Transitions
from recognizer.hmm.trellis import Tally, Trellis

_NO_OCCUPANCY, _NO_PATH = np.zeros((0, 0), np.float32), np.zeros(0, np.int32)


class Alignment(NamedTuple):
    """Where a batch's frames fall in a graph."""

    log_likelihoods: np.ndarray  # (sequences,); -inf where no path fits
    occupancy: np.ndarray  # (densities, frames), in the rows and the precision of the scores
    arc_counts: np.ndarray  # (arcs,) expected uses of each arc


class Paths(NamedTuple):
    """The steps of best paths, end to end. The arrays are (steps,).

    A stretched sequence takes several steps on a frame, and one that fits no path takes none.
    """

    path_count: int
    owners: np.ndarray  # which path
    states: np.ndarray  # of its graph
    rows: np.ndarray  # of the scores
    frames: np.ndarray  # columns of the scores
    weights: np.ndarray  # the step's share of its frame

    def where(self, kept: np.ndarray) -> Self:
        return type(self)(self.path_count, *(column[kept] for column in self[1:]))

    def one_each(self, chosen: np.ndarray) -> Self:
        """Of each sequence's paths, only the one numbered in `chosen` (sequences,)."""
        sequences, numbers = np.divmod(self.owners, self.path_count // len(chosen))
        renumbered = self._replace(path_count=len(chosen), owners=sequences)
        return renumbered.where(numbers == chosen[sequences])

    def sums(self, values: np.ndarray | float) -> np.ndarray:
        """(paths,) each path's sum of (steps,) `values`, with each frame counted once."""
        return np.bincount(self.owners, self.weights * values, self.path_count)

    def states_of(self, frames: int) -> np.ndarray:
        """(frames,) the first state on each frame, or `OUTSIDE` if it has none."""
        states = np.full(frames, OUTSIDE)
        covered, firsts = np.unique(self.frames, return_index=True)
        states[covered] = self.states[firsts]
        return states


def log_likelihoods(
    graph: Graph,
    transitions: Transitions,
    scores: Scores,
    *,
    best_path: bool = False,
    stretch: bool = True,
) -> np.ndarray:
    """Each sequence's log probability over all paths, or along its `best_path`: (sequences,).

    `Trellis.pairs` explains `stretch`.
    """
    if not best_path and ergodic.suits(graph, scores):
        totals = ergodic.forward(graph.matrix(transitions), scores)
        if totals is not None:
            return totals
    only, options = np.zeros((len(scores.offsets) - 1, 1), int), (best_path, stretch)
    return log_likelihood_table(graph.pack, transitions, scores, only, *options)[:, 0]


def log_likelihood_table(
    graphs: GraphPack,
    transitions: Transitions,
    scores: Scores,
    which: np.ndarray,
    best_path: bool = False,
    stretch: bool = True,
) -> np.ndarray:
    """`log_likelihoods` of each sequence in each of its graphs `which`; both are (sequences, k)."""
    sequences = np.arange(len(which)).repeat(which.shape[1])
    trellis = Trellis(graphs, transitions, scores)
    pairs = trellis.pairs(which.ravel(), sequences, stretch)
    return trellis.run(pairs, best_path).reshape(which.shape)


def align(
    graph: Graph,
    transitions: Transitions,
    scores: Scores,
    *,
    best_path: bool = False,
    stretch: bool = True,
    weights: np.ndarray | None = None,
) -> Alignment:
    """Forward-backward, or with `best_path` Viterbi, whose occupancies are all 0 or 1.

    `weights` (sequences,) scale the counts; a sequence of weight 0 is skipped and scores 0.
    """
    if weights is None and not best_path and ergodic.suits(graph, scores):
        matrix, arcs = graph.matrix(transitions), (graph.sources, graph.targets)
        if found := ergodic.forward_backward(matrix, scores):
            totals, occupancy, uses = found
            # Arcs that join the same two states divide that move between them.
            shares = np.exp(graph.weights(transitions)) / matrix[arcs].clip(np.finfo(float).tiny)
            return Alignment(totals, occupancy, uses[arcs] * shares)
    weights = np.ones(len(scores.offsets) - 1) if weights is None else weights
    (sequences,), totals = weights.nonzero(), np.zeros(len(weights))
    trellis = Trellis(graph.pack, transitions, scores)
    pairs = trellis.pairs(np.zeros_like(sequences), sequences, stretch)
    occupancy, arc_counts = np.zeros_like(scores.values, order="C"), np.zeros(len(graph.bias))
    tally = Tally(weights[sequences], occupancy, arc_counts, _NO_PATH)
    totals[sequences] = trellis.run(pairs, best_path, tally)
    return Alignment(totals, occupancy, arc_counts)


def best_rows(
    graph: Graph, transitions: Transitions, scores: Scores
) -> tuple[np.ndarray, np.ndarray]:
    """The best paths' log probabilities (sequences,), and their rows of the scores (frames,)."""
    if ergodic.suits(graph, scores):
        return ergodic.viterbi(graph.matrix(transitions), scores)
    trellis = Trellis(graph.pack, transitions, scores)
    sequences = np.arange(len(scores.offsets) - 1)
    states = np.zeros(scores.offsets[-1], np.int32)
    tally = Tally(np.ones(len(sequences)), _NO_OCCUPANCY, np.zeros(len(graph.bias)), states)
    totals = trellis.run(trellis.pairs(0 * sequences, sequences, False), True, tally)
    return totals, trellis.rows[states]


def best_paths(
    graphs: GraphPack, transitions: Transitions, scores: Scores, which: np.ndarray
) -> Paths:
    """Viterbi paths of each sequence through each of its graphs `which` (sequences, k), in turn."""
    sequences, which = np.arange(len(which)).repeat(which.shape[1]), which.ravel()
    trellis = Trellis(graphs, transitions, scores)
    pairs = trellis.pairs(which, sequences)
    owners = np.arange(len(which)).repeat(pairs["steps"])
    states = np.full(len(owners), OUTSIDE, np.int32)
    tally = Tally(np.ones(len(which)), _NO_OCCUPANCY, np.zeros(len(graphs.bias)), states)
    trellis.run(pairs, best_path=True, tally=tally)
    (places,) = (states != OUTSIDE).nonzero()
    owners, states = owners[places], states[places]
    begin, frames, steps, first = (
        pairs[name][owners] for name in ("begin", "frames", "steps", "place")
    )
    rows = trellis.rows[graphs.offsets[which, 0][owners] + states]
    columns = begin + (places - first) * frames // steps
    return Paths(len(which), owners, states, rows, columns, frames / steps)
