"""Voice commands in endless frames: words after a wake word, and the sentences of a grammar."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from recognizer.decoding.classifier import Classifier
from recognizer.search.context import Decision
from recognizer.search.grammar import Grammar
from recognizer.search.sentences import SentenceFinder
from recognizer.search.spotting import Spotter
from recognizer.search.verification import Verification
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP

# In seconds.
AWAKE = 5.0  # after the wake word, in which a command must begin
_NEXT_WORD = 1.5  # for a sentence to go on, even if that time is over
_SETTLED = 0.3  # of silence, after which the spotter has found any word that came before

_FRAME_RATE = PretrainedFrontEnd.frame_rate
_SLOWEST = 2  # times a word's usual length
_SPEECH = 0.5  # a frame that is less silent than this


class Command(NamedTuple):
    words: list[Decision]
    wakes: bool = False  # it is a wake word


class CommandSpotter:
    """Gives the classes `wake`, and each sentence of `grammar` that begins soon after one.

    With no `wake`, it gives every sentence. It goes step by step, so chunks change nothing.
    """

    def __init__(
        self,
        verification: Verification,
        classifier: Classifier,
        false_alarms: float,
        grammar: Grammar,
        wake: Collection[int],
    ) -> None:
        self._verification, self._grammar, self._wake = verification, grammar, wake
        self._longest = _SLOWEST * FRAMES_A_STEP * int(verification.keywords.lengths.max())
        self._spotter = Spotter(verification, classifier, false_alarms, self._prior)
        self._sentences = SentenceFinder[Decision](grammar, _FRAME_RATE)
        # Times are in frames.
        self._now = 0
        self._onset, self._last_speech = 0, -math.inf  # of the latest stretch of speech
        self._awake_until = -math.inf if wake else math.inf
        self._held_open = 0.0  # by a sentence that has begun

    @property
    def idle_steps(self) -> int:
        """As the `Spotter`'s, but none while a sentence may be ended by a pause."""
        return 0 if self._sentences.pending else self._spotter.idle_steps

    def push(self, frames: np.ndarray) -> list[Command]:
        found = []
        for frame in frames[:, None]:
            settled = self._now - self._last_speech > _SETTLED * _FRAME_RATE
            if frame[0, SILENCE] < _SPEECH:
                self._onset, settled = self._now if settled else self._onset, False
                self._last_speech = self._now
            self._now += 1
            found += self._take(self._spotter.push(frame))
            # A word that is not found yet lies in the speech that is going on.
            earliest = self._now if settled else max(self._onset, self._now - self._longest)
            earliest = int(min(earliest, self._spotter.held_from))
            found += self._release(earliest if self._is_awake(earliest) else math.inf)
        return found

    def finish(self) -> list[Command]:
        return self._take(self._spotter.finish()) + self._release(math.inf)

    def wake_at(self, seconds: float) -> None:
        """Take commands after a wake word, or a sound, that ended then."""
        self._sentences = SentenceFinder(self._grammar, _FRAME_RATE)
        self._awake_until = round(seconds * _FRAME_RATE) + AWAKE * _FRAME_RATE

    def _is_awake(self, frame: int) -> bool:
        return frame < max(self._awake_until, self._held_open)

    def _prior(self, word: int, start: int) -> float:
        command = self._wake and self._verification.targets[word] not in self._wake
        return self._verification.calibrator.awaited_prior * bool(command and self._is_awake(start))

    def _take(self, words: list[Decision]) -> list[Command]:
        found = []
        for word in words:
            target = int(self._verification.targets[word.hypothesis.word])
            start, stop = word.hypothesis.start, word.hypothesis.stop
            found += self._release(start)
            if wakes := target in self._wake:
                found.append(Command([word], wakes=True))
                self.wake_at(stop / _FRAME_RATE)
            expected = bool(self._sentences.expected(start)[target] > -np.inf)
            # A grammar may leave the wake word out, or begin with it.
            if (expected and not self._grammar.is_loop) if wakes else self._is_awake(start):
                self._held_open = stop + _NEXT_WORD * _FRAME_RATE * expected
                self._sentences.add(word, target, start, stop)
                found += self._release(stop)
        return found

    def _release(self, now: float) -> list[Command]:
        if not (words := self._sentences.release(now)):
            return []
        self._held_open = 0
        return [Command(words)]
