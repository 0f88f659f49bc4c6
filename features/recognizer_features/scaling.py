"""Bringing every column of the frames to mean 0 and variance 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recognizer_features.base.stored import stored

_BLOCK = 1024
# Past this many standard deviations a value says nothing more, and its square would drown the rest.
_FARTHEST = 30.0


def moments(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance (dims,) of `frames` (frames, dims), in float64 and in bounded memory."""
    mean = frames.mean(axis=0, dtype=np.float64)
    squares = np.zeros_like(mean)
    for start in range(0, len(frames), _BLOCK):
        centred = frames[start : start + _BLOCK] - mean
        squares += np.einsum("nd,nd->d", centred, centred)
    return mean, squares / len(frames)


@stored("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """Subtracts `mean` and multiplies by `gain`, both (dims,) float32.

    A column that never varied in training has gain 0: it can say nothing about the class.
    """

    mean: np.ndarray
    gain: np.ndarray

    @classmethod
    def fit(cls, frames: np.ndarray) -> Self:
        mean, variance = moments(frames)
        deviation = np.sqrt(variance)
        varies = deviation > np.maximum(np.finfo(np.float32).eps * np.abs(mean), 1e-30)
        gain = np.divide(1, deviation, out=np.zeros_like(mean), where=varies)
        return cls(mean.astype(np.float32), gain.astype(np.float32))

    def apply(self, frames: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        scaled = np.subtract(frames, self.mean, out=out)
        scaled *= self.gain
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)
