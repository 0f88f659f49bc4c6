"""Which of a model's words will be hard to spot, and which will be taken for each other."""

from typing import Literal, NamedTuple

import numpy as np

from recognizer.api.spotting import FALSE_ALARMS
from recognizer.model import Model
from recognizer.search.keywords import Keywords, KeywordSearch
from recognizer.search.verification import Verification
from recognizer_features.pretrained.background import STEPS_AN_HOUR

_STRANGERS_SCORE = 0.5  # a good take by another voice; the teacher's own scores more
_SHORT_SECONDS = 0.7
_ALIKE = 0.7  # of the score that a word gives its own takes


class Advice(NamedTuple):
    kind: Literal["short", "common", "confusable"]
    labels: tuple[str, ...]  # one, or the two that are confused
    message: str


def spotting_advice(model: Model) -> list[Advice]:
    """Each weakness of the words, the worst of a kind first. None if `model` cannot spot."""
    verification = model.rejection
    if not isinstance(verification, Verification):
        return []
    words = model.without_sounds.labels
    return [*_hard(verification, words), *_alike(verification, words)]


def _hard(verification: Verification, labels: tuple[str, ...]) -> list[Advice]:
    """Classes that other talk comes so near that their threshold is above a stranger's score."""
    thresholds, found = verification.levels - verification.spreads * np.log(FALSE_ALARMS), []
    paths = (np.flatnonzero(verification.targets == target) for target in range(len(labels)))
    easiest = [words[thresholds[words].argmin()] for words in paths]
    for word in sorted(easiest, key=lambda word: -thresholds[word]):
        if thresholds[word] <= _STRANGERS_SCORE:
            break
        label = labels[verification.targets[word]]
        seconds = verification.keywords.lengths[word] * 3600 / STEPS_AN_HOUR
        if seconds < _SHORT_SECONDS:
            message = f"{label!r} is too short to spot well amid other talk ({seconds:.1f} s)"
            found.append(Advice("short", (label,), message))
        else:
            message = f"{label!r} sounds too much like common talk to spot well"
            found.append(Advice("common", (label,), message))
    return found


def _alike(verification: Verification, labels: tuple[str, ...]) -> list[Advice]:
    scores, targets = _cross_scores(verification.keywords), verification.targets
    likeness = np.zeros((len(labels), len(labels)))
    np.maximum.at(likeness, (targets[:, None], targets), scores / scores.diagonal().clip(1e-6))
    likeness = np.triu(np.maximum(likeness, likeness.T), 1)
    pairs = sorted(np.argwhere(likeness >= _ALIKE).tolist(), key=lambda pair: -likeness[*pair])
    return [
        Advice("confusable", pair, "{!r} and {!r} are easily confused".format(*pair))
        for pair in ((labels[first], labels[second]) for first, second in pairs)
    ]


def _cross_scores(keywords: Keywords) -> np.ndarray:
    """(said, sought) the best score of each word on the mean of each word's takes."""
    said = np.split(keywords.means, keywords.offsets[1:-1])
    padded = (np.pad(steps, ((0, int(keywords.lengths.max()) // 2), (0, 0))) for steps in said)
    return np.array([KeywordSearch(keywords).advance(steps).max(axis=0) for steps in padded])
