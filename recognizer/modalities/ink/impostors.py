"""Drawings that are none of the characters."""

from collections.abc import Sequence

import numpy as np

from recognizer.training.calibration.rejection import Impostors
from recognizer_features.samples import Ink, Sample


class Scribbles(Impostors):
    def make(
        self, samples: Sequence[Ink], others: Sequence[Ink], rng: np.random.Generator
    ) -> list[list[Sample]]:
        return [[_scribble(rng) for _ in samples]]


def _scribble(rng: np.random.Generator) -> Ink:
    strokes = []
    for _ in range(rng.integers(1, 4)):
        corners = rng.random((rng.integers(5, 14), 2))
        if rng.random() < 0.5:  # rounded
            corners = np.repeat(corners, 4, axis=0)
            corners = (
                np.stack([np.convolve(axis, np.hanning(9), "valid") for axis in corners.T], 1) / 4
            )
        strokes.append(corners)
    return Ink(tuple(strokes))
