"""Mixtures of Gaussians that depend on the previous frame (explicit time correlation)."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.emissions.exponential import ExponentialMixtures
from recognizer.recipe import Recipe
from recognizer_features import scaling
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline

# How far the halves of a split component move apart, in standard deviations.
_SPLIT_OFFSET = 0.3
_LEAST_SPREAD = 1e-6


class _Regression(NamedTuple):
    """Of each column on its previous value, whose mean and variance are `before` and `spread`."""

    mean: np.ndarray  # (n, dims), like the others
    slope: np.ndarray
    variance: np.ndarray
    before: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, moments: np.ndarray) -> Self:
        mean, before, squares, products, earlier = np.split(moments[..., :-1], 5, axis=-1)
        spread = (earlier - before**2).clip(_LEAST_SPREAD)
        slope = (products - mean * before) / spread
        return cls(mean, slope, squares - mean**2 - slope**2 * spread, before, spread)

    @property
    def intercept(self) -> np.ndarray:
        return self.mean - self.slope * self.before

    @property
    def moments(self) -> np.ndarray:
        mean, slope, variance, before, spread = self
        squares = mean**2 + variance + slope**2 * spread
        products, earlier = mean * before + slope * spread, before**2 + spread
        return np.concatenate([mean, before, squares, products, earlier, mean[..., :1] ** 0], -1)


@stored("conditional-gaussian-mixtures")
@dataclass(frozen=True, eq=False)
class ConditionalMixtures(ExponentialMixtures):
    """Each column is Gaussian around a linear function of its value in the previous frame.

    The statistics are `[z, p, z z, z p, p p, 1]` of a frame `z` and the one before it, `p`, less
    the corpus mean `centre` (dims,) and over the corpus `deviation` (dims,). That mean stands
    before the first frame. Components are drawn toward independent frames like the corpus's, and
    no variance is below `floor`.
    """

    centre: np.ndarray
    deviation: np.ndarray
    floor: float

    options = ("mixtures", "frames_per_component", "variance_floor")
    order_criteria = ()

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Self:
        centre, spread = scaling.moments(frames)
        deviation = np.sqrt(np.where(spread > 0, spread, 1.0))
        moments = np.tile(_independent(len(centre)), (count, 1, 1))
        floor = recipe.variance_floor
        return cls(np.ones((count, 1)), moments, recipe.shrinkage, centre, deviation, floor)

    @property
    def context(self) -> int:
        return 1

    def _points(self, sequences: Sequences) -> np.ndarray:
        frames = (sequences.frames[:, : len(self.centre)] - self.centre) / self.deviation
        previous = np.roll(frames, 1, axis=0)
        previous[sequences.offsets[:-1]] = 0
        return np.hstack([frames, previous])

    def _statistics(self, frames: np.ndarray) -> np.ndarray:
        now, before = np.hsplit(frames, 2)
        return np.column_stack([frames, now**2, now * before, before**2, np.ones(len(frames))])

    def _natural(self, moments: np.ndarray) -> np.ndarray:
        fit = _Regression.of(moments)
        a, b = fit.intercept, fit.slope
        terms = [each / fit.variance for each in (a, -a * b, -0.5, b, -0.5 * b**2)]
        volumes = np.log(2 * np.pi * fit.variance * self.deviation**2)
        return np.column_stack([*terms, -0.5 * (a**2 / fit.variance + volumes).sum(axis=1)])

    def _estimate(self, sums: np.ndarray, shrinkage: float) -> np.ndarray:
        sums = sums + shrinkage * _independent(len(self.centre))
        fit = _Regression.of(sums / sums[:, -1:])
        return fit._replace(variance=fit.variance.clip(self.floor)).moments

    def _closeness(self, moments: np.ndarray) -> np.ndarray:
        fit = _Regression.of(moments)
        errors = 1 + fit.intercept**2 + fit.slope**2
        return 0.5 * (1 - np.log(fit.variance) - errors / fit.variance).sum(axis=1)

    def _keeping_spread(self, moved: Self) -> Self:
        old, new = _Regression.of(self.moments), _Regression.of(moved.moments)
        # Only the intercept moves, by the mean of what the old regression leaves unexplained.
        mean = new.mean - old.slope * (new.before - old.before)
        return replace(moved, moments=old._replace(mean=mean).moments)

    def _moved(self, moments: np.ndarray, sides: np.ndarray) -> np.ndarray:
        fit = _Regression.of(moments)
        offsets = _SPLIT_OFFSET * sides[:, None] * np.sqrt(fit.variance)
        return fit._replace(mean=fit.mean + offsets).moments

    def free_parameters(self) -> dict[str, int]:
        """The means and the previous means make one intercept."""
        return super().free_parameters() | {"previous_means": 0}

    def _described(self, moments: np.ndarray) -> dict[str, np.ndarray]:
        fit = _Regression.of(moments)
        return {
            "means": self.centre + self.deviation * fit.mean,
            "previous_means": self.centre + self.deviation * fit.before,
            "slopes": fit.slope,
            "variances": self.deviation**2 * fit.variance,
        }

    def _draw(self, moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The frames form one sequence."""
        fit = _Regression.of(moments)
        frames = rng.normal(fit.intercept, np.sqrt(fit.variance))
        for index in range(1, len(frames)):
            frames[index] += fit.slope[index] * frames[index - 1]
        return self.centre + self.deviation * frames


def _independent(dims: int) -> np.ndarray:
    return np.append(np.repeat([0.0, 0.0, 1.0, 0.0, 1.0], dims), 1.0)
