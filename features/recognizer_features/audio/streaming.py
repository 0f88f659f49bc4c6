"""Frames of endless audio."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from recognizer_features.audio.resampling import LARGEST_SAMPLE, resampler
from recognizer_features.audio.spectra import split_frames
from recognizer_features.frontend import MEMORY_SECONDS, FrameStream

# Times are in frames of 10 ms.
_BLOCK = 10
_REACH = 30  # a frame's level is taken from the loudest within this: about half a word
_FLOOR_MEMORY = 200
_FLOOR_SMOOTHING = 5
_HEADROOM_DB = 20.0  # no word is assumed to be closer to the noise floor than this
_DEPTH_DB = 45.0  # this far below the peak is as good as the floor


class Resampler:
    """Resamples in steps of `seconds`, so that nothing after it can tell how input was cut."""

    def __init__(self, rate: int, new_rate: int, seconds: float) -> None:
        self._resample = resampler(rate, new_rate)
        self._step = round(seconds * rate)
        self._waiting = np.zeros(0, np.float32)

    def push(self, samples: np.ndarray) -> list[np.ndarray]:
        """The new samples of each step that (n,) `samples` complete."""
        samples = samples.clip(-LARGEST_SAMPLE, LARGEST_SAMPLE)
        samples = np.concatenate([self._waiting, samples], dtype=np.float32)
        whole = len(samples) - len(samples) % self._step
        self._waiting = samples[whole:].copy()
        return [self._resample(step, False) for step in samples[:whole].reshape(-1, self._step)]

    def finish(self) -> np.ndarray:
        return self._resample(self._waiting, True)


class _Analysis(Protocol):
    """The steps of `AudioFrontEnd`."""

    @property
    def rate(self) -> int: ...
    @property
    def window(self) -> int: ...
    @property
    def hop(self) -> int: ...
    def analyse(self, frames: np.ndarray) -> np.ndarray: ...
    def power(self, powers: np.ndarray) -> np.ndarray: ...
    def describe(self, powers: np.ndarray) -> np.ndarray: ...


class LevelTrackingStream(FrameStream):
    """With no utterance to normalise by, each block goes by the loudest sound near it.

    `trim` cuts an utterance's frames down to those that the front end keeps.
    """

    def __init__(
        self, analysis: _Analysis, rate: int, trim: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        self._analysis, self._trim = analysis, trim
        frame_seconds = analysis.hop / analysis.rate
        self._resampler = Resampler(rate, analysis.rate, _BLOCK * frame_seconds)
        self._memory = round(MEMORY_SECONDS / frame_seconds)
        self._samples = np.zeros(0, np.float32)  # too few for a frame
        powers = analysis.analyse(np.ones((1, analysis.window), np.float32))
        self._no_frames = analysis.describe(powers)[:0]
        # Both from frame `_first` on. There is a level for each frame that was given out.
        self._powers, self._levels, self._first = powers[:0], np.zeros(0), 0

    def push(self, chunk: np.ndarray) -> np.ndarray:
        forgotten = max(len(self._levels) - self._memory, 0)
        self._powers, self._levels = self._powers[forgotten:], self._levels[forgotten:]
        self._first += forgotten
        self._analyse(self._resampler.push(chunk))
        return self._blocks(ahead=_BLOCK + _REACH)

    def finish(self) -> np.ndarray:
        self._analyse([self._resampler.finish()])
        return self._blocks(ahead=1)

    def levels(self, start: int, stop: int) -> np.ndarray:
        return self._levels[start - self._first : stop - self._first]

    def isolate(self, frames: np.ndarray, start: int) -> np.ndarray:
        powers = self._powers[start - self._first :][: len(frames)]
        return self._trim(self._analysis.describe(powers))

    def _analyse(self, steps: list[np.ndarray]) -> None:
        analysis, powers = self._analysis, []
        for step in steps:
            samples = np.concatenate([self._samples, step])
            powers.append(analysis.analyse(split_frames(samples, analysis.window, analysis.hop)))
            self._samples = samples[len(powers[-1]) * analysis.hop :]
        if powers:
            self._powers = np.concatenate([self._powers, *powers])

    def _blocks(self, ahead: int) -> np.ndarray:
        """The frames of every block whose start is at least `ahead` frames old."""
        starts = range(len(self._levels), len(self._powers) - ahead + 1, _BLOCK)
        if not starts:
            return self._no_frames
        frames, levels = zip(*map(self._block, starts), strict=True)
        self._levels = np.concatenate([self._levels, *levels])
        return np.concatenate(frames)

    def _block(self, start: int) -> tuple[np.ndarray, np.ndarray]:
        stop, block = min(start + _BLOCK, len(self._powers)), slice(_REACH, -_REACH)
        powers = self._powers.take(np.arange(start - _REACH, stop + _REACH), axis=0, mode="clip")
        power = self._analysis.power(powers).astype(np.float64) + 1e-30
        recent = self._analysis.power(self._powers[max(start - _FLOOR_MEMORY, 0) : stop + _REACH])
        floor = np.convolve(recent, np.ones(_FLOOR_SMOOTHING), "valid").min() / _FLOOR_SMOOTHING
        least_peak = floor * 10 ** (_HEADROOM_DB / 10)
        if power.max() < least_peak:
            # Levels are relative to the loudest frame, so mere noise needs one to stand for a word.
            powers[0] = powers.mean(axis=0) * (least_peak / power.mean())
        quiet = max(floor, power.max() * 10 ** (-_DEPTH_DB / 10))
        return self._analysis.describe(powers)[block], 10 * np.log10(power[block] / quiet)
