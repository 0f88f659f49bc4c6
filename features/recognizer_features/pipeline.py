"""All the steps from a sample to what the densities see, with what they learned in training."""

from dataclasses import dataclass

import numpy as np

from recognizer_features.base.stored import stored
from recognizer_features.frontend import FrontEnd
from recognizer_features.quantiser import Quantiser
from recognizer_features.scaling import Scaler


@stored("encoder")
@dataclass(frozen=True, eq=False)
class FeaturePipeline:
    frontend: FrontEnd
    scaler: Scaler | None = None
    quantiser: Quantiser | None = None

    @property
    def alphabet(self) -> int:
        """How many symbols `finish` gives, or 0 if it gives real numbers."""
        return max(self.quantiser.sizes) if self.quantiser else self.frontend.alphabet

    def finish(self, frames: np.ndarray) -> np.ndarray:
        """Scale and quantise the front end's `frames` (frames, dims)."""
        if self.scaler:
            frames = self.scaler.apply(frames)
        return self.quantiser.encode(frames) if self.quantiser else frames
