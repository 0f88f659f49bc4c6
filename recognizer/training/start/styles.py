"""Sorting one class's samples into styles, each of which gets its own path."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from recognizer_features.quantiser import kmeans, nearest

_PARTS = 10
_RESTARTS = 4


def find_styles(sequences: Sequence[np.ndarray], most: int, seed: int = 0) -> np.ndarray:
    """(n,) styles, at most `most` of them, numbered from 0 with the commonest first.

    `sequences` are (frames, dims) floats, with symbols as one-hot rows. They are clustered by
    their mean frame in each tenth of their length.
    """
    if most < 2 or len(sequences) < 2:
        return np.zeros(len(sequences), np.intp)
    points = np.array([(_parts(len(frames)) @ frames).ravel() for frames in sequences], np.float32)
    rng = np.random.default_rng(seed)
    tries = [kmeans(points, most, rng) for _ in range(_RESTARTS)]
    best = min(
        tries, key=lambda centres: np.square(points - centres[nearest(points, centres)]).sum()
    )
    clusters = nearest(points, best)
    return np.argsort(np.argsort(-np.bincount(clusters), kind="stable"))[clusters]


@lru_cache(maxsize=256)
def _parts(length: int) -> np.ndarray:
    """(_PARTS, length) weights that average the frames around the middle of each part."""
    apart = (np.arange(length) + 0.5) * _PARTS / length - (np.arange(_PARTS)[:, None] + 0.5)
    weights = np.exp(-2 * apart**2)
    return weights / weights.sum(axis=1, keepdims=True)
