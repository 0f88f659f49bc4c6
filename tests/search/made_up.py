"""A calibrator whose log odds can be worked out by hand."""

import numpy as np

from recognizer.search.calibrator import DETECTORS, FEATURES, Calibrator

TALK, OTHER, PART, NOISE = range(len(DETECTORS))


def calibrator(fluency=0.0):
    """Against talk, the rarity, and 8 levels for the pauses. Each part needs a cosine of 0.3."""
    slopes, biases = np.zeros((len(FEATURES), len(DETECTORS))), np.full(len(DETECTORS), 30.0)
    slopes[FEATURES.index("rarity"), TALK], biases[TALK] = 1, 0
    slopes[FEATURES.index("weakest part"), PART], biases[PART] = 40, -12
    return Calibrator(
        slopes,
        8 * np.eye(len(DETECTORS))[TALK],
        biases,
        fluency * np.array([1, 0.5, 0.5, 0.5]),
        0.5,
        4.0,
        0.0,
        2.0,
    )
