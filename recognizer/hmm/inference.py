"""Forward, forward-backward and Viterbi, for a batch of sequences against one graph."""

from typing import NamedTuple

import numpy as np

from recognizer.core.bank import Scores
from recognizer.hmm import kernels
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.transitions import Transitions


class Alignment(NamedTuple):
    """Where a batch's frames fall in a graph."""

    log_likelihoods: np.ndarray  # (sequences,); -inf where no path fits
    occupancy: np.ndarray  # (densities, frames) float32, in the rows of the scores
    arc_counts: np.ndarray  # (arcs,) expected uses of each arc
    states: np.ndarray  # (frames,) the most probable state of each frame; OUTSIDE if it has none


_Trellis = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, bool]


def _trellis(
    graph: Graph, transitions: Transitions, scores: Scores, best_path: bool, stretch: bool
) -> _Trellis:
    order, first_arc, sources = graph.layout
    rows = np.searchsorted(scores.densities, graph.densities).astype(np.uint32)
    if not np.array_equal(scores.densities[rows], graph.densities):
        raise ValueError("the scores lack a density that the graph uses")
    weights = graph.weights(transitions)[order]
    steps = graph.shortest if stretch else 0
    return first_arc, sources, weights, rows, scores.values, scores.offsets, steps, best_path


def log_likelihoods(
    graph: Graph,
    transitions: Transitions,
    scores: Scores,
    *,
    best_path: bool = False,
    stretch: bool = True,
) -> np.ndarray:
    """Each sequence's log probability over all paths, or along its `best_path`: (sequences,).

    With `stretch`, a sequence shorter than the shortest path has frames repeated to fit it. The
    repeats share their frame's weight, so scores of graphs of different sizes stay comparable.
    """
    return kernels.score_batch(*_trellis(graph, transitions, scores, best_path, stretch))


def align(
    graph: Graph,
    transitions: Transitions,
    scores: Scores,
    *,
    best_path: bool = False,
    stretch: bool = True,
    weights: np.ndarray | None = None,
    occupancy: np.ndarray | None = None,
) -> Alignment:
    """Forward-backward, or with `best_path` Viterbi, whose occupancies are all 0 or 1.

    `weights` (sequences,) scale the counts; a sequence of weight 0 is skipped and scores 0.
    Given an `occupancy`, it adds to that, so that several graphs can share one collection.
    """
    weights = np.ones(len(scores.offsets) - 1) if weights is None else weights
    occupancy = np.zeros_like(scores.values) if occupancy is None else occupancy
    sorted_counts = np.zeros(len(graph.bias))
    states = np.full(scores.values.shape[1], OUTSIDE, np.int32)
    trellis = _trellis(graph, transitions, scores, best_path, stretch)
    importance = np.ascontiguousarray(weights, np.float64)
    totals = kernels.align_batch(*trellis, importance, occupancy, sorted_counts, states)
    arc_counts = np.empty_like(sorted_counts)
    arc_counts[graph.layout.order] = sorted_counts
    return Alignment(totals, occupancy, arc_counts, states)
