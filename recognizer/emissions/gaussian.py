"""Mixtures of Gaussians with diagonal covariance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recognizer.core.bank import Counts, Scores
from recognizer.core.sequences import Sequences
from recognizer.emissions import conjugate, mixture
from recognizer.emissions.conjugate import ConjugatePrior
from recognizer.emissions.family import Family
from recognizer.recipe import Recipe
from recognizer_features.base.compiled import each, kernel
from recognizer_features.base.precision import is_double, precision_of
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.scaling import moments

# How far the two halves of a split component move apart, in standard deviations.
_SPLIT_OFFSET = 0.2
_LOWEST_SCORE = -1e300  # of a frame whose squared distance overflows
_FRAMES_AT_ONCE = 512


@kernel
def _powers(frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """`[x, x * x, 1]` of the leading columns of `frames`, less `centre`: (frames, 2 dims + 1)."""
    dims = len(centre)
    powers = np.empty((len(frames), 2 * dims + 1), np.float32)
    for index in range(len(frames)):
        frame, first, second = frames[index], powers[index], powers[index, dims:]
        for dim in range(dims):
            value = frame[dim] - centre[dim]
            first[dim] = value
            second[dim] = value * value
        second[dims] = 1.0
    return powers


@kernel
def _subtract_distances(
    columns: np.ndarray, means: np.ndarray, gains: np.ndarray, logs: np.ndarray
) -> None:
    """Take from `logs` (components, densities, frames) the squares of `gains * (x - means)`.

    `columns` is (dims, frames); `means` and `gains` are (densities, components, dims).
    """
    for start in range(0, columns.shape[1], _FRAMES_AT_ONCE):
        stop = min(start + _FRAMES_AT_ONCE, columns.shape[1])
        for density, component, dim in np.ndindex(means.shape):
            mean, gain = means[density, component, dim], gains[density, component, dim]
            for frame in each(start, stop):
                distance = gain * (columns[dim, frame] - mean)
                logs[component, density, frame] -= distance * distance


@kernel
def _add_powers(
    frames: np.ndarray, origins: np.ndarray, weights: np.ndarray, least: float, sums: np.ndarray
) -> None:
    """Add `[x, x * x, 1]`, about each component's own origin, to its row of `sums`.

    `origins` is (densities, components, dims), and `weights` (components, densities, frames).
    """
    dims = origins.shape[2]
    for density, component in np.ndindex(origins.shape[:2]):
        origin, first = origins[density, component], sums[density, component]
        second = first[dims:]
        for frame in range(len(frames)):
            weight = weights[component, density, frame]
            if abs(weight) > least:
                for dim in each(0, dims):
                    value = frames[frame, dim] - origin[dim]
                    first[dim] += weight * value
                    second[dim] += weight * value * value
                second[dims] += weight


@stored("gaussian-mixtures")
@dataclass(frozen=True, eq=False)
class GaussianMixtures(Family):
    """`weights` (densities, components); `means` and `variances` (densities, components, dims).

    The statistics, (densities, components, 2 dims + 1), are `[x, x * x, 1]` about the corpus mean
    `centre` (dims,). In single precision a batch is scored by one matrix product with them. That
    cancels for a narrow Gaussian far from the centre, so in double precision each distance is from
    the component's own mean. Variances are drawn toward the corpus variance `spread` (dims,) as if
    by `shrinkage` frames, and stay above `floor` times it.
    """

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    shrinkage: float
    floor: float

    options = ("mixtures", "frames_per_component", "variance_floor", "measurement_variance")
    order_criteria = ("bic", "held-out", "penalized-ml", "mixture")

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Self:
        return cls.flat(frames, count, shrinkage=recipe.shrinkage, floor=recipe.variance_floor)

    @classmethod
    def flat(cls, frames: np.ndarray, count: int, *, shrinkage: float, floor: float) -> Self:
        """`count` densities, each the one Gaussian that fits `frames` (frames, dims)."""
        centre, spread = moments(frames)
        spread = np.where(spread > 0, spread, 1.0)
        means, variances = np.tile(centre, (count, 1, 1)), np.tile(spread, (count, 1, 1))
        centre = centre.astype(precision_of(frames))
        return cls(np.ones((count, 1)), means, variances, centre, spread, shrinkage, floor)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def origins(self) -> np.ndarray:
        """(densities, components, dims) what each component's statistics are taken about."""
        return np.broadcast_to(self.centre, self.means.shape)

    @cached_property
    def _coefficients(self) -> np.ndarray:
        means, precisions = self.means - self.centre, 1 / self.variances
        pulls, dims = means * precisions, len(self.centre)
        constants = np.einsum("dcx->dc", np.log(self.variances)) + dims * np.log(2 * np.pi)
        constants += np.einsum("dcx,dcx->dc", means, pulls)
        precisions *= -0.5
        parts = pulls, precisions, (mixture.log_weights(self.weights) - constants / 2)[..., None]
        coefficients = np.concatenate(parts, axis=2, dtype=np.float32)
        return np.ascontiguousarray(coefficients.swapaxes(0, 1))

    def score(self, sequences: Sequences, densities: np.ndarray) -> Scores:
        if sequences.frames.shape[1] < len(self.centre):
            raise ValueError("the frames have fewer columns than the densities")
        if double := is_double(sequences.frames):
            points = np.ascontiguousarray(sequences.frames[:, : len(self.centre)], np.float64)
            components = self._weighted_densities(points.T.copy(), densities)
        else:
            points = _powers(sequences.frames, self.centre)
            components = mixture.weighted_densities(self._coefficients, densities, points)
        mixed = mixture.mix(components, double)
        return Scores(mixed.values, densities, sequences.offsets, (points, mixed))

    def _weighted_densities(self, columns: np.ndarray, densities: np.ndarray) -> np.ndarray:
        """(components, densities, frames) logs in double precision, of (dims, frames) `columns`."""
        variances = self.variances[densities]
        peaks = mixture.log_weights(self.weights[densities], -np.inf)
        peaks -= np.log(2 * np.pi * variances).sum(axis=2) / 2
        logs = np.repeat(peaks.T[..., None], columns.shape[1], axis=2)
        _subtract_distances(columns, self.means[densities], (2 * variances) ** -0.5, logs)
        return logs.clip(_LOWEST_SCORE, out=logs)

    def collect(self, scores: Scores, occupancy: np.ndarray) -> Counts:
        points, mixed = scores.detail
        if not is_double(points):
            return Counts(mixed.collect(points, occupancy))
        origins = np.ascontiguousarray(self.origins[scores.densities], np.float64)
        sums = np.zeros((*origins.shape[:2], 2 * len(self.centre) + 1))
        _add_powers(points, origins, mixed.shares() * occupancy, mixture.LEAST_OCCUPANCY, sums)
        return Counts(sums)

    def reestimate(self, counts: Counts, *, smooth: bool = True) -> Self:
        dims = len(self.centre)
        sums, squares, frames = np.split(counts.rows, [dims, 2 * dims], axis=2)
        seen = frames > mixture.UNSEEN
        divisor = np.where(seen, frames, 1.0)
        means = sums / divisor
        prior = self.shrinkage if smooth else 0.0
        variances = (squares - sums * means + prior * self.spread) / (divisor + prior)
        weights = mixture.reestimate_weights(self.weights, frames[..., 0], smooth)
        return replace(
            self,
            weights=np.where(seen.any(axis=1), weights, self.weights),
            means=np.where(seen, means + self.origins, self.means),
            variances=np.where(seen, variances.clip(self.floor * self.spread), self.variances),
        )

    def log_prior(self) -> float:
        ratios = self.spread / self.variances[self.weights > 0]
        closeness = float((np.log(ratios) - ratios + 1).sum())
        return 0.5 * self.shrinkage * closeness + mixture.weight_log_prior(self.weights)

    def expected_counts(self) -> Counts:
        means = self.means - self.origins
        parts = [means, means**2 + self.variances, np.ones_like(means[..., :1])]
        return Counts(self.weights[..., None] * np.concatenate(parts, axis=2))

    def _keeping_spread(self, moved: Self) -> Self:
        return replace(moved, variances=self.variances)

    def conjugate_prior(self, frames: np.ndarray) -> ConjugatePrior:
        """Worth one average frame."""
        # Training may have narrowed the spread since.
        spread = np.maximum(self.spread, frames[:, : len(self.spread)].var(axis=0))
        dims, units = len(spread), np.r_[np.sqrt(spread), spread, 1]
        prior = np.r_[np.zeros(dims), np.ones(dims), 1]
        base = -0.5 * len(frames) * np.log(2 * np.pi * spread).sum()
        return ConjugatePrior(
            2 * dims, prior, conjugate.normal_gamma, lambda rows: rows[:, 0] / units, base
        )

    def split(self, counts: Counts, most: int, fewest_frames: float) -> Self:
        frames = counts.rows[..., -1]
        parents, weights, sides = mixture.plan_split(self.weights, frames, most, fewest_frames)
        if not sides.any():
            return self
        parent = np.arange(len(self))[:, None], parents
        variances = self.variances[parent]
        means = self.means[parent] + _SPLIT_OFFSET * sides[..., None] * np.sqrt(variances)
        return replace(self, weights=weights, means=means, variances=variances)

    def select(self, densities: np.ndarray) -> Self:
        return replace(
            self,
            weights=self.weights[densities],
            means=self.means[densities],
            variances=self.variances[densities],
        )

    def parameters(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "means": self.means, "variances": self.variances}

    def sample(self, densities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        chosen = densities, mixture.draw(self.weights[densities], rng)
        return rng.normal(self.means[chosen], np.sqrt(self.variances[chosen]))
