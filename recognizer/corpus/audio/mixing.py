"""Making one channel of several, block by block."""

import math

import numpy as np

from recognizer.errors import InputError

_FRAME_SECONDS = 0.025
# In hertz. Below it are hum and rumble, whose level wavers from one frame to the next.
_SPEECH_BAND = (280, 4000)
_REMEMBERED_FRAMES = 400
_FEWEST_FRAMES = 8
_COVARIANCE_SECONDS = 1.0
# In decibels: how far steady noise strays above its own floor, and how far a clean word rises.
_STEADY = 6.0
_CLEARER = 10.0
_CLEAN = 30.0  # A channel with this much between word and floor is good enough beside any other.
_AUDIBLE = -80.0


class Mixer:
    """Mixes channels along their principal axis, leaving out those that would only add noise.

    That axis is their mean when they are alike. Unlike the mean, it keeps the level of a voice
    that is in one channel only, and does not cancel channels that are wired in opposite phase.
    """

    def __init__(self, channels: int, rate: int) -> None:
        self._rate = rate
        self._weights = np.linspace(2, 1, channels)  # at first, they only settle the sign
        self._covariance = np.zeros((channels, channels))
        self._levels = np.empty((channels, 0))  # of the latest frames, in decibels
        self._unframed = np.empty((channels, 0), np.float32)
        self._noisy = np.zeros(channels, dtype=bool)

    def mix(self, block: np.ndarray) -> np.ndarray:
        """(n,) from the next (channels, n) samples."""
        if len(block) == 1:
            return block[0]
        if not np.isfinite(block).all():
            raise InputError("the recording holds NaN or infinite values")
        self._measure(block)
        self._find_noisy()
        kept = ~self._noisy
        axis = np.zeros(len(block))
        axis[kept] = np.linalg.eigh(self._covariance[np.ix_(kept, kept)]).eigenvectors[:, -1]
        self._weights = axis / np.copysign(np.abs(axis).sum(), axis @ self._weights or axis.sum())
        return self._weights @ block

    def _measure(self, block: np.ndarray) -> None:
        count = block.shape[1]
        self._covariance *= math.exp(-count / self._rate / _COVARIANCE_SECONDS)
        self._covariance += count * np.cov(block, bias=True)
        size = round(_FRAME_SECONDS * self._rate)
        samples = np.hstack([self._unframed, block])
        frames, self._unframed = np.hsplit(samples, [samples.shape[1] // size * size])
        spectra = np.fft.rfft(frames.reshape(len(block), -1, size) * np.hanning(size)) / size
        low, high = (round(hertz * _FRAME_SECONDS) for hertz in _SPEECH_BAND)
        powers = np.square(np.abs(spectra[:, :, low:high])).sum(axis=2)
        levels = 10 * np.log10(powers[:, powers.any(axis=0)] + 1e-11)
        self._levels = np.hstack([self._levels, levels])[:, -_REMEMBERED_FRAMES:]

    def _find_noisy(self) -> None:
        """A channel is noise if it is steady, or the same sound, beside one that is far clearer."""
        if self._levels.shape[1] < _FEWEST_FRAMES:
            return
        # The third loudest frame, so that a click does not pass for a word.
        peaks = np.sort(self._levels)[:, -3]
        contrasts = peaks - np.quantile(self._levels, 0.2, axis=1)
        steady = contrasts < _STEADY
        best = np.where(peaks > _AUDIBLE, contrasts, 0).argmax()
        if peaks[best] <= _AUDIBLE or contrasts[best] < _CLEARER:
            self._noisy &= steady  # In a pause, what was noise still is.
            return
        envelopes = 10 ** (self._levels / 20)
        envelopes -= envelopes.mean(axis=1, keepdims=True)
        sizes = np.linalg.norm(envelopes, axis=1)
        alike = envelopes @ envelopes[best] > 0.8 * sizes * sizes[best]
        self._noisy = steady | (alike & (contrasts < min(contrasts[best] - _CLEARER, _CLEAN)))
