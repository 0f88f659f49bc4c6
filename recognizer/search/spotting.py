"""Deciding, as frames arrive, which of the keyword search's scores are words that were said."""

from typing import NamedTuple

import numpy as np

from recognizer.search.keywords import KeywordSearch
from recognizer.search.verification import CHANCE, Verification
from recognizer_features.pretrained.background import steps_of
from recognizer_features.pretrained.network import FRAMES_A_STEP

# Times are in steps of 40 ms.
WAIT = 4  # for a better match; with the network's look-ahead, a word is out within half a second
_SLOWEST = 4  # times its usual length
_BLOCK = 256


class Spotted(NamedTuple):
    word: int  # among the keywords
    start: int  # frames
    stop: int
    score: float
    matched: np.ndarray  # (states, dims) the step at which each state was entered


class _Peak(NamedTuple):
    evidence: float
    word: int
    step: int
    score: float


class Spotter:
    """Gives each word once, when its score has passed `thresholds` (keywords,) and peaked."""

    def __init__(self, verification: Verification, thresholds: np.ndarray) -> None:
        self._verification, self._keywords = verification, verification.keywords
        self._search, self._thresholds = KeywordSearch(self._keywords), thresholds
        self._memory = _SLOWEST * int(self._keywords.lengths.max()) + WAIT + 1
        self._odd = self._steps = np.zeros((0, self._keywords.means.shape[1]), np.float32)
        self._count = 0  # of all the steps so far, of which `_steps` are the last
        self._peak: _Peak | None = None
        self._last: _Peak | None = None  # the last that was given out or refused

    def push(self, frames: np.ndarray) -> list[Spotted]:
        frames = np.concatenate([self._odd, frames])
        whole = len(frames) - len(frames) % FRAMES_A_STEP
        self._odd, size = frames[whole:], _BLOCK * FRAMES_A_STEP
        blocks = (frames[at : min(at + size, whole)] for at in range(0, whole, size))
        return [found for block in blocks for found in self._advance(steps_of(block))]

    def finish(self) -> list[Spotted]:
        return self._decide()

    def _advance(self, steps: np.ndarray) -> list[Spotted]:
        first, found = self._count, []
        self._steps = np.concatenate([self._steps[-self._memory :], steps])
        self._count += len(steps)
        scores = self._search.advance(steps)
        # A word that is short of its own threshold can still show that it, not another, was said.
        for row in np.flatnonzero(scores.max(axis=1) >= self._thresholds.min()):
            step = first + int(row)
            if self._peak and step > self._peak.step + WAIT:
                found += self._decide()
            # A longer match is stronger evidence.
            evidence = (scores[row] - CHANCE) * self._keywords.lengths
            word = int(evidence.argmax())
            peak = _Peak(float(evidence[word]), word, step, float(scores[row, word]))
            if self._peak is None or peak.evidence > self._peak.evidence:
                self._peak = peak
        if self._peak and self._count > self._peak.step + WAIT:
            found += self._decide()
        return found

    def _decide(self) -> list[Spotted]:
        peak, last, self._peak = self._peak, self._last, None
        if peak is None:
            return []
        first = max(peak.step + 1 - _SLOWEST * int(self._keywords.lengths[peak.word]), 0)
        oldest = self._count - len(self._steps)
        steps = self._steps[first - oldest : peak.step + 1 - oldest]
        path = self._keywords.match(peak.word, steps, to_end=True).steps
        matched, middle = steps[path], first + int(path[len(path) // 2])
        if self._verification.wholeness(peak.word, matched) < 0:
            return []
        # The same speech again. Only a longer phrase that began with the last word is news.
        if last and middle <= last.step and not self._outgrows(peak, last):
            return []
        self._last = peak
        lead = self._verification.lead_over_counterexamples(peak.word, matched)
        if peak.score < self._thresholds[peak.word] or lead < 0:
            return []
        start, stop = (first + int(path[0])) * FRAMES_A_STEP, (peak.step + 1) * FRAMES_A_STEP
        return [Spotted(peak.word, start, stop, peak.score, matched)]

    def _outgrows(self, peak: _Peak, last: _Peak) -> bool:
        targets = self._verification.targets
        fresh = targets[peak.word] != targets[last.word] or last.score < self._thresholds[last.word]
        return bool(fresh) and peak.evidence > last.evidence
