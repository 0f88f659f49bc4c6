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
_DEAD = -105.0  # under the least step of 16 bits
_CLICK_FRAMES = 2
_RELATED = 0.5  # a correlation that shows how two channels are wired


class Mixer:
    """Adds channels that differ, averages those that are alike, and leaves out mere noise.

    So a voice keeps its level whether it is in one channel or in all, in either phase, and
    however much louder another voice is.
    """

    def __init__(self, channels: int, rate: int) -> None:
        self._rate = rate
        # Unequal, so that a voice is not cancelled when a louder sound has the opposite phase.
        self._shares = np.linspace(2, 1, channels)
        self._covariance = np.zeros((channels, channels))
        self._levels = np.empty((channels, 0))  # of the latest frames, in decibels
        self._unframed = np.empty((channels, 0), np.float32)
        self._noisy = np.zeros(channels, dtype=bool)

    def mix(self, block: np.ndarray) -> np.ndarray:
        """(n,) from the next (channels, n) samples."""
        if len(block) == 1 or not block.size:
            return block[0]
        if not np.isfinite(block).all():
            raise InputError("the recording holds NaN or infinite values")
        self._measure(block)
        self._find_noisy()
        return (self._weights() @ block).astype(np.float32)

    def _weights(self) -> np.ndarray:
        """(channels,) float64, so that equal channels give the same samples to the bit."""
        sizes = np.sqrt(self._covariance.diagonal()) + 1e-30
        likeness = self._covariance / np.outer(sizes, sizes)
        np.fill_diagonal(likeness, 1)
        # Each channel takes the phase of the first one that holds the same sound.
        leaders = (np.abs(likeness) > _RELATED).argmax(axis=1)
        signs = np.sign(likeness[np.arange(len(sizes)), leaders])
        shares = self._shares * ~self._noisy
        return signs * shares / np.maximum(np.square(likeness) @ shares, 1)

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
        remembered = max(_REMEMBERED_FRAMES, levels.shape[1] + _CLICK_FRAMES)
        self._levels = np.hstack([self._levels, levels])[:, -remembered:]

    def _find_noisy(self) -> None:
        """A channel is noise if it is dead, or adds nothing to one that is far clearer."""
        if self._levels.shape[1] < _FEWEST_FRAMES:
            return
        floors = np.quantile(self._levels, 0.2, axis=1)
        rises = self._levels - floors[:, None]
        contrasts = _peaks(rises)
        peaks, steady = floors + contrasts, contrasts < _STEADY
        best = np.where(peaks > _AUDIBLE, contrasts, 0).argmax()
        if peaks[best] <= _AUDIBLE or contrasts[best] < _CLEARER:
            self._noisy &= steady  # In a pause, what was noise still is.
            self._noisy |= (peaks < _DEAD) & (peaks[~self._noisy] > _AUDIBLE).any()
            return
        envelopes = 10 ** (self._levels / 20)
        envelopes -= envelopes.mean(axis=1, keepdims=True)
        sizes = np.linalg.norm(envelopes, axis=1)
        alike = envelopes @ envelopes[best] > 0.8 * sizes * sizes[best]
        echoing = alike & (_peaks(rises - rises[best].clip(0)) < _STEADY)
        self._noisy = steady | (echoing & (contrasts < min(contrasts[best] - _CLEARER, _CLEAN)))


def _peaks(levels: np.ndarray) -> np.ndarray:
    """(channels,) from (channels, frames). A click is none, unless it may yet become a word."""
    lasting = np.sort(levels)[:, -_CLICK_FRAMES - 1]
    return np.maximum(lasting, levels[:, -_CLICK_FRAMES:].max(axis=1))
