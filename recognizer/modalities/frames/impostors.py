"""Sequences that are none of the classes: the frames of two, shuffled together."""

from collections.abc import Sequence

import numpy as np

from recognizer.training.calibration.rejection import Impostors
from recognizer_features.samples import Sample


class Shuffles(Impostors):
    def make(
        self, samples: Sequence[np.ndarray], others: Sequence[np.ndarray], rng: np.random.Generator
    ) -> list[list[Sample]]:
        pairs = zip(samples, others, strict=True)
        return [[rng.permutation(np.concatenate(pair))[: len(pair[0])] for pair in pairs]]
