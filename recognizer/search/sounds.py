"""Finding taught sounds in endless audio: each burst, and each held sound, is a hypothesis."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from recognizer.results import Detection, Onset
from recognizer.search.calibrator import EVEN_FALSE_ALARMS, probability
from recognizer_features.base.stored import stored
from recognizer_features.pretrained.events import STEP_SECONDS, WAIT, Event, EventFrontEnd, Heard
from recognizer_features.samples import Audio

LONGEST_SOUND = 30  # seconds; a machine that is taken for a hum must not hold a key for ever
_CLIP_PRIOR = math.log(100)  # against talk, when the caller says that it is one sound
_STEEPNESS = 4.0  # log odds for a unit of score above the bar
_HOPELESS = -8.0  # log odds that no setting accepts
_HIGHEST_SCORE = 0.7  # as a word's
# In steps.
_SAME_BURST = 6  # one that follows so soon is more of the same rattle or sneeze
_LONGEST_GAP = 2  # within a sound that lasts
# A sound goes on while its spectrum keeps this cosine with the last few, and this much amplitude.
_ALIKE, _FAINTEST, _DRIFT = 0.6, 0.3, 0.3


@stored("sounds")
@dataclass(frozen=True, eq=False)
class Sounds:
    """A linear detector for each class that is a sound and not a word.

    Talk and noise pass its entry of `levels` once an hour, and each `spreads` more make that e
    times rarer. A score below its entry of `bars` is another sound, however rare. So is
    whatever is nearer to an example that is `refused` than to any of the class.
    """

    frontend: EventFrontEnd
    labels: tuple[str, ...]
    lasting: np.ndarray  # (sounds,) whether it is held, and not a burst
    centre: np.ndarray  # (features,)
    axes: np.ndarray  # (features, dims) which whiten the events of talk
    weights: np.ndarray  # (dims, sounds)
    biases: np.ndarray  # (sounds,)
    levels: np.ndarray  # (sounds,)
    spreads: np.ndarray  # (sounds,)
    bars: np.ndarray  # (sounds,)
    # What they were learned from, so that they can learn more.
    examples: np.ndarray  # (events, dims)
    held: np.ndarray  # (events,)
    targets: np.ndarray  # (events,) -1 for words and things to reject
    refused: np.ndarray  # (events,) whether it is one of those, and comes near a sound

    def judge(self, event: Event, prior: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """(sounds,) log odds, and (sounds,) scores. `prior` is added to the odds against talk."""
        point = (event.features - self.centre) @ self.axes
        scores = point @ self.weights + self.biases
        talk = (scores - self.levels) / self.spreads + math.log(EVEN_FALSE_ALARMS) + prior
        odds = -np.logaddexp(-talk, _STEEPNESS * (self.bars - scores))
        odds[self.lasting != event.held] = -np.inf
        if odds.max() > _HOPELESS and (refused := self.refused & (self.held == event.held)).any():
            distances = np.linalg.norm(self.examples - point, axis=1)
            nearer = self.targets[distances < distances[refused].min()]
            odds[~np.isin(np.arange(len(odds)), nearer)] = -np.inf
        return odds, scores

    def confidences(self, clip: Audio) -> np.ndarray:
        """(sounds,) for a clip that is meant to be one of them."""
        judged = [self.judge(event, _CLIP_PRIOR)[0] for event in self.frontend.loudest(clip)]
        odds = np.max([np.full(len(self.labels), -50.0), *judged], axis=0)
        return np.exp(odds - np.logaddexp.reduce([0.0, *odds]))


@dataclass
class _Lasting:
    onset: Onset
    shape: np.ndarray  # (bands,) its recent spectrum, of unit length
    amplitude: float  # at the onset
    last: int  # the step at which it was last heard


class SoundSpotter:
    """Gives each sound once, if talk would give as much only `false_alarms` times an hour.

    One that lasts is also given as an `Onset`. With each comes the time at which it is known.
    """

    def __init__(self, sounds: Sounds, false_alarms: float) -> None:
        self._sounds, self._least = sounds, math.log(EVEN_FALSE_ALARMS / false_alarms)
        self._lasting: _Lasting | None = None
        self._last_burst, self._free_from, self._steps = -math.inf, 0, 0

    def push(self, heard: Heard) -> Iterator[tuple[Detection, float]]:
        events = heard.events[::-1]
        for step, spectrum in enumerate(heard.spectra, heard.first):
            self._steps = step + 1
            if self._lasting and not self._goes_on(self._lasting, spectrum, step):
                yield from self.finish()
            while events and events[-1].step == step:
                event = events.pop()
                if not self._lasting and (found := self._consider(event, spectrum)):
                    yield found, _seconds(self._steps)

    def finish(self) -> Iterator[tuple[Detection, float]]:
        """The end of the sound that still lasts."""
        lasting, self._lasting = self._lasting, None
        if lasting:
            self._free_from = lasting.last + 1
            ended = replace(lasting.onset, end=_seconds(self._free_from))
            yield Detection(**vars(ended)), _seconds(self._steps)

    def _consider(self, event: Event, spectrum: np.ndarray) -> Detection | None:
        odds, scores = self._sounds.judge(event)
        if odds[best := int(odds.argmax())] < self._least:
            return None
        label, start = self._sounds.labels[best], _seconds(max(event.start, self._free_from))
        score = round(_HIGHEST_SCORE * probability(scores[best] / 2), 3)
        if event.held:
            onset = Onset(label, start, _seconds(event.step + 1), probability(odds[best]), score)
            amplitude = float(np.linalg.norm(spectrum))
            self._lasting = _Lasting(onset, spectrum / amplitude, amplitude, event.step)
            return onset
        previous, self._last_burst, stop = self._last_burst, event.step, event.step + 1 - WAIT
        if event.step - previous <= _SAME_BURST or stop <= self._free_from:
            return None
        return Detection(label, start, _seconds(stop), probability(odds[best]), score)

    @staticmethod
    def _goes_on(lasting: _Lasting, spectrum: np.ndarray, step: int) -> bool:
        amplitude, along = np.linalg.norm(spectrum), spectrum @ lasting.shape
        if along > max(_ALIKE * amplitude, _FAINTEST * lasting.amplitude):
            shape = (1 - _DRIFT) * lasting.shape + _DRIFT * spectrum / amplitude
            lasting.shape, lasting.last = shape / np.linalg.norm(shape), step
        in_time = _seconds(step + 1) - lasting.onset.start < LONGEST_SOUND
        return in_time and step - lasting.last <= _LONGEST_GAP


def _seconds(steps: int) -> float:
    return round(steps * STEP_SECONDS, 2)
