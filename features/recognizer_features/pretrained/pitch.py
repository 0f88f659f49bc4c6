"""A pitch tracker with a short, finite memory, so that it can follow a stream."""

from functools import cache

import numpy as np

from recognizer_features.audio.spectra import split_frames
from recognizer_features.pretrained.bands import RATE

WINDOW, HOP = 768, 320  # samples
REACH = 3  # frames to either side that have a say in a frame's pitch

_FFT_SIZE, _BINS = 1024, 96  # up to 1.5 kHz, where harmonics stand out from noise
_SPACING = 0.5  # semitones between candidates
_SEMITONES = np.arange(0, 41, _SPACING)  # above `_LOWEST`, to 600 Hz
_LOWEST = 58.0
_OCTAVE_COST = 0.2  # every multiple of a period is a period too
_MOST_MOVE, _MOVE_COST = 6, 0.02  # candidates from one frame to the next, and the cost of each
_UNVOICED, _VOICED = 0.25, 0.55  # correlations
_TINY = 1e-30


@cache
def _transform() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The window, the weights of the bins, and (bins, candidates) to correlations from those."""
    window, hertz = np.hanning(WINDOW), np.fft.rfftfreq(_FFT_SIZE, 1 / RATE)[:_BINS]
    weights = np.interp(hertz, (30, 90, 600, hertz[-1]), (0, 1, 1, 0))
    cosines = np.cos(2 * np.pi * hertz[:, None] / (_LOWEST * 2 ** (_SEMITONES / 12)))
    # Boersma's correction for the window's own taper, limited where it would only raise noise.
    lobe = np.abs(np.fft.rfft(window, _FFT_SIZE))[:_BINS] * np.where(hertz > 0, 2, 1)
    return window, weights, cosines / np.maximum(lobe @ cosines / lobe.sum(), 0.5)


def correlations(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of every whole window: (frames, candidates) autocorrelations, and (frames,) amplitudes.

    They come from magnitudes and not powers, so that no formant lets one harmonic decide.
    """
    window, weights, cosines = _transform()
    frames = split_frames(samples.astype(np.float64), WINDOW, HOP)
    frames = (frames - frames.mean(axis=1, keepdims=True)) * window
    spectra = np.abs(np.fft.rfft(frames, _FFT_SIZE)[:, :_BINS]) * weights
    amplitudes = spectra.sum(axis=1)
    return spectra @ cosines / (amplitudes[:, None] + _TINY), amplitudes


def track(correlated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Semitones above 1 Hz, and voicing from 0 to 1, of all but `REACH` frames at each end.

    Each frame takes the candidate on the best path through its neighbours, which mends the
    octave errors of single frames.
    """
    gains = correlated.clip(0) * (1 + _OCTAVE_COST * _SEMITONES / 12)
    past = future = gains
    for step in range(1, REACH + 1):
        past, future = gains[step:] + _moved(past[:-1]), gains[:-step] + _moved(future[1:])
    totals = past[:-REACH] + future[REACH:] - gains[REACH:-REACH]
    best = totals[:, 1:-1].argmax(axis=1) + 1
    rows = np.arange(len(best)) + REACH
    below, peak, above = (correlated[rows, best + side] for side in (-1, 0, 1))
    vertex = (above - below) / np.maximum(2 * (2 * peak - below - above), 1e-6)
    semitones = 12 * np.log2(_LOWEST) + _SPACING * (best + vertex.clip(-1, 1))
    return semitones, np.interp(peak, (_UNVOICED, _VOICED), (0, 1))


def _moved(scores: np.ndarray) -> np.ndarray:
    """(frames, candidates) the best of `scores` within reach of each, less the cost of the move."""
    best = scores.copy()
    for move in range(1, _MOST_MOVE + 1):
        paid = scores - _MOVE_COST * move
        np.maximum(best[:, move:], paid[:, :-move], out=best[:, move:])
        np.maximum(best[:, :-move], paid[:, move:], out=best[:, :-move])
    return best
