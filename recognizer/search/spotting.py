"""Finding words in endless frames: each peak of the keyword search is a hypothesis."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier
from recognizer.search.calibrator import EVEN_FALSE_ALARMS
from recognizer.search.context import Decider, Decision, Side
from recognizer.search.keywords import KeywordSearch, Match
from recognizer.search.verification import Hypothesis, Verification
from recognizer_features.pretrained.background import steps_of
from recognizer_features.pretrained.frontend import amid_silence
from recognizer_features.pretrained.network import FRAMES_A_STEP

# In steps of 40 ms.
_WAIT = 4  # for a better match
_SLOWEST = 3  # times a word's usual length
_CONTEXT = 16  # that a decision looks at, on either side
_BLOCK = 256
# The longest that sound waits, and how well the rest of a word is taken to match at best.
# `scripts/speed.py listening --only idling` shows what they save, and how they delay words.
_MOST_IDLE, _BEST_COSINE = 12, 0.8
_CHANCE = 0.18  # no lower score counts
_COMMONEST = 8.0  # nor one that talk reaches more than exp(this) times an hour, about 3,000
_HOPELESS = -4.0  # log odds at which a hypothesis is of no use even to its neighbours
_PROMISE = 0.6  # of a word's score, that each of its remaining states may be hoped to gain
_ALIVE = 0.5  # of a word's weight, that a longer word must have to be waited for
_LONGER = 1.3  # times the states
_CLOSE, _MOST_RIVALS = 0.18, 5  # in score; how many classes go before the classifier


class _Peak(NamedTuple):
    weight: float  # the score's square times the states: a longer match is stronger evidence
    word: int
    step: int
    score: float
    likely: bool = False  # enough to be given, as far as was known


def no_prior(word: int, start: int) -> float:
    return 0.0


class Spotter:
    """Gives each word once, if other talk would give as much only `false_alarms` times an hour.

    `prior` and `eager` are the `Decider`'s. However the frames are cut, the words are the same.
    """

    def __init__(
        self,
        verification: Verification,
        classifier: Classifier,
        false_alarms: float,
        prior: Callable[[int, int], float] = no_prior,
        *,
        eager: bool = True,
    ) -> None:
        self._verification, self._classifier, self._prior = verification, classifier, prior
        self._eager, self._least = eager, math.log(EVEN_FALSE_ALARMS / false_alarms)
        self._hopeless = min(self._least, _HOPELESS)
        keywords = self._keywords = verification.keywords
        self._longest = int(keywords.lengths.max())
        self._memory = (_SLOWEST + 2) * self._longest + 2 * _CONTEXT
        self._search = KeywordSearch(keywords, memory=self._memory + _BLOCK)
        fluency = verification.calibrator.spotting_fluency
        self._decider = Decider(
            verification, self._between, prior, self._least, eager=eager, fluency=fluency
        )
        self._gates = np.maximum(verification.levels - _COMMONEST * verification.spreads, _CHANCE)
        # For each node of the search, how many states of its word lie up to it, and beyond it.
        self._passed = np.concatenate([np.arange(length + 1) for length in keywords.lengths])
        self._left = keywords.lengths.repeat(keywords.lengths + 1) - self._passed
        needed = (verification.levels * keywords.lengths).repeat(keywords.lengths + 1)
        # A path whose total is below this scores less than talk may, however well it goes on.
        self._promising = needed - keywords.costs.gains(np.full(1, _BEST_COSINE)) * self._left
        # The latest frames from step number `_first` on, and the scores of their whole steps.
        self._frames: np.ndarray | None = None
        self._first, self._scores = 0, np.zeros((1, len(keywords)), np.float32)
        self._peak: _Peak | None = None  # the best since the last hypothesis
        self._last: _Peak | None = None  # that of the last hypothesis

    @property
    def held_from(self) -> float:
        """The frame at which the first word that is found, but not decided on, may begin."""
        return self._decider.held_from

    @property
    def idle_steps(self) -> int:
        """How many more can come before any word is likely to be due."""
        if self._decider.held or not self._search.steps:
            return 0
        if peak := self._peak:
            prior = self._prior(peak.word, peak.step * FRAMES_A_STEP)
            if self._verification.against_talk(peak.word, peak.score, 1.0) + prior > self._least:
                return 0
        promising = self._search.totals(self._search.steps - 1) > self._promising
        return int(self._left.min(initial=_MOST_IDLE, where=promising))

    def push(self, frames: np.ndarray) -> list[Decision]:
        size, found = _BLOCK * FRAMES_A_STEP, list[Decision]()
        for at in range(0, len(frames), size):
            found += self._advance(frames[at : at + size])
        return found

    def finish(self) -> list[Decision]:
        self._settle(self._search.steps - 1)
        return [*self._decide(self._search.steps - 1, ended=True)]

    def _between(self, start: int, stop: int) -> np.ndarray:
        assert self._frames is not None
        first = self._first * FRAMES_A_STEP
        return self._frames[max(start - first, 0) : max(stop - first, 0)]

    def _advance(self, frames: np.ndarray) -> Iterator[Decision]:
        done = self._search.steps
        if self._frames is not None:
            first = max(done - self._memory, 0)
            frames = np.concatenate([self._frames[(first - self._first) * FRAMES_A_STEP :], frames])
            self._first = first
        self._frames, whole = frames, len(frames) - len(frames) % FRAMES_A_STEP
        if not len(fresh := frames[(done - self._first) * FRAMES_A_STEP : whole]):
            return
        scores = self._search.advance(steps_of(fresh))
        self._scores = np.concatenate([self._scores[-self._memory :], scores])
        rising = scores > np.maximum(self._scores[-len(scores) - 1 : -1], self._gates)
        for step, any_rises in enumerate(rising.any(axis=1).tolist(), done):
            if any_rises:
                self._consider(step, scores[step - done] * rising[step - done])
            if self._peak and self._is_over(self._peak, step):
                self._settle(step)
            elif self._peak and self._is_rare(self._peak) and not self._goes_on(self._peak, step):
                self._settle(step, early=True)
            if self._decider.held:
                yield from self._decide(step)

    def _consider(self, step: int, scores: np.ndarray) -> None:
        """Keep the weightiest of the words that end at `step` with `scores` (keywords,)."""
        weights = np.maximum(scores - self._verification.handicaps, 0) ** 2
        weights, last, best = weights * self._keywords.lengths, self._last, self._peak
        while weights[word := int(weights.argmax())] > (best.weight if best else 0):
            peak = _Peak(float(weights[word]), word, step, float(scores[word]))
            if not (last and self._overlaps(peak, last)) or self._outgrows(peak, last):
                if best and step > best.step + _WAIT and not self._overlaps(peak, best):
                    self._settle(step)
                self._peak = peak
                return
            weights[word] = 0  # it is the same speech again

    def _overlaps(self, later: _Peak, earlier: _Peak) -> bool:
        length = self._keywords.lengths[later.word]
        if later.step - earlier.step > _SLOWEST * length:
            return False
        return bool(self._search.path(later.word, later.step)[length // 3] <= earlier.step)

    def _outgrows(self, later: _Peak, earlier: _Peak) -> bool:
        """Whether it is news although it overlaps. Only a longer word may follow one given."""
        targets, lengths = self._verification.targets, self._keywords.lengths
        longer = lengths[later.word] >= _LONGER * lengths[earlier.word]
        other = bool(longer and targets[later.word] != targets[earlier.word])
        return (other or not earlier.likely) and later.weight > earlier.weight

    def _is_over(self, peak: _Peak, step: int) -> bool:
        waited = step - peak.step
        return waited >= _WAIT and (waited > 2 * self._longest or not self._goes_on(peak, step))

    def _goes_on(self, peak: _Peak, step: int) -> bool:
        """Whether the word is still being said, or a longer one that holds it, as a phrase may."""
        first, length = self._keywords.network[1][peak.word], self._keywords.lengths[peak.word]
        own = slice(first + 1, first + length)
        hoped = self._search.totals(step)[own] + _PROMISE * peak.score * self._left[own]
        if hoped.max(initial=0) > peak.score * length:
            return True
        if length + 2 > self._longest:
            return False
        longer = (self._passed >= 0.7 * length) & (self._passed + self._left >= length + 2)
        longer &= self._left > 0
        totals = self._search.totals(step)[longer].clip(0)
        return bool((totals * totals >= _ALIVE * peak.weight * self._passed[longer]).any())

    def _is_rare(self, peak: _Peak) -> bool:
        return self._eager and peak.score >= self._verification.levels[peak.word]

    def _settle(self, step: int, *, early: bool = False) -> None:
        """Make the peak a hypothesis. If it is `early`, only one that needs no wait is made."""
        if (peak := self._peak) is None:
            return
        self._peak = peak if early else None
        path = self._search.path(peak.word, peak.step)
        if peak.step - path[0] > _SLOWEST * len(path):  # its last sounds came long after the rest
            return
        start, stop = int(path[0]) * FRAMES_A_STEP, (peak.step + 1) * FRAMES_A_STEP
        before, prior = self._decider.before(start), self._prior(peak.word, start)
        at_best = self._verification.against_talk(peak.word, peak.score, before.boundary)
        if at_best + prior < self._hopeless:
            return
        match = Match(peak.word, peak.score, path - path[0])
        found = self._verification.hypothesis(match, steps_of(self._between(start, stop)))
        found, rivals = found._replace(start=start, stop=stop), self._rivals(peak, step)
        if early and (len(rivals) > 1 or not self._decider.is_clear(found, before, Side(0.0))):
            return
        # A thing to reject is speech that is spoken for, too.
        odds = self._verification.log_odds(found._replace(limit=math.inf), before.boundary, prior)
        likely, self._peak = odds > self._least - 1, None
        self._last = peak._replace(likely=likely) if odds > self._hopeless else self._last
        if likely and len(rivals) > 1:
            found = self._weighed(found, rivals)
        self._decider.add(found, before)

    def _rivals(self, peak: _Peak, step: int) -> np.ndarray:
        """The classes that match the same speech nearly as well, with the peak's own."""
        length = int(self._keywords.lengths[peak.word])
        earliest = max(peak.step - min(_WAIT, length // 3), 0)
        rows = np.arange(earliest, min(peak.step + _WAIT, step) + 1)
        scores = self._scores[rows - self._search.steps].max(axis=0)
        ratios = self._keywords.lengths / length
        close = np.flatnonzero((scores > peak.score - _CLOSE) & (ratios > 0.5) & (ratios < 2))
        close = np.append(peak.word, close[np.argsort(-scores[close], kind="stable")])
        return np.array([*dict.fromkeys(self._verification.targets[close].tolist())][:_MOST_RIVALS])

    def _weighed(self, hypothesis: Hypothesis, classes: np.ndarray) -> Hypothesis:
        """Its speech as the classifier names it among `classes`, as it would a clip."""
        start, stop = hypothesis.start, hypothesis.stop
        frames = amid_silence(self._between(start, stop), FRAMES_A_STEP)
        spans = np.array([[FRAMES_A_STEP, len(frames) - FRAMES_A_STEP]])
        batch = Batch(Sequences.pack([frames]), spans, [None])
        evidence = self._classifier.weigh(batch, np.sort(classes)[None])
        ((named, _),) = self._verification.hypotheses(evidence)
        *others, best = np.sort(evidence.logits[0])
        limit = min(named.limit, best - np.logaddexp.reduce(others))
        return named._replace(start=start, stop=stop, limit=float(limit))

    def _decide(self, step: int, *, ended: bool = False) -> Iterator[Decision]:
        # A word that is still under way, or is waiting for a better match, began after this.
        next_start = (self._peak.step if self._peak else step) - self._longest - _WAIT
        now = (step + 1) * FRAMES_A_STEP
        return self._decider.advance(now, next_start * FRAMES_A_STEP, ended=ended)
