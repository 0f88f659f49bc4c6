"""Three more columns for the network's frames, which say how the pitch moves.

They take a fixed share of all but the silence column. So a frame keeps its length, and a linear
map gives back the network's own frame, or the mean of any number of them.
"""

import numpy as np

from recognizer_features.audio.spectra import split_frames
from recognizer_features.pretrained import pitch
from recognizer_features.pretrained.network import DIMS, SpeechNetwork, normalised
from recognizer_features.pretrained.streaming import NetworkStream

COLUMNS = 3
# Chosen by scripts/accuracy.py tones. Stored models depend on them.
SHARE = 0.25  # of a frame's squared length
SLOPE, HEIGHT = 0.15, 1.0  # semitones a frame, and above the mean, that turn the code by 45 degrees

_PAST, _AHEAD = 20, 6  # frames in the mean. With the tracker's reach, less than the network awaits
_NEAR = np.array([1, 2, 3, 3, 2, 1]) / 12  # weights of the moves around a frame, in its slope
_LEAP, _OCTAVE = (2.0, 3.0), (9.0, 11.0)  # semitones over which trust in a difference fades
_FAINT = (0.03, 0.15)  # of the loudest voice nearby: hum, echo, or somebody else
_DOUBT = 0.1  # draws what few frames show toward level
_CONTEXT = _PAST + _AHEAD + 2 * pitch.REACH
_SAMPLES_AT_ONCE = 256 * pitch.HOP


def with_tones(frames: np.ndarray, contour: np.ndarray) -> np.ndarray:
    """(frames, DIMS + COLUMNS) from the network's (frames, DIMS) and their (frames, 2) contour.

    The code is a direction, so it saturates: a wide rise is much like a narrow one.
    """
    code = normalised(np.column_stack([np.ones(len(contour)), contour / (SLOPE, HEIGHT)]))
    silence, sounds = frames[:, :1], frames[:, 1:]
    code *= np.linalg.norm(sounds, axis=1, keepdims=True)
    return np.hstack([silence, (1 - SHARE) ** 0.5 * sounds, SHARE**0.5 * code], dtype=np.float32)


def without_tones(frames: np.ndarray) -> np.ndarray:
    """(..., DIMS) what frames, or means of frames, would be with no tone columns."""
    if frames.shape[-1] != DIMS + COLUMNS:
        return frames
    return np.concatenate([frames[..., :1], frames[..., 1:DIMS] / (1 - SHARE) ** 0.5], axis=-1)


def contour_of(correlated: np.ndarray, amplitudes: np.ndarray) -> np.ndarray:
    """(frames - _CONTEXT, 2) semitones: the slope, and the height above the voice's recent mean.

    Both are made of differences, so a speaker's own pitch drops out. Unvoiced frames are level.
    """
    semitones, voicing = pitch.track(correlated)
    loudness = voicing * amplitudes[pitch.REACH : -pitch.REACH]
    semitones, voicing, loudness = (
        split_frames(each, _PAST + 1 + _AHEAD, 1) for each in (semitones, voicing, loudness)
    )
    loudness = loudness / (loudness.max(axis=1, keepdims=True) + 1e-30)
    trust = voicing * np.interp(loudness, _FAINT, (0, 1))

    near = slice(_PAST - len(_NEAR) // 2, _PAST + len(_NEAR) // 2 + 1)
    pairs = trust[:, near][:, 1:] * trust[:, near][:, :-1]
    slopes = _mean(np.diff(semitones[:, near]), _NEAR * pairs, _LEAP)
    heights = _mean(semitones[:, _PAST, None] - semitones, trust, _OCTAVE)
    return np.column_stack([slopes, trust[:, _PAST] * heights])


def _mean(differences: np.ndarray, weights: np.ndarray, limit: tuple[float, float]) -> np.ndarray:
    """Of each row, without the differences that are too large to be anything but errors."""
    weights = weights * np.interp(np.abs(differences), limit, (1, 0))
    return np.vecdot(differences, weights) / (weights.sum(axis=1) + _DOUBT)


class ToneStream(NetworkStream):
    """The network's frames, `with_tones`."""

    def __init__(self, network: SpeechNetwork, filters: np.ndarray, rate: int) -> None:
        super().__init__(network, filters, rate)
        # Enough silence for the first frame's past, and to centre its window.
        before = (_PAST + pitch.REACH) * pitch.HOP + (pitch.WINDOW - pitch.HOP) // 2
        self._unheard = np.zeros(before, np.float32)
        self._heard = pitch.correlations(np.zeros(0))
        self._contour = np.zeros((0, 2))  # of the frames that the network still owes

    def _frames(self, samples: np.ndarray) -> np.ndarray:
        frames = super()._frames(samples)
        parts = range(0, len(samples), _SAMPLES_AT_ONCE)
        fresh = (self._follow(samples[at : at + _SAMPLES_AT_ONCE]) for at in parts)
        contour, self._contour = np.split(np.vstack([self._contour, *fresh]), [len(frames)])
        return with_tones(frames, contour)

    def _follow(self, samples: np.ndarray) -> np.ndarray:
        samples = np.concatenate([self._unheard, samples])
        fresh = pitch.correlations(samples)
        self._unheard = samples[len(fresh[0]) * pitch.HOP :]
        correlated, amplitudes = map(np.concatenate, zip(self._heard, fresh, strict=True))
        self._heard = correlated[-_CONTEXT:], amplitudes[-_CONTEXT:]
        if len(correlated) <= _CONTEXT:
            return np.zeros((0, 2))
        return contour_of(correlated, amplitudes)
