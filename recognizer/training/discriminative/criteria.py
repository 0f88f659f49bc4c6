"""The discriminative criteria. They differ only in the weight that each sample and class gets.

Each takes `scores` (samples, classes), whose first column is the true class, and returns each
sample's loss (samples,) and its derivative by each score (samples, classes).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from recognizer.decoding.classifier import softmax

# Eta of the misclassification measure: the higher, the more the best rival alone counts.
_RIVAL_SHARPNESS = 2.0
# Corrective training also learns from a rival that loses by less than this.
_NEAR_MISS = 2.0

Loss = tuple[np.ndarray, np.ndarray]


def mutual_information(scores: np.ndarray) -> Loss:
    """Minus the log posterior of the true class (Jeon, Na and Ann, eq. 1)."""
    slopes = softmax(scores)
    slopes[:, 0] -= 1
    return np.logaddexp.reduce(scores, axis=1) - scores[:, 0], slopes


def wrong_posterior(scores: np.ndarray) -> Loss:
    """The posterior probability of the wrong classes (eq. 9 to 12)."""
    surprise, slopes = mutual_information(scores)
    return -np.expm1(-surprise), np.exp(-surprise)[:, None] * slopes


def classification_error(scores: np.ndarray) -> Loss:
    """A sigmoid of how far a soft maximum of the rivals lies above the true class (eq. 3)."""
    rivals = _RIVAL_SHARPNESS * scores[:, 1:]
    best_rival = (np.logaddexp.reduce(rivals, axis=1) - np.log(rivals.shape[1])) / _RIVAL_SHARPNESS
    losses = 0.5 + 0.5 * np.tanh(0.5 * (best_rival - scores[:, 0]))
    return losses, _opposed((losses * (1 - losses))[:, None] * softmax(rivals))


def near_misses(scores: np.ndarray) -> Loss:
    """Corrective training: a rival that wins has weight 1, falling to 0 at a clear miss."""
    excess = (scores[:, 1:] - scores[:, :1] + _NEAR_MISS).clip(0)
    weights = np.minimum(excess / _NEAR_MISS, 1)
    return (weights * (excess - 0.5 * _NEAR_MISS * weights)).sum(axis=1), _opposed(weights)


def _opposed(rival_slopes: np.ndarray) -> np.ndarray:
    """Only differences of scores matter, so the true class takes what its rivals give."""
    return np.column_stack([-rival_slopes.sum(axis=1), rival_slopes])


class Criterion(NamedTuple):
    """Scores are scaled so that the true class typically leads by `lead`, less a `handicap`.

    Whole-sequence likelihoods differ by hundreds of nats. Unscaled, every posterior would be 0
    or 1, and only the few training errors would teach anything. The handicap, as in boosted MMI,
    makes a narrow win count as an error too.
    """

    loss: Callable[[np.ndarray], Loss]
    lead: float
    handicap: float = 0.0
    best_path: bool = False
    steepest: float = 1.0  # the loss's greatest slope, which is the weight of a whole sample

    def apply(self, scores: np.ndarray) -> Loss:
        return self.loss(scores - self.handicap * (np.arange(scores.shape[1]) == 0))


CRITERIA = {
    "mmi": Criterion(mutual_information, lead=5.0, handicap=2.0),
    "mce": Criterion(classification_error, lead=4.0, handicap=2.0, best_path=True, steepest=0.25),
    "map": Criterion(wrong_posterior, lead=4.0, handicap=1.0, steepest=0.25),
    "corrective": Criterion(near_misses, lead=2.0),
}
