"""Mixtures of von Mises-Fisher densities, for frames whose direction is all that counts."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recognizer.core.bank import ScoreRange
from recognizer.emissions.exponential import ExponentialMixtures
from recognizer.recipe import Recipe
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline

# A few takes cannot show how people vary, so the concentration is not learned.
_CONCENTRATION = 10.0
_CHANCE_COSINE = 0.2  # about what other talk gets along its best path through a word
_SPLIT_OFFSET = 0.1
_TINY = 1e-20
_TERMS = 40


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.vecdot(vectors, vectors) + _TINY)[..., None]


@stored("von-mises-fisher-mixtures")
@dataclass(frozen=True, eq=False)
class VonMisesFisherMixtures(ExponentialMixtures):
    """The statistics are `[x, 1]` of unit frames, so the moments are mean resultant vectors.

    A log density is `concentration` times the cosine to the mean, plus `log_normaliser`. Means
    are drawn toward the corpus's, `centre` (dims,).
    """

    centre: np.ndarray
    concentration: float
    log_normaliser: float

    reads = "directions"
    features = ("pretrained",)
    purpose = "is for the unit frames of the pretrained front end"
    lent_strength = 0.01  # there is no spread to lend

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Self:
        return cls.flat(frames, count, shrinkage=recipe.shrinkage)

    @classmethod
    def flat(
        cls,
        frames: np.ndarray,
        count: int,
        *,
        shrinkage: float,
        concentration: float = _CONCENTRATION,
    ) -> Self:
        """`count` densities, each around the mean of the unit `frames` (frames, dims)."""
        centre, half = frames.mean(axis=0, dtype=np.float64), frames.shape[1] / 2
        log_area = math.log(2) + half * math.log(math.pi) - math.lgamma(half)
        # The series of 0F1(half; concentration^2 / 4), which is the mean of exp(k cos).
        orders = np.arange(1, _TERMS + concentration)
        terms = np.log(concentration**2 / 4 / (orders * (half + orders - 1))).cumsum()
        log_normaliser = -log_area - float(np.logaddexp.reduce(terms, initial=0.0))
        moments = np.tile(np.append(centre, 1.0), (count, 1, 1))
        return cls(np.ones((count, 1)), moments, shrinkage, centre, concentration, log_normaliser)

    @property
    def resultants(self) -> np.ndarray:
        """(densities, dims) the mean of the frames that each density has learned from."""
        return np.einsum("dc,dcx->dx", self.weights, self.moments[..., :-1])

    def extended(self, means: np.ndarray) -> Self:
        """With a density of one component more for each of `means` (n, dims)."""
        weights = np.eye(1, self.weights.shape[1]).repeat(len(means), axis=0)
        moments = weights[..., None] * self._statistics(means)[:, None]
        return replace(
            self,
            weights=np.vstack([self.weights, weights]),
            moments=np.vstack([self.moments, moments]),
        )

    @property
    def score_range(self) -> ScoreRange:
        chance = self.log_normaliser + self.concentration * _CHANCE_COSINE
        return ScoreRange(chance, self.log_normaliser + self.concentration)

    def _statistics(self, frames: np.ndarray) -> np.ndarray:
        return np.column_stack([frames, np.ones(len(frames), np.float32)])

    def _natural(self, moments: np.ndarray) -> np.ndarray:
        constants = np.full(len(moments), self.log_normaliser)
        return np.column_stack([self.concentration * _unit(moments[:, :-1]), constants])

    def _estimate(self, sums: np.ndarray, shrinkage: float) -> np.ndarray:
        sums = sums + shrinkage * np.append(self.centre, 1.0)
        return sums / sums[:, -1:]

    def _closeness(self, moments: np.ndarray) -> np.ndarray:
        nearness = _unit(moments[:, :-1]) @ self.centre
        return self.concentration * (nearness - np.linalg.norm(self.centre))

    def _moved(self, moments: np.ndarray, sides: np.ndarray) -> np.ndarray:
        # With no spread to go by, any direction will do that has nothing to do with the mean.
        sideways = np.roll(moments[:, :-1], 1, axis=1) * np.resize([1, -1], len(self.centre))
        moved = moments.copy()
        moved[:, :-1] += _SPLIT_OFFSET * sides[:, None] * sideways
        return moved

    def _described(self, moments: np.ndarray) -> dict[str, np.ndarray]:
        concentrations = np.full(len(moments), self.concentration)
        return {"means": _unit(moments[:, :-1]), "concentrations": concentrations}

    def _draw(self, moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        from scipy.stats import vonmises_fisher

        means, drawn = _unit(moments[:, :-1]), np.empty_like(moments[:, :-1])
        for mean in np.unique(means, axis=0):
            rows = (means == mean).all(axis=1)
            drawn[rows] = vonmises_fisher.rvs(mean, self.concentration, rows.sum(), rng)
        return drawn
