"""Changing the sample rate. Only rates that differ need soxr."""

from collections.abc import Callable

import numpy as np

LARGEST_SAMPLE = 1e12  # that a stream takes; its power still fits in float32


def resampler(rate: int, new_rate: int) -> Callable[[np.ndarray, bool], np.ndarray]:
    """A function of the next (n,) float32 samples of a stream, and of whether they are its last."""
    if rate == new_rate:
        return lambda samples, last: samples
    import soxr

    return soxr.ResampleStream(rate, new_rate, 1).resample_chunk
