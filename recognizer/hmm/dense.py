"""Forward-backward on full matrices, for what needs the forward and backward variables themselves.

All probabilities are logarithms.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Variables(NamedTuple):
    predicted: np.ndarray  # (frames, nodes) of a node and the frames before it
    backward: np.ndarray  # (frames, nodes) of the frames after a node
    posteriors: np.ndarray  # (frames, nodes)
    log_likelihood: float


def logarithm(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(probabilities.clip(0))


def advance(logs: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """(..., nodes) times (nodes, nodes)."""
    return np.logaddexp.reduce(logs[..., None] + moves, axis=-2)


def forward_backward(
    start: np.ndarray, moves: Sequence[np.ndarray], final: np.ndarray, emitted: np.ndarray
) -> Variables:
    """`moves` has a (nodes, nodes) matrix for each step between the frames of `emitted`."""
    predicted, backward = np.tile(start, (len(emitted), 1)), np.tile(final, (len(emitted), 1))
    for step, matrix in enumerate(moves):
        predicted[step + 1] = advance(predicted[step] + emitted[step], matrix)
    for step in reversed(range(len(moves))):
        backward[step] = advance(backward[step + 1] + emitted[step + 1], moves[step].T)
    joint = predicted + emitted + backward
    total = float(np.logaddexp.reduce(joint[0]))
    return Variables(predicted, backward, joint - (total if total > -np.inf else 0), total)
