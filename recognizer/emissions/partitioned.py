"""Partitioned mixtures of Gaussian autoregressive processes, for frames of a waveform."""

from dataclasses import dataclass

import numpy as np

from recognizer.emissions.autoregressive import AutoregressiveMixtures
from recognizer_features.base.stored import stored


@stored("partitioned-autoregressive-mixtures")
@dataclass(frozen=True, eq=False)
class PartitionedMixtures(AutoregressiveMixtures):
    """A state's filters are a codebook: a frame is scored by the nearest alone, and trains it.

    The density is that filter's, divided by the number of filters, so the weights are all equal.
    """

    def __post_init__(self) -> None:
        alive = self.weights > 0
        object.__setattr__(self, "weights", alive / alive.sum(axis=1, keepdims=True))

    def _mix(self, components: np.ndarray) -> np.ndarray:
        values, nearest = components.max(axis=1), components.argmax(axis=1, keepdims=True)
        components[:] = np.arange(components.shape[1])[:, None] == nearest
        return values
