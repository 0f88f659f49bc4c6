"""Mixtures of Poisson distributions, for frames of counts."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from recognizer.emissions import conjugate
from recognizer.emissions.conjugate import ConjugatePrior
from recognizer.emissions.exponential import ExponentialMixtures
from recognizer.recipe import Recipe
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline

# Keeps a count possible in a column where a state saw only zeros.
_LOWEST_RATE = 1e-6
# How far the halves of a split component move apart, in standard deviations of a large count.
_SPLIT_OFFSET = 0.3


def log_factorials(counts: np.ndarray) -> np.ndarray:
    if counts.max() < counts.size:  # A table is then sooner made than the counts are sorted.
        values, places = np.arange(max(counts.max(), 0) + 1), counts.clip(0).astype(np.intp)
    else:
        values, places = np.unique(counts.clip(0), return_inverse=True)
    return np.array([math.lgamma(value + 1) for value in values.tolist()])[places]


@stored("poisson-mixtures")
@dataclass(frozen=True, eq=False)
class PoissonMixtures(ExponentialMixtures):
    """The statistics are `[counts, 1]`, so the moments are the rates of independent columns.

    Rates are drawn toward the corpus rates `background` (dims,).
    """

    background: np.ndarray

    reads = "counts"
    features = ("raw",)
    purpose = "is for frames of counts"
    order_criteria: ClassVar[tuple[str, ...]] = ("bic", "held-out", "penalized-ml", "mixture")

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Self:
        return cls.flat(frames, count, shrinkage=recipe.shrinkage)

    @classmethod
    def flat(cls, frames: np.ndarray, count: int, *, shrinkage: float) -> Self:
        """`count` densities, each with the mean of `frames` (frames, dims) as its rates."""
        background = frames.mean(axis=0, dtype=np.float64).clip(_LOWEST_RATE)
        moments = np.tile(np.append(background, 1.0), (count, 1, 1))
        return cls(np.ones((count, 1)), moments, shrinkage, background)

    def conjugate_prior(self, frames: np.ndarray) -> ConjugatePrior:
        """Worth one average frame. A column of zeros gets one count, or it would have no prior."""
        prior = np.r_[self.background.clip(1 / len(frames)), 1]
        base = -conjugate.log_gamma(frames + 1.0).sum()
        return ConjugatePrior(len(prior) - 1, prior, conjugate.gamma, lambda rows: rows[:, 0], base)

    def _statistics(self, frames: np.ndarray) -> np.ndarray:
        return np.column_stack([frames, np.ones(len(frames))])

    def _base(self, frames: np.ndarray) -> np.ndarray:
        return -log_factorials(frames) @ np.ones(frames.shape[1])

    def _natural(self, moments: np.ndarray) -> np.ndarray:
        rates = moments[:, :-1]
        return np.column_stack([np.log(rates), -rates.sum(axis=1)])

    def _estimate(self, sums: np.ndarray, shrinkage: float) -> np.ndarray:
        sums = sums + shrinkage * np.append(self.background, 1.0)
        return (sums / sums[:, -1:]).clip(_LOWEST_RATE)

    def _closeness(self, moments: np.ndarray) -> np.ndarray:
        ratios = moments[:, :-1] / self.background
        return (np.log(ratios) - ratios + 1) @ self.background

    def _moved(self, moments: np.ndarray, sides: np.ndarray) -> np.ndarray:
        rates = moments[:, :-1]
        rates = rates * np.exp(_SPLIT_OFFSET * sides[:, None] / np.sqrt(1 + rates))
        return np.column_stack([rates.clip(_LOWEST_RATE), moments[:, -1]])

    def _described(self, moments: np.ndarray) -> dict[str, np.ndarray]:
        return {"rates": moments[:, :-1]}

    def _draw(self, moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.poisson(moments[:, :-1]).astype(np.float64)
