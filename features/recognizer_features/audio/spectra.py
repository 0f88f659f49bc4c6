"""Short-time spectra, mel cepstra and their slopes in time."""

from functools import cache

import numpy as np

_FRAMES_AT_ONCE = 64  # so that their spectra stay in the processor's cache


def split_frames(samples: np.ndarray, length: int, hop: int) -> np.ndarray:
    """A read-only (frames, length) view of every whole frame. Too few samples give no frames."""
    count = max(0, (len(samples) - length) // hop + 1)
    (step,) = samples.strides
    return np.lib.stride_tricks.as_strided(
        samples, (count, length), (hop * step, step), writeable=False
    )


@cache
def _hamming(length: int) -> np.ndarray:
    return np.hamming(length).astype(np.float32)


def power_spectra(frames: np.ndarray, size: int) -> np.ndarray:
    """(frames, size // 2 + 1) squared magnitudes of the Hamming-windowed (frames, length)."""
    length, powers = frames.shape[1], np.empty((len(frames), size // 2 + 1), np.float32)
    # Double precision is both the faster path of numpy's FFT and safe from overflow.
    padded = np.zeros((min(len(frames), _FRAMES_AT_ONCE), size))
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        some = frames[start : start + _FRAMES_AT_ONCE]
        padded[: len(some), :length] = some * _hamming(length)
        spectra = np.fft.rfft(padded[: len(some)]).astype(np.complex64)
        np.square(np.abs(spectra), out=powers[start : start + _FRAMES_AT_ONCE])
    return powers


def mel_filters(rate: int, size: int, bands: int, lowest: float = 0.0) -> np.ndarray:
    """(size // 2 + 1, bands) triangles of equal area, from `lowest` hertz to half the rate."""
    import librosa.filters  # seconds to import, so models store the result

    filters = librosa.filters.mel(sr=rate, n_fft=size, n_mels=bands, fmin=lowest, htk=True)
    return np.ascontiguousarray(filters.T)


@cache
def _cosine_basis(bands: int, count: int) -> np.ndarray:
    basis = np.cos(np.outer(np.arange(bands) + 0.5, np.arange(count)) * np.pi / bands)
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def mel_cepstra(log_mels: np.ndarray, count: int) -> np.ndarray:
    """The first `count` terms of the orthonormal cosine transform of (frames, bands)."""
    return log_mels @ _cosine_basis(log_mels.shape[1], count)


def mfcc(frames: np.ndarray, filters: np.ndarray, count: int = 13) -> np.ndarray:
    """(frames, count) mel cepstra, c0 first and in natural-log units, of (frames, length).

    >>> mfcc(split_frames(np.ones(720), 400, 160), mel_filters(16000, 512, 40)).shape
    (3, 13)
    """
    powers = power_spectra(frames, 2 * (len(filters) - 1)) @ filters
    return mel_cepstra(np.log(np.maximum(powers, 1e-20)), count)


def deltas(frames: np.ndarray, reach: int = 2) -> np.ndarray:
    """Least-squares slope of each column over `reach` frames to either side; the ends repeat."""
    count = len(frames)
    padded = frames.take(np.arange(-reach, count + reach), axis=0, mode="clip")
    slopes = padded[reach + 1 :][:count] - padded[reach - 1 :][:count]
    for step in range(2, reach + 1):
        slopes += step * (padded[reach + step :][:count] - padded[reach - step :][:count])
    return slopes / (reach * (reach + 1) * (2 * reach + 1) // 3)
