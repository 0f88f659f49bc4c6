"""Baum-Welch's statistics from a forward pass alone (LeGland, through Alani and Guellif).

Each state carries the statistics that are expected of the paths that end in it, and hands them on
in proportion to what it brings to its successors. Memory is states times parameters, whatever the
length of the sequence; so is the work for each frame.
"""

import numpy as np

from recognizer.core.bank import Counts, Emissions
from recognizer.core.sequences import Sequences
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.examples import Shard
from recognizer.training.reestimation.statistics import Share


def expect_forward(shard: Shard, hmms: HmmSet) -> Share:
    """The same as `statistics.expect` over all paths."""
    graph = hmms.graphs[shard.target]
    each = (_forward(frames, graph, hmms) for frames in shard.sequences)
    return sum(each, start=next(each))


def _forward(frames: np.ndarray, graph: Graph, hmms: HmmSet) -> Share:
    nodes, densities = len(graph) + 1, graph.used_densities
    sources, targets, weights = graph.sources, graph.targets, graph.weights(hmms.transitions)
    own = np.searchsorted(densities, graph.densities)
    _, counts = _of_frame(hmms.emissions, frames, 0, densities)
    # By node, the last of which is OUTSIDE.
    forward = np.append(np.full(len(graph), -np.inf), 0.0)
    moves, rows = np.zeros((nodes, len(weights))), np.zeros((nodes, *counts.rows.shape))
    shared = np.zeros((nodes, *np.shape(counts.shared)[1:]))
    # As in the trellis, a sequence that is too short for the model is stretched.
    steps = max(len(frames), graph.shortest)
    share = len(frames) / steps
    for step in range(steps + 1):
        offers, forward = forward[sources] + weights, np.full(nodes, -np.inf)
        np.logaddexp.at(forward, targets, offers)
        brought = np.exp(offers - np.nan_to_num(forward, neginf=0.0)[targets])
        origins = np.zeros((nodes, nodes))
        np.add.at(origins, (targets, sources), brought)
        moves, rows, shared = (np.tensordot(origins, each, 1) for each in (moves, rows, shared))
        moves[targets, np.arange(len(weights))] += brought
        if step < steps:
            scores, counts = _of_frame(
                hmms.emissions, frames, step * len(frames) // steps, densities
            )
            forward += np.append(share * scores[own], -np.inf)
            rows[np.arange(len(graph)), own] += share * counts.rows[own]
            shared[:OUTSIDE] += share * np.asarray(counts.shared)[own]
    total = Counts(rows[OUTSIDE], shared[OUTSIDE])
    return Share(float(forward[OUTSIDE]), len(frames), densities, total, graph.ties, moves[OUTSIDE])


def _of_frame(
    bank: Emissions, frames: np.ndarray, index: int, densities: np.ndarray
) -> tuple[np.ndarray, Counts]:
    """A frame's scores, and its statistics if each density took it; `shared` too is by density."""
    first = max(index - bank.context, 0)
    scores = bank.score(Sequences.pack([frames[first : index + 1 + bank.context]]), densities)
    occupancy = np.zeros_like(scores.values)
    occupancy[:, index - first] = 1
    counts, shared = bank.collect(scores, occupancy), np.zeros(len(densities))
    if np.ndim(counts.shared):
        alone = np.eye(len(densities), dtype=np.float32)[..., None]
        shared = np.array([bank.collect(scores, occupancy * row).shared for row in alone])
    return scores.values[:, index - first].astype(float), Counts(counts.rows, shared)
