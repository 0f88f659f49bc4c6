"""Knowing when not to answer."""

from dataclasses import dataclass

import numpy as np

from recognizer.decoding.classifier import Evidence
from recognizer_features.stored import stored


@stored("rejection")
@dataclass(frozen=True, eq=False)
class Rejection:
    """The log odds that a sample is none of the classes are `slopes` (signs,) and `bias`."""

    slopes: np.ndarray
    bias: float
    threshold: float

    def confidences(self, evidence: Evidence) -> np.ndarray:
        """The probability of each candidate, (samples, k). What is left over is "none of them"."""
        known = np.exp(-np.logaddexp(0, evidence.signs @ self.slopes + self.bias))
        return evidence.posteriors * known[:, None]
