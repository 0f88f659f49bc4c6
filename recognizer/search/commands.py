"""Voice commands in endless frames: words after a wake word, and the sentences of a grammar."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from recognizer.search.grammar import Grammar
from recognizer.search.sentences import SentenceFinder
from recognizer.search.spotting import Spotted, Spotter
from recognizer.search.verification import Verification
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP

# In seconds.
AWAKE = 5.0  # after the wake word, in which a command must begin
_NEXT_WORD = 1.5  # for a sentence to go on, even if that time is over
_LEAD_IN = 0.3  # of other speech before a command that still comes straight after
_SETTLED = 0.3  # of silence, after which the spotter has given any word that came before
_REPLAY = 0.5  # covers the time that the spotter takes to give the wake word

# What comes straight after a wake word is seldom other talk, and short words need the slack.
# `scripts/benchmark_listening.py --only commands` shows what it gains and costs.
LENIENCE = 200.0  # times the false alarms an hour
_MOST_FALSE_ALARMS = 1000.0
_SLOWEST = 2  # times a word's usual length
_SPEECH = 0.5  # a frame that is less silent than this


class Command(NamedTuple):
    words: list[Spotted]
    wakes: bool = False  # it is the wake word
    awaited: bool = False  # it followed the wake word


class CommandSpotter:
    """Gives the class `wake`, and each sentence of `grammar` that begins soon after it.

    With no `wake`, it gives every sentence. It goes step by step, so chunks change nothing.
    """

    def __init__(
        self,
        verification: Verification,
        false_alarms: float,
        grammar: Grammar,
        wake: int | None,
        frame_rate: float,
    ) -> None:
        self._verification, self._grammar, self._wake = verification, grammar, wake
        self._frame_rate = frame_rate
        self._strict = verification.thresholds(false_alarms)
        self._lenient = verification.thresholds(min(LENIENCE * false_alarms, _MOST_FALSE_ALARMS))
        self._longest = _SLOWEST * FRAMES_A_STEP * int(verification.keywords.lengths.max())
        self._spotter = Spotter(verification, self._strict)
        self._sentences = SentenceFinder[Spotted](grammar, frame_rate)
        self._odd = np.zeros((0, verification.keywords.means.shape[1]), np.float32)
        self._recent = deque[np.ndarray](maxlen=round(_REPLAY * frame_rate))
        # Times are in frames.
        self._now = 0
        self._onset, self._last_speech = 0, -math.inf  # of the latest stretch of speech
        # While awake, a second spotter hears what follows the wake word, which ended at `_woke`.
        self._awake: Spotter | None = None
        self._woke = 0
        self._held_open = 0.0  # by a sentence that has begun
        self._other_speech: list[int] = []  # the frames of it since the last word

    def push(self, frames: np.ndarray) -> list[Command]:
        frames = np.concatenate([self._odd, frames])
        whole = len(frames) - len(frames) % FRAMES_A_STEP
        self._odd = frames[whole:]
        steps = (frames[at : at + FRAMES_A_STEP] for at in range(0, whole, FRAMES_A_STEP))
        return [command for step in steps for command in self._advance(step)]

    def finish(self) -> list[Command]:
        self._last_speech = -math.inf
        found = self._take(self._spotter.finish())
        if self._awake:
            found += self._take_awaited(self._awake.finish())
        return found + self._release(math.inf)

    def _advance(self, step: np.ndarray) -> list[Command]:
        self._recent.extend(step)
        settled = self._now - self._last_speech > _SETTLED * self._frame_rate
        if step[:, SILENCE].mean() < _SPEECH:
            self._onset, settled = self._now if settled else self._onset, False
            self._last_speech = self._now
            if self._awake:
                self._other_speech += range(self._now, self._now + len(step))
        self._now += len(step)
        found = self._take_awaited(self._awake.push(step)) if self._awake else []
        found += self._take(self._spotter.push(step))
        # A word that is not out yet lies in the speech that is going on.
        earliest = self._now if settled else max(self._onset, self._now - self._longest)
        found += self._release(earliest)
        if self._awake and earliest >= self._deadline:
            found += self._release(math.inf)
            self._awake = None
        return found

    @property
    def _deadline(self) -> float:
        return max(self._woke + AWAKE * self._frame_rate, self._held_open)

    def _take(self, words: list[Spotted]) -> list[Command]:
        found = []
        for word in words:
            if self._wake is None:
                found += self._add(word)
            elif self._label(word) == self._wake:
                found += [*self._release(word.start), Command([word], wakes=True)]
                found += self._rouse(word)
        return found

    def _rouse(self, word: Spotted) -> list[Command]:
        self._awake = Spotter(self._verification, self._lenient)
        self._sentences = SentenceFinder(self._grammar, self._frame_rate)
        self._woke, self._other_speech = word.stop, []
        if not self._grammar.is_loop and self._is_expected(word):
            self._sentences.add(word, self._label(word), word.start, word.stop)
        since = np.array(self._recent)[len(self._recent) - (self._now - word.stop) :]
        return self._take_awaited(self._awake.push(since))

    def _take_awaited(self, words: list[Spotted]) -> list[Command]:
        found = []
        for word in words:
            word = word._replace(start=word.start + self._woke, stop=word.stop + self._woke)
            clear = word.score >= self._strict[word.word] or self._stands_apart(word)
            if clear and word.start < self._deadline and self._label(word) != self._wake:
                self._other_speech = [frame for frame in self._other_speech if frame >= word.stop]
                found += self._add(word)
        return found

    def _stands_apart(self, word: Spotted) -> bool:
        """No other talk leads up to it, nor runs on from it if it is a command by itself."""
        lead_in = sum(frame < word.start for frame in self._other_speech) / self._frame_rate
        runs_on = self._last_speech >= self._now - FRAMES_A_STEP
        return lead_in <= _LEAD_IN and not (runs_on and self._grammar.allows([self._label(word)]))

    def _add(self, word: Spotted) -> list[Command]:
        found = self._release(word.start)
        self._held_open = word.stop + _NEXT_WORD * self._frame_rate * self._is_expected(word)
        self._sentences.add(word, self._label(word), word.start, word.stop)
        return found + self._release(word.stop)

    def _release(self, now: float) -> list[Command]:
        if not (words := self._sentences.release(now)):
            return []
        self._held_open = 0
        return [Command(words, awaited=self._wake is not None)]

    def _is_expected(self, word: Spotted) -> bool:
        return bool(self._sentences.expected(word.start)[self._label(word)] > -np.inf)

    def _label(self, word: Spotted) -> int:
        return int(self._verification.targets[word.word])
