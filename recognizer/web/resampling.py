"""What stands in for soxr in a web page, since that has no WebAssembly wheel.

A browser's own resampler would give other answers in each browser, and Node has none. This has the
response of soxr's default quality, and works through the Fourier transform of each chunk.
"""

import math
from functools import lru_cache

import numpy as np

# Of the lower Nyquist frequency: where soxr's gain is a half, and the spread of its fall.
_CUTOFF, _SPREAD = 0.9569, 0.0118
_REACH = 150  # samples at the lower rate, beyond which the filter is under 10⁻⁶ of its peak
_MOST_SAMPLES = 1 << 15  # in one transform


class ResampleStream:
    """Input is taken in periods, after each of which the two rates' samples coincide again."""

    def __init__(self, in_rate: int, out_rate: int, num_channels: int) -> None:
        common = math.gcd(in_rate, out_rate)
        self._down, self._up = in_rate // common, out_rate // common  # samples in a period
        self._margin = math.ceil(_REACH / min(self._down, self._up))  # periods
        self._waiting = np.zeros(self._margin * self._down, np.float32)

    def resample_chunk(self, samples: np.ndarray, last: bool = False) -> np.ndarray:
        down, up, margin = self._down, self._up, self._margin
        if down == up:
            return samples
        samples = np.concatenate([self._waiting, samples], dtype=np.float32)
        owed = (2 * len(samples) * up + down) // (2 * down) - margin * up
        if last:
            samples = np.pad(samples, (0, -len(samples) % down + margin * down))
        periods, most = max(len(samples) // down - 2 * margin, 0), _MOST_SAMPLES // down + 1
        parts = [
            self._filtered(samples[at * down : (min(at + most, periods) + 2 * margin) * down])
            for at in range(0, periods, most)
        ]
        self._waiting = samples[periods * down :]
        return np.concatenate([samples[:0], *parts])[:owed]

    def _filtered(self, samples: np.ndarray) -> np.ndarray:
        """The new samples of all but the margins of whole periods."""
        down, up, periods = self._down, self._up, len(samples) // self._down
        size, gains = _transform(periods, down, up)
        spectrum = np.fft.rfft(samples, size * down)[: len(gains)] * gains
        return np.fft.irfft(spectrum, size * up)[self._margin * up : (periods - self._margin) * up]


@lru_cache(maxsize=16)
def _transform(periods: int, down: int, up: int) -> tuple[int, np.ndarray]:
    """A quick size in periods, which has no large prime factor, and the gain of each bin."""
    size = min(odd << ((periods - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15, 25, 27))
    nyquist = size * min(down, up) / 2
    beyond = (np.arange(int(nyquist) + 1) / nyquist - _CUTOFF) / (_SPREAD * math.sqrt(2))
    return size, np.array([*map(math.erfc, beyond.tolist())], np.float32) * (up / down / 2)
