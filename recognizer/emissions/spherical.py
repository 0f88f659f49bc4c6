"""Mixtures of Gaussians that each have one variance for all columns."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recognizer.core.bank import Counts
from recognizer.emissions.gaussian import GaussianMixtures
from recognizer_features.base.stored import stored


@stored("spherical-gaussian-mixtures")
@dataclass(frozen=True, eq=False)
class SphericalMixtures(GaussianMixtures):
    """The columns of `variances` are equal. The floor is that of the narrowest column."""

    order_criteria = ("bic", "held-out")

    @property
    def origins(self) -> np.ndarray:
        return self.means

    def reestimate(self, counts: Counts, *, smooth: bool = True) -> Self:
        free = GaussianMixtures.reestimate(replace(self, floor=0.0), counts, smooth=smooth)
        shared = free.variances.mean(axis=2, keepdims=True).clip(self.floor * self.spread.min())
        variances = shared.repeat(len(self.spread), axis=2)
        return replace(self, weights=free.weights, means=free.means, variances=variances)

    def free_parameters(self) -> dict[str, int]:
        return super().free_parameters() | {"variances": int((self.weights > 0).sum())}
