"""Deciding on the hypotheses of a stream, once what lies around each is known.

Other talk often resembles a word, but seldom between two pauses. A neighbour that is a taught word
too is as good as a pause, as far as it can be trusted itself.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from recognizer.search.calibrator import probability
from recognizer.search.verification import AFTER, BEFORE, Hypothesis, Verification, pause
from recognizer_features.pretrained.frontend import SILENCE

_FRINGE = 4  # frames of speech between two words, which the search may have left out of both
_PAUSED = 0.85  # no neighbour could add much
_NEIGHBOURS = 4  # that are waited for, which bounds the delay in speech that never pauses
_CLEAR = 3.0  # log odds


class Decision(NamedTuple):
    hypothesis: Hypothesis
    log_odds: float
    pauses: float
    frame: int = 0  # of the stream, at which it was made

    @property
    def confidence(self) -> float:
        # Rounded down, since the last bits depend on how the input was cut.
        return probability(math.floor(10 * self.log_odds) / 10)


class Side(NamedTuple):
    """What lies on one side of a hypothesis. All are from 0 to 1."""

    pause: float
    word: float = 0.0
    link: float = 0.0  # how closely it follows the hypothesis before

    @property
    def boundary(self) -> float:
        return max(self.pause, self.word)


class _Held(NamedTuple):
    hypothesis: Hypothesis
    before: Side


class Decider:
    """Holds each hypothesis until its log odds are known, and gives those that reach `least`.

    `frames(start, stop)` gives the stream's. `prior(word, start)` gives the policy's log odds,
    which hold only for a word that stands clear of other talk. If `eager`, a word that is likely
    whatever follows is given at once, with the odds that it has if talk follows. `fluency` scales
    the calibrator's.
    """

    def __init__(
        self,
        verification: Verification,
        frames: Callable[[int, int], np.ndarray],
        prior: Callable[[int, int], float],
        least: float = -math.inf,
        *,
        eager: bool = False,
        fluency: float = 1.0,
    ) -> None:
        self._verification, self._frames, self._prior = verification, frames, prior
        self._least, self._eager = least, eager
        self._fluency = fluency * verification.calibrator.fluency
        self._last: _Held | None = None
        self.held: list[_Held] = []

    @property
    def held_from(self) -> float:
        """Where the first hypothesis that is still held begins."""
        return self.held[0].hypothesis.start if self.held else math.inf

    def before(self, start: int) -> Side:
        """What lies before a hypothesis at `start`."""
        first = max(start + BEFORE.start, 0)
        quiet = pause(self._frames(first, start), start - first, BEFORE)
        if not (last := self._last) or last.hypothesis.stop <= first:
            return Side(quiet)
        speech = float((1 - self._frames(last.hypothesis.stop, start)[:, SILENCE]).sum())
        link = math.exp(min(1 - speech / _FRINGE, 0))
        return Side(quiet, link * self._trust(*last), link)

    def add(self, hypothesis: Hypothesis, before: Side | None = None) -> None:
        self._last = _Held(hypothesis, before or self.before(hypothesis.start))
        self.held.append(self._last)

    def is_clear(
        self, hypothesis: Hypothesis, before: Side, after: Side, *, heard: bool = False
    ) -> bool:
        """Whether it is given at once. Until what comes `after` is all `heard`, that takes more."""
        so_far = self._decision(hypothesis, before, after).log_odds
        return self._eager and so_far >= max(self._least, 0 if heard else _CLEAR)

    def advance(self, now: int, next_start: float, *, ended: bool = False) -> Iterator[Decision]:
        """Frames are known up to `now`, and no other hypothesis begins before `next_start`."""
        afters, ready, final = list[Side](), 0, ended
        for place in reversed(range(len(self.held))):
            stop = self.held[place].hypothesis.stop
            after = Side(pause(self._frames(stop, min(stop + AFTER.stop, now)), 0, AFTER, ended))
            if afters:
                following = self.held[place + 1]
                trust = self._trust(following.hypothesis, afters[-1])
                after = after._replace(word=following.before.link * trust)
            else:
                final |= next_start >= stop + AFTER.stop
            afters.append(after)
            heard = ended or now >= stop + AFTER.stop
            final = heard and (final or after.pause >= _PAUSED)
            if final or len(afters) > _NEIGHBOURS or self._is_plain(self.held[place], after, heard):
                ready = max(ready, place + 1)
        decided, self.held = self.held[:ready], self.held[ready:]
        for each, after in zip(decided, reversed(afters), strict=False):
            decision = self._decision(*each, after)
            if decision.confidence >= probability(self._least):
                yield decision._replace(frame=now)

    def _is_plain(self, held: _Held, after: Side, heard: bool) -> bool:
        """Whether what is still to come cannot change the answer."""
        if held is self.held[0] and self._decision(*held, Side(1.0, 1.0)).log_odds < self._least:
            return True
        return self.is_clear(*held, after, heard=heard)

    def _trust(self, neighbour: Hypothesis, far_side: Side) -> float:
        """The probability that a `neighbour` is a word, given that the one beside it is."""
        return probability(self._decision(neighbour, far_side, Side(0.0, 1.0)).log_odds)

    def _decision(self, hypothesis: Hypothesis, before: Side, after: Side) -> Decision:
        verification, pauses = self._verification, before.boundary * after.boundary
        fluency = self._fluency * (before.word + after.word)
        fluent = hypothesis._replace(detected=hypothesis.detected + fluency)
        prior = pauses**3 * self._prior(hypothesis.word, hypothesis.start)
        return Decision(fluent, verification.log_odds(fluent, pauses, prior), pauses)
