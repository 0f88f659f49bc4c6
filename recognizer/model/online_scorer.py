"""From endless audio to the scores of its frames, in blocks that do not depend on the chunks."""

from collections.abc import Iterator

import numpy as np
import soxr

from recognizer.core.sequences import Sequences
from recognizer.emissions.hybrid import Hybrid
from recognizer.model import Model
from recognizer_features.audio import AudioFrontEnd
from recognizer_features.audio.spectra import split_frames

# Times are in frames of 10 ms.
_BLOCK = 10
_REACH = 30  # a frame's level is taken from the loudest within this: about half a word
_FLOOR_MEMORY = 200
_FLOOR_SMOOTHING = 5
_HEADROOM_DB = 20.0  # no word is assumed to be closer to the noise floor than this

# A pause may also score as the frame's best density, less a cost that grows with the level above
# the noise floor. That serves models with no silence states, and noise that theirs never heard.
_PAUSE_DECIBELS, _PAUSE_COSTS = (3.0, 12.0), (1.0, 18.0)
_DEPTH_DB = 45.0  # this far below the peak is as good as the floor
_LARGEST_SAMPLE = 1e12  # its power still fits in float32


class Listener:
    """Resamples, analyses and scores audio of `rate` hertz, and keeps `memory` frames of it."""

    def __init__(self, model: Model, rate: int, memory: int) -> None:
        frontend = model.encoder.frontend
        assert isinstance(frontend, AudioFrontEnd)
        frontend.check_rate(rate)
        self.frontend, self._encoder, self._memory = frontend, model.encoder, memory
        hmms = model.classifier.hmms
        # A network that only ever heard lone words is misled by their neighbours.
        bank = hmms.emissions
        self._emissions = bank.mixtures if isinstance(bank, Hybrid) else bank
        self._densities = np.arange(len(bank))
        self._silent = hmms.graphs.is_silence(self._densities)

        self._resampler = soxr.ResampleStream(rate, frontend.rate, 1)
        self._step = round(_BLOCK * frontend.hop * rate / frontend.rate)
        self._waiting = np.zeros(0, np.float32)  # less than a step, at the input's rate
        self._samples = np.zeros(0, np.float32)  # at the model's rate, from frame `_first` on
        self._powers = np.zeros((0, frontend.filters.shape[1]), frontend.filters.dtype)
        self._first = self._scored = 0

    def hear(self, samples: np.ndarray, last: bool = False) -> Iterator[np.ndarray]:
        """Scores (frames, densities + 1) of each block that is ready; a pause's come last."""
        samples = np.concatenate([self._waiting, samples.clip(-_LARGEST_SAMPLE, _LARGEST_SAMPLE)])
        whole = len(samples) - len(samples) % self._step
        self._waiting = samples[whole:].copy()
        for start in range(0, whole, self._step):
            self._analyse(self._resampler.resample_chunk(samples[start : start + self._step]))
            while self._scored + _BLOCK + _REACH <= self._analysed:
                yield self._score_block()
        if last:
            self._analyse(self._resampler.resample_chunk(self._waiting, last=True))
            while self._scored < self._analysed:
                yield self._score_block()

    def excerpt(self, start: int, stop: int) -> np.ndarray:
        """The samples of frames `start` to `stop`, as far back as they are remembered."""
        hop, window = self.frontend.hop, self.frontend.window
        start, stop = max(start - self._first, 0), stop - self._first
        return self._samples[start * hop : (stop - 1) * hop + window]

    def seconds(self, frame: int) -> float:
        """The time halfway between the middles of `frame` and the one before."""
        hop, window = self.frontend.hop, self.frontend.window
        return (frame * hop + (window - hop) / 2) / self.frontend.rate

    @property
    def _analysed(self) -> int:
        return self._first + len(self._powers)

    def _analyse(self, samples: np.ndarray) -> None:
        hop, window = self.frontend.hop, self.frontend.window
        forgotten = max(self._scored - self._memory - self._first, 0)
        self._first += forgotten
        self._samples = np.concatenate([self._samples[forgotten * hop :], samples])
        powers = self._powers[forgotten:]
        frames = split_frames(self._samples[len(powers) * hop :], window, hop)
        self._powers = np.concatenate([powers, self.frontend.analyse(frames)])

    def _score_block(self) -> np.ndarray:
        start = self._scored - self._first
        count = min(_BLOCK, len(self._powers) - start)
        self._scored += count
        around = np.arange(start - _REACH, start + count + _REACH)
        powers, block = self._powers.take(around, axis=0, mode="clip"), slice(_REACH, -_REACH)
        power = self.frontend.power(powers).astype(np.float64) + 1e-30
        floor = self._noise_floor(start - _FLOOR_MEMORY, start + count + _REACH)
        least_peak = floor * 10 ** (_HEADROOM_DB / 10)
        if power.max() < least_peak:
            # Levels are relative to the loudest frame, so mere noise needs one to stand for a word.
            powers[0] = powers.mean(axis=0) * (least_peak / power.mean())
        frames = self._encoder.finish(self.frontend.describe(powers)[block])
        values = self._emissions.score(Sequences.pack([frames]), self._densities).values

        quiet = max(floor, power.max() * 10 ** (-_DEPTH_DB / 10))
        decibels = 10 * np.log10(power[block] / quiet)
        pause = values.max(axis=0) - np.interp(decibels, _PAUSE_DECIBELS, _PAUSE_COSTS)
        if self._silent.any():
            pause = np.maximum(pause, values[self._silent].max(axis=0))
        return np.column_stack([values.T, pause])

    def _noise_floor(self, start: int, stop: int) -> float:
        power = self.frontend.power(self._powers[max(start, 0) : stop])
        return (
            float(np.convolve(power, np.ones(_FLOOR_SMOOTHING), "valid").min()) / _FLOOR_SMOOTHING
        )
