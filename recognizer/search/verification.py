"""Utterance verification: whether a match with a taught word is that word, or other speech."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognizer.decoding.classifier import Evidence
from recognizer.search.keywords import Keywords, Match
from recognizer_features.base.stored import stored
from recognizer_features.pretrained.background import steps_of
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP, normalised

FEATURES = (
    "score",  # of the keyword search
    "left over",  # speech outside the match, which gave more chances of one
    "lead",  # over the second class
    "agreement",  # of the takes; the less they agree, the nearer their mean is to all speech
    "level",  # that other talk reaches
    "clarity",  # how surely the matched steps are speech; noise lowers it along with the score
)
_SAFE_LEAD = 2.5  # nats a frame over the second class
CHANCE = 0.2  # what any speech may score on any word
_LEAST_CLARITY = 0.85
_WEAKEST_PART = 0.33  # of the best part of a phrase, or else it was not said
# In steps. Less than a syllable may be just another pronunciation.
_SHORTEST_PART, _LONGEST_PART = 6, 10
_STEEPNESS = 100.0  # log odds for a cosine


def content(steps: np.ndarray) -> np.ndarray:
    """(steps, dims) without the silence column, so that silence matches nothing."""
    steps = steps.copy()
    steps[:, SILENCE] = 0
    return steps


@stored("verification")
@dataclass(frozen=True, eq=False)
class Verification:
    """What a model knows of its words beside other talk. It rejects samples, and it spots words.

    A class has one of `keywords` for each of its paths. In an hour of other people's talk, a
    keyword's score passes its entry of `levels` once, and each `spreads` more make that e times
    rarer. `counterexamples` are stretches (states, dims) of the user's things to reject, each
    aligned with the keyword in `resembled`.
    """

    keywords: Keywords
    targets: np.ndarray  # (keywords,) the class of each
    levels: np.ndarray  # (keywords,)
    spreads: np.ndarray  # (keywords,)
    slopes: np.ndarray  # (FEATURES,) of the log odds that a sample is its best class
    bias: float
    threshold: float
    counterexamples: tuple[np.ndarray, ...] = ()
    resembled: tuple[int, ...] = ()
    sharpness: float = 1.0  # multiplies the log odds of a sample by itself

    def confidences(self, evidence: Evidence) -> np.ndarray:
        features, limits = self.measure(evidence)
        log_odds = np.minimum(self.sharpness * (features @ self.slopes + self.bias), limits)
        return evidence.posteriors * np.exp(-np.logaddexp(0, -log_odds))[:, None]

    def measure(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Of each best class: (samples, FEATURES), and the most log odds that are allowed it."""
        best = evidence.logits.argmax(axis=1)
        features, limits = np.empty((len(best), len(FEATURES))), np.empty(len(best))
        for row, (frames, span) in enumerate(
            zip(evidence.batch.sequences, evidence.batch.spans, strict=True)
        ):
            steps = steps_of(frames)
            word, match = self.best_match(evidence.candidates[row, best[row]], steps)
            matched, fits = steps[match.steps], evidence.scores.likelihood[row]
            speech = 1 - steps[span[0] // FRAMES_A_STEP : -(-span[1] // FRAMES_A_STEP), SILENCE]
            within = (1 - steps[match.steps[0] : match.steps[-1] + 1, SILENCE]).sum()
            rival = np.delete(fits, best[row]).max(initial=-np.inf)
            features[row] = (
                match.score,
                np.log1p(max(speech.sum() - within, 0) / len(matched)),
                np.clip(fits[best[row]] - rival, 0, _SAFE_LEAD),
                self._agreements[word],
                self.levels[word],
                max(np.linalg.norm(content(matched), axis=1).mean(), _LEAST_CLARITY),
            )
            leads = self.wholeness(word, matched), self.lead_over_counterexamples(word, matched)
            limits[row] = _STEEPNESS * min(*leads, match.score - CHANCE)
        return features, limits

    def best_match(self, target: int, steps: np.ndarray) -> tuple[int, Match]:
        """The keyword of a class that matches best anywhere in (steps, dims), and how."""
        words = np.flatnonzero(self.targets == target).tolist()
        matches = [(word, self.keywords.match(word, steps)) for word in words]
        return max(matches, key=lambda each: each[1].score)

    def wholeness(self, word: int, matched: np.ndarray) -> float:
        """Below 0 if a part of `word` is missing from its `matched` steps (states, dims)."""
        cosines = np.vecdot(matched, self.keywords[word])
        size = min(len(cosines) // 2, _LONGEST_PART)
        if size < _SHORTEST_PART:
            return np.inf
        parts = np.convolve(cosines, np.ones(size) / size, "valid")
        return float(parts.min() - _WEAKEST_PART * parts.max())

    def lead_over_counterexamples(self, word: int, matched: np.ndarray) -> float:
        """How much more like `word` than like any thing to reject its `matched` steps are."""
        if word not in self._counterexamples:
            return np.inf
        likeness = np.vecdot(self._counterexamples[word], matched).mean(axis=1).max()
        return float(np.vecdot(self.keywords[word], matched).mean() - likeness)

    def thresholds(self, false_alarms: float) -> np.ndarray:
        """(keywords,) the scores that other people's talk reaches so many times an hour."""
        paths = np.bincount(self.targets)[self.targets]
        return self.levels + self.spreads * np.log(paths / false_alarms)

    def false_alarms(self, word: int, score: float) -> float:
        """How often in an hour other people's talk would give `word` this `score`."""
        return float(np.exp(min((self.levels[word] - score) / self.spreads[word], 50)))

    @cached_property
    def _agreements(self) -> np.ndarray:
        """(keywords,) how alike the takes of each were: about 1 for a single take."""
        lengths = np.linalg.norm(self.keywords.means, axis=1)
        return np.add.reduceat(lengths, self.keywords.offsets[:-1]) / self.keywords.lengths

    @cached_property
    def _counterexamples(self) -> dict[int, np.ndarray]:
        """By keyword, (counterexamples, states, dims) directions."""
        found: dict[int, list[np.ndarray]] = {}
        for word, steps in zip(self.resembled, self.counterexamples, strict=True):
            found.setdefault(word, []).append(normalised(content(steps.astype(np.float32))))
        return {word: np.stack(each) for word, each in found.items()}
