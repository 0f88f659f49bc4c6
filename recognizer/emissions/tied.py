"""Mixtures of Gaussians that all share one full covariance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recognizer.core.bank import Counts
from recognizer.emissions.full import FullGaussianMixtures, moments_of
from recognizer.emissions.mixture import UNSEEN
from recognizer_features.base.stored import stored


@stored("tied-gaussian-mixtures")
@dataclass(frozen=True, eq=False)
class TiedMixtures(FullGaussianMixtures):
    """The covariance is the scatter of all frames, each about its own component's mean."""

    def reestimate(self, counts: Counts, *, smooth: bool = True) -> Self:
        sums = counts.rows[counts.rows[..., -1] > UNSEEN]
        if not len(sums):
            return self
        means, scatters = self.gaussians(sums / sums[:, -1:])
        pooled = sums[:, -1] @ moments_of(0 * means, scatters)
        _, shared = self.gaussians(self._estimate(pooled[None], self.shrinkage * smooth))
        free = super().reestimate(counts, smooth=smooth)
        means, _ = self.gaussians(free.moments.reshape(self.weights.size, -1))
        return replace(free, moments=moments_of(means, shared).reshape(free.moments.shape))

    def _closeness(self, moments: np.ndarray) -> np.ndarray:
        return super()._closeness(moments) / len(moments)

    def free_parameters(self) -> dict[str, int]:
        dims = len(self.centre)
        return super().free_parameters() | {"covariances": dims * (dims + 1) // 2}
