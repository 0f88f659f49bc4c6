"""Knowing when not to answer."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from recognizer.decoding.classifier import Evidence
from recognizer_features.base.stored import stored


class Rejection(Protocol):
    """A stored, frozen dataclass. Answers of less confidence than its `threshold` are rejected."""

    @property
    def threshold(self) -> float: ...

    def confidences(self, evidence: Evidence) -> np.ndarray:
        """The probability of each candidate, (samples, k). What is left over is "none of them"."""


@stored("rejection")
@dataclass(frozen=True, eq=False)
class LogisticRejection:
    """A detector for each kind of wrong input: noise, a cut-off word, a word of no class.

    Its log odds are the confidence features times its column of `slopes` (features, detectors),
    plus its entry of `biases` (detectors,). A sample is of a class only if no detector is right.
    """

    slopes: np.ndarray
    biases: np.ndarray
    threshold: float

    def confidences(self, evidence: Evidence) -> np.ndarray:
        log_known = -np.logaddexp(0, evidence.features @ self.slopes + self.biases).sum(axis=1)
        return evidence.posteriors * np.exp(log_known)[:, None]
