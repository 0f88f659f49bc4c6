"""Partitioned mixtures of Gaussian autoregressive processes, for frames of a waveform."""

from dataclasses import dataclass

import numpy as np

from recognizer.emissions.autoregressive import AutoregressiveMixtures
from recognizer.emissions.mixture import Mixed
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

    def _mix(self, components: np.ndarray, double: bool) -> Mixed:
        values, nearest = components.max(axis=0), components.argmax(axis=0)
        components[:] = np.arange(len(components))[:, None, None] == nearest
        return Mixed(values, components, np.ones_like(values))
