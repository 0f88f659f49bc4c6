"""Sounds other than words in endless audio: bursts, and sounds that are held.

The network's last layers take all of those for silence, so they are described by its first ones.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizer_features.base.stored import stored
from recognizer_features.pretrained import bands
from recognizer_features.pretrained.frontend import PretrainedFrontEnd, check_rate
from recognizer_features.pretrained.network import SpeechNetwork, normalised
from recognizer_features.pretrained.streaming import NetworkStream
from recognizer_features.samples import Audio

STEP_SECONDS = bands.STEP / bands.RATE
_LAYERS = (1, 4)  # the blocks whose outputs are read
_CORNER = 0.05  # levels undo the pre-emphasis where its gain is above this, from 570 Hz on
_TINY = 1e-20
# In steps.
WAIT = 2  # after the peak of a burst
HELD = 7  # that a sound must last before it is judged as one that is held
_RISE, _SHAPE, _MEMORY = 4, 8, 50
# In decibels.
_ABOVE_FLOOR, _BELOW_LOUDEST, _STEADY, _DEPTH = 12.0, 20.0, 9.0, 30.0
_MEANT = 10.0  # below the loudest of a clip
_PAUSE, _HISS = 0.4, 1e-3  # seconds around a clip, and the noise in them beside its peak


class Event(NamedTuple):
    """A burst or a held sound that began at step `start`, and can be judged at `step`."""

    step: int
    start: int
    held: bool
    level: float  # decibels
    features: np.ndarray


class Heard(NamedTuple):
    """The steps from number `first` on."""

    first: int
    spectra: np.ndarray  # (steps, BANDS) amplitudes
    events: list[Event]


@stored("event-front-end")
@dataclass(frozen=True, eq=False)
class EventFrontEnd:
    """The first blocks of a speech network. A model holds its own copy."""

    network: SpeechNetwork
    filters: np.ndarray  # (FFT bins, bands)
    edition: int

    @classmethod
    def of(cls, speech: PretrainedFrontEnd) -> Self:
        whole = speech.network
        head = {"head": whole.head[:, :0], "head_bias": whole.head_bias[:0]}
        network = replace(whole, blocks=whole.blocks[: _LAYERS[-1] + 1], **head)
        return cls(network, speech.filters, speech.edition)

    def stream(self, rate: int) -> "EventStream":
        check_rate(rate)
        return EventStream(_StepStream(self.network, self.filters, rate))

    def events(self, clip: Audio) -> list[Event]:
        """All those of a clip that lies between pauses."""
        samples, pause = clip.samples - clip.samples.mean(), round(_PAUSE * clip.rate)
        hiss = np.random.default_rng(0).normal(size=len(samples) + 2 * pause)
        padded = np.pad(samples, pause) + _HISS * np.abs(samples).max() * hiss
        return self.stream(clip.rate).finish(padded).events

    def loudest(self, clip: Audio) -> list[Event]:
        """The events that a clip is of, without the breaths and rustles around them."""
        events = self.events(clip)
        top = max((event.level for event in events), default=0.0)
        return [event for event in events if event.level > top - _MEANT]


class _StepStream(NetworkStream):
    """A row for each step: the levels of its spectra, their mean, and the hidden layers."""

    def __init__(self, network: SpeechNetwork, filters: np.ndarray, rate: int) -> None:
        super().__init__(network, filters, rate)
        self._dims = bands.SPECTRA_A_STEP + bands.BANDS + len(_LAYERS) * len(network.stem_bias)
        self._early = 0
        emphasis = 2 - 2 * np.cos(np.linspace(0, np.pi, len(filters)))
        self._weights = (1 / (emphasis @ filters / filters.sum(axis=0) + _CORNER)).astype("f4")

    def _steps(self, samples: np.ndarray) -> np.ndarray:
        powers = self._spectra(samples)
        outputs = [*self._outputs(powers)]
        fresh = powers[bands.PAST_SPECTRA :].reshape(-1, bands.SPECTRA_A_STEP, bands.BANDS)
        fresh = fresh * self._weights
        levels = 10 * np.log10(fresh.sum(axis=2) + _TINY)
        hidden = (normalised(outputs[layer]) for layer in _LAYERS)
        return np.hstack([levels, np.sqrt(fresh.mean(axis=1)), *hidden])


class EventStream:
    """However the samples are cut, the events are the same."""

    def __init__(self, steps: NetworkStream) -> None:
        self._steps, self._count = steps, 0
        self._past: np.ndarray | None = None

    def push(self, samples: np.ndarray) -> Heard:
        return self._heard(self._steps.push(samples))

    def finish(self, samples: np.ndarray | None = None) -> Heard:
        return self._heard(self._steps.finish(samples))

    def _heard(self, fresh: np.ndarray) -> Heard:
        first, self._count = self._count, self._count + len(fresh)
        spectra = _parts(fresh)[1]
        if not len(fresh):
            return Heard(first, spectra, [])
        if self._past is None:  # a noise that is there from the start is no event
            self._past = fresh[:1].repeat(_MEMORY - 1, axis=0)
            self._past[:, : bands.SPECTRA_A_STEP] = _parts(fresh)[0][0].max()
        rows = np.concatenate([self._past, fresh])
        self._past = rows[1 - _MEMORY :]
        return Heard(first, spectra, _events(rows, first))


def _parts(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    levels, spectra = bands.SPECTRA_A_STEP, bands.SPECTRA_A_STEP + bands.BANDS
    return rows[:, :levels], rows[:, levels:spectra], rows[:, spectra:]


def _events(rows: np.ndarray, first: int) -> list[Event]:
    """Those of the steps from number `first` on, which follow `_MEMORY - 1` earlier `rows`."""
    peaks = sliding_window_view(_parts(rows)[0].max(axis=1), _MEMORY)
    faintest = peaks.max(axis=1) - _BELOW_LOUDEST
    before, top, after = peaks[:, ~WAIT - _RISE : ~WAIT], peaks[:, ~WAIT], peaks[:, -WAIT:]
    bursts = (top > before.max(axis=1)) & (top >= after.max(axis=1))
    bursts &= top > np.maximum(before.min(axis=1) + _ABOVE_FLOOR, faintest)
    low, high = peaks[:, -HELD:].min(axis=1), peaks[:, -HELD:].max(axis=1)
    held = (high - low < _STEADY) & (low > np.maximum(peaks.min(axis=1) + _ABOVE_FLOOR, faintest))
    events = []
    for at in np.flatnonzero(bursts | held).tolist():
        step, window = first + at, rows[at : at + _MEMORY]
        if bursts[at]:
            rise = _lead_in(before[at], top[at])
            features = _features(window, 2 * WAIT + 1, top[at])
            events.append(Event(step, max(step - WAIT - rise, 0), False, float(top[at]), features))
        if held[at]:
            start = step + 1 - HELD - _lead_in(peaks[at, :-HELD], low[at])
            features = _features(window, HELD, high[at])
            events.append(Event(step, max(start, 0), True, float(high[at]), features))
    return events


def _lead_in(levels: np.ndarray, level: float) -> int:
    """How many of the last `levels` are nearly at `level`."""
    return int((levels[::-1] > level - _STEADY).cumprod().sum())


def _features(window: np.ndarray, pooled: int, level: float) -> np.ndarray:
    """The last `pooled` steps' hidden layers and spectrum, and how the level came and went."""
    levels, spectra, hidden = _parts(window)
    shape = (levels[-_SHAPE:].ravel() - level).clip(-_DEPTH) / _DEPTH
    spectrum = np.square(spectra[-pooled:]).sum(axis=0)
    spectrum = np.log10(spectrum / (spectrum.max() + _TINY) + 1e-4) / 4
    return np.concatenate([hidden[-pooled:].mean(axis=0), spectrum, shape])
