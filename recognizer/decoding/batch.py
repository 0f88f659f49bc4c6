"""Samples that are ready to be classified."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer_features.pipeline import FeaturePipeline


@dataclass(frozen=True, eq=False)
class Batch:
    sequences: Sequences
    spans: np.ndarray  # (samples, 2) start and stop of the word inside each sequence
    samples: Sequence[Any]  # only a prototype classifier looks at these

    @classmethod
    def of(
        cls, frames: Sequence[np.ndarray], samples: Sequence[Any], pipeline: FeaturePipeline
    ) -> Self:
        """From the front end's `frames` of at least one sample."""
        spans = np.array([pipeline.frontend.span(each) for each in frames])
        packed = Sequences.pack(frames)
        return cls(Sequences(pipeline.finish(packed.frames), packed.offsets), spans, samples)

    def __len__(self) -> int:
        return len(self.sequences)

    def part(self, start: int, stop: int) -> Self:
        parts = self.sequences.part(start, stop), self.spans[start:stop], self.samples[start:stop]
        return type(self)(*parts)
