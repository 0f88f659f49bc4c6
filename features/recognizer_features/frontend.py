"""What every front end offers."""

from typing import Any, Protocol

import numpy as np


class FrontEnd(Protocol):
    """Turns one sample into frames. It holds all that it needs, so it is saved in the model."""

    @property
    def streams(self) -> tuple[int, ...]:
        """Widths of the leading column groups that densities model (static, delta, ...).

        Columns past their sum are extra input for a network.
        """

    @property
    def alphabet(self) -> int:
        """How many symbols there are if frames are symbols, and 0 if they are real numbers."""

    def extract(self, sample: Any) -> np.ndarray:
        """At least one frame: (frames, dims) finite float32, or (frames, 1) int32 symbols."""

    def variant(self, sample: Any, rng: np.random.Generator) -> np.ndarray:
        """Like `extract`, of the sample as another person, room or pen might have made it."""

    def span(self, frames: np.ndarray) -> tuple[int, int]:
        """Start and stop of the part of `frames` that is the word and not silence around it."""

    def locate(self, sample: Any) -> np.ndarray:
        """Where each extracted frame lies: (frames,) seconds, or (frames, 2) points on the ink."""
