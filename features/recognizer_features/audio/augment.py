"""Other voices, microphones and rooms, imitated on power spectra.

A frequency warp or a channel is a change to the filter bank, and noise or an echo is a sum of
powers, so a variant costs little more than the one FFT that the plain clip needs.
"""

from functools import cache

import numpy as np

from recognizer_features.audio.spectra import power_spectra, split_frames
from recognizer_features.samples import Audio

_NOISE_FRAMES = 2000
_RIPPLE_ORDERS = np.arange(1, 6)
TELEPHONE_RATE = 8000


def warped(filters: np.ndarray, factor: float) -> np.ndarray:
    """(bins, outputs) filters that hear each frequency `factor` times as high, bar the top ones."""
    last = len(filters) - 1
    knee = 0.8 * last / max(factor, 1)
    heard = np.interp(np.arange(last + 1), [0, knee, last], [0, knee * factor, last])
    below = np.minimum(heard.astype(np.intp), last - 1)
    share = (heard - below).astype(filters.dtype)[:, None]
    return filters[below] * (1 - share) + filters[below + 1] * share


@cache
def _ripples(bins: int) -> np.ndarray:
    return np.cos(np.pi * np.outer(np.sqrt(np.linspace(0, 1, bins)), _RIPPLE_ORDERS))


def colouring(bins: int, spread_db: float, rng: np.random.Generator) -> np.ndarray:
    """(bins,) power gains of a random smooth frequency response."""
    decibels = rng.standard_normal(len(_RIPPLE_ORDERS)) * spread_db / _RIPPLE_ORDERS
    return 10 ** (_ripples(bins) @ decibels / 10)


def telephone_band(bins: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """(bins,) power gains of a recording that was made at 8 kHz."""
    hertz = np.linspace(0, rate / 2, bins)
    return np.interp(hertz, [rng.uniform(3400, 3800), TELEPHONE_RATE / 2], [1, 0]) ** 2


def reverberated(powers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(frames, outputs) powers with the exponential tail of a random room."""
    decay = 10 ** (-6 / rng.uniform(15, 70))  # 60 dB down after 0.15 to 0.7 s
    tail = powers * (10 ** rng.uniform(-1.5, 0) * (1 - decay))
    for delay in (1, 2, 4, 8, 16, 32):  # each pass doubles the length of the tail
        tail[delay:] += decay**delay * tail[:-delay]
    tail[2:] = tail[:-2] + powers[2:]
    tail[:2] = powers[:2]
    return tail


def in_a_room(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """`samples` over a little hiss, and more often than not from across a random room."""
    samples = (samples - samples.mean(dtype=np.float64)) / (np.ptp(samples) + 1e-20)
    if rng.random() < 0.6:
        length = int(rate * rng.uniform(0.3, 0.8)) + 1  # until it is 60 dB down
        echo = rng.normal(size=length) * np.logspace(0, -3, length)
        echo *= rng.uniform(1, 3) / np.linalg.norm(echo)
        size = 1 << (len(samples) + length).bit_length()
        echoed = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(echo, size))
        samples += echoed[: len(samples)]
    return samples + rng.normal(0, samples.std() * 10 ** -rng.uniform(1, 2), len(samples))


def delayed(clip: Audio, seconds: float) -> Audio:
    return Audio(np.pad(clip.samples, (round(seconds * clip.rate), 0), "edge"), clip.rate)


@cache
def _white_spectra(length: int, hop: int, size: int) -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal(_NOISE_FRAMES * hop + length, np.float32)
    return power_spectra(split_frames(noise, length, hop), size)


def noise_spectra(
    count: int, length: int, hop: int, size: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, bins) spectra of noise that is white, coloured or, like a crowd, ever changing."""
    white = _white_spectra(length, hop, size)
    spectra = white.take(rng.integers(_NOISE_FRAMES) + np.arange(count), axis=0, mode="wrap")
    bins = spectra.shape[1]
    kind = rng.random()
    if kind < 0.25:
        return spectra
    slope = np.arange(2, bins + 2) ** -rng.uniform(0, 2.5)  # from white to beyond brown
    spectra *= (slope * colouring(bins, 5, rng)).astype(np.float32)
    if kind < 0.75:
        return spectra
    voices = np.stack([colouring(bins, 6, rng) for _ in range(3)])
    syllables = np.sin(np.outer(np.arange(count), rng.uniform(0.03, 0.4, 3)) + rng.uniform(0, 7, 3))
    return spectra * (np.exp(rng.uniform(0.3, 1.5) * syllables) @ voices).astype(np.float32)
