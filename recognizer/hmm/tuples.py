"""Decoding states two by two or three by three (Alani and Guellif, 3.3.1.2)."""

import numpy as np

from recognizer.hmm.dense import advance, forward_backward, logarithm
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.transitions import Transitions


def likeliest_tuples(
    graph: Graph, transitions: Transitions, values: np.ndarray, size: int
) -> np.ndarray:
    """(frames,) the likeliest states of each `size` frames in turn, given all the frames.

    States are rows of `values` (used densities, frames), so the nodes of one state count together.
    The moves within a tuple are possible; that from one tuple to the next may not be.
    """
    matrix = logarithm(graph.matrix(transitions))
    moves, own = matrix[:OUTSIDE, :OUTSIDE], np.searchsorted(graph.used_densities, graph.densities)
    emitted = values[own].T
    start, final = matrix[OUTSIDE, :OUTSIDE], matrix[:OUTSIDE, OUTSIDE]
    variables = forward_backward(start, [moves] * (len(emitted) - 1), final, emitted)
    members = logarithm(1.0 * (np.arange(len(values))[:, None] == own))

    states = []
    for first in range(0, len(emitted), size):
        last = min(first + size, len(emitted)) - 1
        # One row for each possible tuple so far.
        tuples, logs = np.zeros((1, 0), int), variables.predicted[first : first + 1]
        for frame in range(first, last + 1):
            logs = (logs if frame == first else advance(logs, moves)) + emitted[frame]
            rows, latest = np.nonzero(np.isfinite(logs) @ np.isfinite(members).T)
            tuples, logs = np.column_stack([tuples[rows], latest]), logs[rows] + members[latest]
        states.append(tuples[np.logaddexp.reduce(logs + variables.backward[last], axis=1).argmax()])
    return np.concatenate(states)
