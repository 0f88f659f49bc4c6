"""Random walks through a graph."""

import numpy as np

from recognizer.errors import UsageError
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.transitions import Transitions
from recognizer_features.base.compiled import kernel


def sample_path(
    graph: Graph, transitions: Transitions, rng: np.random.Generator, length: int | None = None
) -> np.ndarray:
    """The states (frames,) of a walk from start to end, or of one such walk of exactly `length`."""
    weights = graph.weights(transitions)
    leaving = [np.flatnonzero(graph.sources == state) for state in [*range(len(graph)), OUTSIDE]]
    ways = None if length is None else _ways_to_finish(graph, weights, length)
    if ways is not None and ways[0, OUTSIDE] == -np.inf:
        raise UsageError(f"the model has no path of {length} frames")
    path: list[int] = []
    state = OUTSIDE
    while True:
        arcs = leaving[state]
        odds = weights[arcs]
        if ways is not None:
            odds = odds + _after_step(ways, len(path))[graph.targets[arcs]]
        state = graph.targets[arcs[np.argmax(odds + rng.gumbel(size=len(arcs)))]]
        if state == OUTSIDE:
            return np.array(path, np.int32)
        path.append(state)


def sample_chain(matrix: np.ndarray, rng: np.random.Generator, length: int) -> np.ndarray:
    """`sample_path`, quickly, for the `Graph.matrix` of a model that may stop anywhere."""
    bounds, path = matrix[:, :OUTSIDE].cumsum(axis=1), np.empty(length, np.int32)
    _walk(bounds / bounds[:, -1:], rng.random(length), path)
    return path


@kernel
def _walk(bounds: np.ndarray, draws: np.ndarray, path: np.ndarray) -> None:
    state = OUTSIDE
    for step in range(len(path)):
        before, state = state, 0
        while bounds[before, state] <= draws[step]:
            state += 1
        path[step] = state


def _ways_to_finish(graph: Graph, weights: np.ndarray, length: int) -> np.ndarray:
    """(length + 1, states + 1): the log weight of ending on time from each node, by frames made."""
    ways = np.full((length + 1, len(graph) + 1), -np.inf)
    for made in range(length, -1, -1):
        np.logaddexp.at(ways[made], graph.sources, weights + _after_step(ways, made)[graph.targets])
    return ways


def _after_step(ways: np.ndarray, made: int) -> np.ndarray:
    """The worth of each target: only the end after the last frame, and only states before it."""
    worth = np.full(ways.shape[1], -np.inf)
    if made == len(ways) - 1:
        worth[OUTSIDE] = 0.0
    else:
        worth[:OUTSIDE] = ways[made + 1, :OUTSIDE]
    return worth
