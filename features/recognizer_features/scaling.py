"""Bringing every column of the frames to mean 0 and variance 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recognizer_features.base.errors import InputError
from recognizer_features.base.precision import is_double, precision_of
from recognizer_features.base.stored import stored

_BLOCK = 1024
# Past this many standard deviations a value says nothing more, and its square would drown the rest.
_FARTHEST = 30.0
_LEAST_RANGE = 1e-120  # a variance, and a small share of it, still fit in float64


def moments(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance (dims,) of `frames` (frames, dims), in float64 and in bounded memory."""
    mean = frames.mean(axis=0, dtype=np.float64)
    blocks = [frames[start : start + _BLOCK] for start in range(0, len(frames), _BLOCK)]
    if is_double(frames):
        ranges = np.ptp(frames, axis=0)
        if ((ranges > 0) & (ranges < _LEAST_RANGE)).any():
            raise InputError(f"a column of the frames varies by less than {_LEAST_RANGE:g}")
        # The first sum was rounded, by enough to give a constant column a variance.
        mean += sum((block - mean).sum(axis=0) for block in blocks) / len(frames)
    squares = np.zeros_like(mean)
    for block in blocks:
        centred = block - mean
        squares += np.einsum("nd,nd->d", centred, centred)
    return mean, squares / len(frames)


def comparable(frames: np.ndarray) -> np.ndarray:
    """(frames, dims) float32 to cluster. A user's own are standardised, so units have no say."""
    if not is_double(frames):
        return frames
    mean, variance = moments(frames)
    return ((frames - mean) / np.sqrt(np.where(variance > 0, variance, 1))).astype(np.float32)


@stored("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """Subtracts `mean` and multiplies by `gain`, both (dims,) in the frames' precision.

    A column that never varied in training has gain 0: it can say nothing about the class.
    """

    mean: np.ndarray
    gain: np.ndarray

    @classmethod
    def fit(cls, frames: np.ndarray) -> Self:
        mean, variance = moments(frames)
        deviation, precision = np.sqrt(variance), precision_of(frames)
        limits = np.finfo(precision)
        varies = deviation > np.maximum(limits.eps * np.abs(mean), limits.tiny / limits.eps)
        if is_double(frames):
            # A user's rare level may be a whole class, so nothing near it may be clipped.
            reach = np.maximum(frames.max(axis=0) - mean, mean - frames.min(axis=0))
            deviation = np.maximum(deviation, 2 * reach / _FARTHEST)
        gain = np.divide(1, deviation, out=np.zeros_like(mean), where=varies)
        return cls(mean.astype(precision), gain.astype(precision))

    def apply(self, frames: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        scaled = np.subtract(frames, self.mean, out=out)
        scaled *= self.gain
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)
