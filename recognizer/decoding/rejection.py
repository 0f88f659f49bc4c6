"""Knowing when not to answer."""

from dataclasses import dataclass

import numpy as np

from recognizer.decoding.classifier import Evidence
from recognizer_features.base.stored import stored


@stored("rejection")
@dataclass(frozen=True, eq=False)
class Rejection:
    """A detector for each kind of wrong input: noise, a cut-off word, a word of no class.

    Its log odds are the signs times its column of `slopes` (signs, detectors), plus its entry of
    `biases` (detectors,). A sample is one of the classes only if no detector is right.
    """

    slopes: np.ndarray
    biases: np.ndarray
    threshold: float

    def confidences(self, evidence: Evidence) -> np.ndarray:
        """The probability of each candidate, (samples, k). What is left over is "none of them"."""
        log_known = -np.logaddexp(0, evidence.signs @ self.slopes + self.biases).sum(axis=1)
        return evidence.posteriors * np.exp(log_known)[:, None]
