"""What a model knows of its words beside other sound, and how it weighs a match with one."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognizer.decoding.classifier import Evidence
from recognizer.search.calibrator import Calibrator, defaults, probability
from recognizer.search.keywords import Keywords, Match
from recognizer_features.base.stored import stored
from recognizer_features.pretrained.background import steps_of
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP, normalised

# In frames: where a pause is looked for. The network hears a word's last sound a little longer.
BEFORE, AFTER = range(-22, -2), range(2, 14)
SAFE_LEAD = 3.0  # nats a frame
_SOUND, _LONGEST_PART = 3, 8  # steps
_USUAL_RANGE, _ANOTHER_VOICE = 0.4, 0.7  # cosines
_STEEPNESS = 100.0  # log odds for a cosine
_REFUSED = -10.0  # log odds that no setting accepts


class Hypothesis(NamedTuple):
    """That a keyword was said from frame `start` to `stop`."""

    word: int
    start: int
    stop: int
    score: float
    matched: np.ndarray  # (states, dims) the step at which each state was entered
    features: np.ndarray  # (FEATURES,)
    detected: np.ndarray  # (DETECTORS,) log odds, whatever is around it
    limit: float  # the most log odds that the things to reject allow it
    evidence: Evidence | None  # the classifier's, unless no other class came near


def content(steps: np.ndarray) -> np.ndarray:
    """(steps, dims) without the silence column, so that silence matches nothing."""
    steps = steps.copy()
    steps[:, SILENCE] = 0
    return steps


def pause(frames: np.ndarray, edge: int, where: range, ended: bool = True) -> float:
    """From 0 to 1, how silent `frames` are `where` they lie beside the frame `edge`.

    Silence comes before them, and after them if they have `ended`. If not, talk may.
    """
    first, stop = edge + where.start, edge + where.stop
    heard = frames[max(first, 0) : max(stop, 0), SILENCE].tolist()
    unheard = max(min(stop, 0) - first, 0) + ended * max(stop - max(first, len(frames)), 0)
    return (max(sum(heard), 0) + unheard) / len(where)


@stored("verification")
@dataclass(frozen=True, eq=False)
class Verification:
    """All that a decision on speech depends on.

    A class has one of `keywords` for each of its pronunciations. In an hour of other people's talk,
    a keyword's score passes its entry of `levels` once, and each `spreads` more make that e times
    rarer. `counterexamples` are stretches (states, dims) of the user's things to reject, each
    aligned with the keyword in `resembled`.
    """

    keywords: Keywords
    targets: np.ndarray  # (keywords,) the class of each
    levels: np.ndarray  # (keywords,)
    spreads: np.ndarray  # (keywords,)
    threshold: float
    calibrator: Calibrator = field(default_factory=lambda: defaults(edition=1).calibrator)
    counterexamples: tuple[np.ndarray, ...] = ()
    resembled: tuple[int, ...] = ()
    # What a large corpus shows of itself. All log odds but those against talk, whose rate is
    # promised, get `slack` more and are then multiplied by `sharpness`.
    slack: float = 0.0
    sharpness: float = 1.0
    typed: tuple[int, ...] = ()  # the classes that have only synthetic takes

    def confidences(self, evidence: Evidence) -> np.ndarray:
        """Of samples that are each meant to be one word."""
        known = [
            probability(self.log_odds(*each, self.calibrator.clip_prior))
            for each in self.hypotheses(evidence)
        ]
        return evidence.posteriors * np.array(known)[:, None]

    def log_odds(self, hypothesis: Hypothesis, pauses: float, prior: float) -> float:
        pauses *= float(self.levels[hypothesis.word])
        return min(self.calibrator.log_odds(hypothesis.detected, pauses, prior), hypothesis.limit)

    def hypotheses(self, evidence: Evidence) -> list[tuple[Hypothesis, float]]:
        """For each sample, the best match of its best class, and the pauses around that."""
        found = []
        rows = zip(evidence.batch.sequences, evidence.best.tolist(), _leads(evidence), strict=True)
        for frames, target, lead in rows:
            steps = steps_of(frames)
            each = self.hypothesis(self.match(target, steps), steps, lead, evidence)
            found.append(
                (each, pause(frames, each.start, BEFORE) * pause(frames, each.stop, AFTER))
            )
        return found

    def match(self, target: int, steps: np.ndarray) -> Match:
        """The best of a class's keywords anywhere in `steps` (steps, dims)."""
        if target not in self._by_class:
            words = np.flatnonzero(self.targets == target)
            self._by_class[target] = words, self.keywords.only(words)
        words, keywords = self._by_class[target]
        match = keywords.match(steps, self.handicaps[words])
        return match._replace(word=int(words[match.word]))

    def hypothesis(
        self,
        match: Match,
        steps: np.ndarray,
        lead: float = SAFE_LEAD,
        evidence: Evidence | None = None,
    ) -> Hypothesis:
        word, score, path = match
        start, stop, states = int(path[0]), int(path[-1]) + 1, self.keywords[word]
        matched, span = steps[path], steps[start:stop]
        cosines = np.vecdot(matched, states)
        held = np.vecdot(span, states[path.searchsorted(np.arange(start, stop), "right") - 1])
        parts = _running_means(cosines, min(len(path) // 3, _LONGEST_PART))
        weakest, best = _running_means(held, _SOUND).min(), parts.max()
        features = np.array(
            [
                *self._first_features(word, score),
                math.log(self.targets[-1] + 1),
                min(lead, SAFE_LEAD),
                weakest,
                parts.min(),
                best,
                max(best - weakest - _USUAL_RANGE, 0),
                max(best - _ANOTHER_VOICE, 0),
                min(cosines[:2].sum(), cosines[-2:].sum()) / 2,
                math.log(len(span) / len(path)),
                span[:, SILENCE].sum() / len(span),
            ]
        )
        detected = features @ self.calibrator.slopes + self._biases(word)
        detected[1:] = self.sharpness * (detected[1:] + self.slack)
        margin = self.lead_over_counterexamples(word, matched)
        limit = _STEEPNESS * margin + _REFUSED * (margin < 0)
        edges = start * FRAMES_A_STEP, stop * FRAMES_A_STEP
        return Hypothesis(word, *edges, score, matched, features, detected, limit, evidence)

    def against_talk(self, word: int, score: float, pauses: float) -> float:
        """The log odds of the first detector, which needs no path."""
        features, calibrator = self._first_features(word, score), self.calibrator
        detected = features @ calibrator.slopes[: len(features), 0] + self._biases(word)[0]
        return float(detected + pauses * self.levels[word] * calibrator.pauses[0])

    def lead_over_counterexamples(self, word: int, matched: np.ndarray) -> float:
        """How much more like `word` than like any thing to reject its `matched` steps are."""
        if word not in self._counterexamples:
            return np.inf
        likeness = np.vecdot(self._counterexamples[word], matched).mean(axis=1).max()
        return float(np.vecdot(self.keywords[word], matched).mean() - likeness)

    def _biases(self, word: int) -> np.ndarray:
        biases = self.calibrator.biases
        return biases + self.calibrator.typed if int(self.targets[word]) in self.typed else biases

    def _first_features(self, word: int, score: float) -> tuple[float, ...]:
        level = float(self.levels[word])
        rarity = (score - level) / float(self.spreads[word])
        return score, rarity, math.asinh(rarity / 3), level, math.log(self.keywords.lengths[word])

    @cached_property
    def handicaps(self) -> np.ndarray:
        """(keywords,) how much more each must score to be as rare as its class's easiest."""
        lowest = np.full(self.targets.max() + 1, np.inf)
        np.minimum.at(lowest, self.targets, self.levels)
        return self.levels - lowest[self.targets]

    @cached_property
    def _by_class(self) -> dict[int, tuple[np.ndarray, Keywords]]:
        return {}

    @cached_property
    def _counterexamples(self) -> dict[int, np.ndarray]:
        """By keyword, (counterexamples, states, dims) directions."""
        found: dict[int, list[np.ndarray]] = {}
        for word, steps in zip(self.resembled, self.counterexamples, strict=True):
            found.setdefault(word, []).append(normalised(content(steps.astype(np.float32))))
        return {word: np.stack(each) for word, each in found.items()}


def _leads(evidence: Evidence) -> list[float]:
    """For each sample, how much better than any other its best class fits."""
    fits, best = evidence.scores.likelihood.copy(), evidence.logits.argmax(axis=1)
    own, fits[np.arange(len(best)), best] = fits[np.arange(len(best)), best], -np.inf
    return (own - fits.max(axis=1)).clip(0).tolist()


def _running_means(values: np.ndarray, size: int) -> np.ndarray:
    size = max(min(size, len(values)), 1)
    return np.correlate(values, np.full(size, 1 / size, values.dtype))
