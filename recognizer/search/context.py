"""Verifying the words of a string together, since each is evidence for its neighbours.

Other talk often resembles one taught word, but seldom a whole stretch of them from pause to pause.
So the words of a stretch pool their odds, and speech that none of them explains counts against
all. A word that its stretch does not bear out has to be good enough to be spotted in any talk.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from recognizer.decoding.classifier import Evidence
from recognizer.search.beam import Segment
from recognizer.search.verification import Verification
from recognizer_features.pretrained.background import steps_of
from recognizer_features.pretrained.frontend import SILENCE

# Times are in frames of 20 ms.
_PAUSE = 15
_LONGEST_GAP = 50  # of other speech, after which a stretch is over even without a pause
_FRINGE = 3  # of speech beside a word, which the search may have left out of it
_SILENT = 0.5
_NEIGHBOURS = 4  # on each side, which bounds the delay in speech that never pauses
# In log odds.
_FLUENCY = 3.0  # what a word loses by being run together with another
_UNEXPLAINED = 1.0  # for a frame
_MOST_LENT = 1.0  # so that one sure word does not vouch for the talk beside it
_MOST_BORROWED = 8.0
_SAID_AN_HOUR = 2.0  # the prior for a word amid other talk


class Verified(NamedTuple):
    segment: Segment
    evidence: Evidence
    confidences: np.ndarray  # (candidates,)


@dataclass
class _Word:
    segment: Segment
    evidence: Evidence
    # Log odds: if it were said alone; if it is amid other talk; the most that it may have.
    alone: float
    amid_talk: float
    limit: float
    # Frames of unexplained speech, as far as the next word or pause.
    before: int
    after: int = 0


class StringVerifier:
    """Holds each word until its stretch ends. `frames(start, stop)` gives those of the stream."""

    def __init__(
        self, verification: Verification, frames: Callable[[int, int], np.ndarray]
    ) -> None:
        self._verification, self._frames = verification, frames
        self._words = deque[_Word]()  # the end of the present stretch
        self._given = 0  # how many of them
        self.stop = 0  # of the last word

    @property
    def held_from(self) -> float:
        """Where the first word that is still held begins."""
        return self._words[self._given].segment.start if self._words else np.inf

    def add(self, segment: Segment, evidence: Evidence) -> list[Verified]:
        """Take the next word, with the classifier's view of it. Gives those that are decided."""
        decided = self.advance(segment.start)
        lead_in = self._silent(max(self.stop, segment.start - _LONGEST_GAP), segment.start)
        before, _ = _speech_until_pause(lead_in[::-1])
        self._words.append(_Word(segment, evidence, *self._log_odds(evidence), before))
        self.stop = segment.stop
        # The newest word is no neighbour until what follows it is known.
        return decided + self._give(len(self._words) - _NEIGHBOURS - 1)

    def advance(self, now: int, *, last: bool = False) -> list[Verified]:
        """The words that are decided, knowing that no other begins before `now`."""
        if not self._words:
            return []
        gap = self._silent(self.stop, min(now, self.stop + _LONGEST_GAP))
        self._words[-1].after, paused = _speech_until_pause(gap)
        if not (paused or last or now >= self.stop + _LONGEST_GAP):
            return []
        decided = self._give(len(self._words))
        self._words.clear()
        self._given = 0
        return decided

    def _silent(self, start: int, stop: int) -> np.ndarray:
        return self._frames(start, stop)[:, SILENCE] > _SILENT

    def _log_odds(self, evidence: Evidence) -> tuple[float, float, float]:
        verification = self._verification
        (features,), (limit,) = verification.measure(evidence)
        target = evidence.best[0]
        word, match = verification.best_match(target, steps_of(evidence.batch.sequences.frames))
        amid_talk = np.log(_SAID_AN_HOUR / verification.false_alarms(word, match.score))
        return min(features @ verification.slopes + verification.bias, limit), amid_talk, limit

    def _give(self, count: int) -> list[Verified]:
        decided = [self._verified(index) for index in range(self._given, count)]
        self._given += len(decided)
        while self._given > _NEIGHBOURS:
            self._words.popleft()
            self._given -= 1
        return decided

    def _verified(self, index: int) -> Verified:
        word = self._words[index]
        near = list(islice(self._words, max(index - _NEIGHBOURS, 0), index + _NEIGHBOURS + 1))
        lent = sum(min(other.alone, _MOST_LENT) + _FLUENCY for other in near if other is not word)
        gaps = [near[0].before, *(other.after for other in near)]
        unexplained = sum(max(gap - _FRINGE, 0) for gap in gaps)
        pooled = (word.alone + lent - _UNEXPLAINED * unexplained) / len(near)
        log_odds = min(max(min(pooled, word.alone + _MOST_BORROWED), word.amid_talk), word.limit)
        confidences = word.evidence.posteriors[0] * np.exp(-np.logaddexp(0, -log_odds))
        return Verified(word.segment, word.evidence, confidences)


def _speech_until_pause(silent: np.ndarray) -> tuple[int, bool]:
    """How many of (frames,) are speech before the first pause, and whether there is one."""
    speech = np.r_[0, np.cumsum(~silent)]
    pauses = np.flatnonzero(speech[_PAUSE:] == speech[:-_PAUSE])
    return int(speech[pauses[0] if len(pauses) else -1]), bool(len(pauses))
