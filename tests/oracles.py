"""Slow, obvious answers to check the fast ones against."""

from itertools import product

import numpy as np
from scipy.special import logsumexp

from recognizer.hmm.graph import OUTSIDE
from recognizer.hmm.inference import Scores
from recognizer.hmm.topology import tied_graph
from recognizer.hmm.transitions import TransitionBuilder


def random_graph(rng, states, densities, table):
    """Some arcs of all that there could be, always with a way from start to end."""
    nodes = range(OUTSIDE, states)
    arcs = {(a, b) for a in nodes for b in nodes if rng.random() < 0.4} - {(OUTSIDE, OUTSIDE)}
    arcs |= {(state - 1, state) for state in range(states)} | {(states - 1, OUTSIDE)}
    sources, targets = rng.permutation(sorted(arcs)).T
    used = rng.integers(densities, size=states)
    return tied_graph(used, sources, targets, rng.random(len(arcs)) + 0.05, table)


def random_model(rng, states, densities):
    table = TransitionBuilder()
    return random_graph(rng, states, densities, table), table.build()


def random_scores(rng, densities, lengths, spread=3.0):
    values = rng.normal(-5, spread, (densities, sum(lengths))).astype(np.float32)
    return Scores(values, np.arange(densities), np.cumsum([0, *lengths]))


def every_path(graph, transitions, values):
    """(log probability, states, arcs) of every path for `values` (densities, frames)."""
    weights = graph.weights(transitions)
    between = {}
    for arc, ends in enumerate(zip(graph.sources, graph.targets, strict=True)):
        between.setdefault(ends, []).append(arc)
    frames = values.shape[1]
    for states in product(range(len(graph)), repeat=frames):
        steps = zip((OUTSIDE, *states), (*states, OUTSIDE), strict=True)
        emitted = values[graph.densities[list(states)], range(frames)].sum(dtype=float)
        for arcs in product(*(between.get(step, []) for step in steps)):
            yield emitted + weights[list(arcs)].sum(), states, arcs


def total_of_paths(graph, transitions, values):
    return logsumexp([-np.inf, *(path[0] for path in every_path(graph, transitions, values))])
