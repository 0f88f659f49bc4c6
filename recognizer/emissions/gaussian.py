"""Mixtures of Gaussians with diagonal covariance."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from recognizer.core.bank import Counts, Scores
from recognizer.core.sequences import Sequences
from recognizer.emissions import conjugate, mixture
from recognizer.emissions.conjugate import ConjugatePrior
from recognizer.emissions.family import Family
from recognizer.recipe import Recipe
from recognizer_features.base.compiled import each, kernel, select
from recognizer_features.base.precision import is_double, precision_of
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.scaling import moments

# How far the two halves of a split component move apart, in standard deviations.
_SPLIT_OFFSET = 0.2
_LOWEST_SCORE = -1e300  # of a frame whose squared distance overflows
_FRAMES_AT_ONCE = 520  # rows a power of 2 apart would collide in the cache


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
def _log_densities(
    frames: np.ndarray, means: np.ndarray, gains: np.ndarray, peaks: np.ndarray, logs: np.ndarray
) -> None:
    """`logs` (components, densities, frames) get `peaks` less the squares of `gains * (x - means)`.

    `means` and `gains` are (densities, components, dims), and `peaks` (densities, components).
    """
    columns = np.empty((means.shape[2], _FRAMES_AT_ONCE))
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        count = _transpose(frames[start : start + _FRAMES_AT_ONCE], columns)
        for density, component in np.ndindex(peaks.shape):
            own = logs[component, density, start : start + count]
            for at in each(0, count):
                own[at] = peaks[density, component]
            for dim in range(len(columns)):
                mean, gain = means[density, component, dim], gains[density, component, dim]
                for at in each(0, count):
                    distance = gain * (columns[dim, at] - mean)
                    lower = own[at] - distance * distance
                    own[at] = select(lower > _LOWEST_SCORE, lower, _LOWEST_SCORE)


@kernel
def _transpose(frames: np.ndarray, columns: np.ndarray) -> int:
    """Frames are too short for a vector loop, so a few at a time are laid out by column."""
    for dim in range(len(columns)):
        for at in each(0, len(frames)):
            columns[dim, at] = frames[at, dim]
    return len(frames)


@kernel
def _add_powers(
    frames: np.ndarray, origins: np.ndarray, weights: np.ndarray, least: float, sums: np.ndarray
) -> None:
    """Add `[x, x * x, 1]`, about each component's own origin, to its row of `sums`.

    `origins` is (densities, components, dims), and `weights` (components, densities, frames).
    """
    dims, kept = origins.shape[2], np.empty(_FRAMES_AT_ONCE)
    columns = np.empty((dims, _FRAMES_AT_ONCE))
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        count = _transpose(frames[start : start + _FRAMES_AT_ONCE], columns)
        for density, component in np.ndindex(origins.shape[:2]):
            own, claims, total = weights[component, density, start : start + count], 0, 0.0
            for at in range(count):
                kept[at] = own[at] * (abs(own[at]) > least)
                claims, total = claims + (kept[at] != 0), total + kept[at]
            sums[density, component, -1] += total
            for dim in range(dims if claims else 0):
                values, origin = columns[dim], origins[density, component, dim]
                first = second = 0.0
                for at in range(count):
                    offset = values[at] - origin
                    first, second = first + kept[at] * offset, second + kept[at] * offset * offset
                sums[density, component, dim] += first
                sums[density, component, dims + dim] += second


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
    order_criteria: ClassVar[tuple[str, ...]] = ("bic", "held-out", "penalized-ml", "mixture")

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
            components = self._weighted_densities(points, densities)
        else:
            points = _powers(sequences.frames, self.centre)
            components = mixture.weighted_densities(self._coefficients, densities, points)
        mixed = mixture.mix(components, double)
        return Scores(mixed.values, densities, sequences.offsets, (points, mixed))

    def _weighted_densities(self, frames: np.ndarray, densities: np.ndarray) -> np.ndarray:
        """(components, densities, frames) logs in double precision."""
        variances = self.variances[densities]
        peaks = mixture.log_weights(self.weights[densities], -np.inf)
        peaks -= np.log(2 * np.pi * variances).sum(axis=2) / 2
        logs = np.empty((*peaks.T.shape, len(frames)))
        _log_densities(frames, self.means[densities], (2 * variances) ** -0.5, peaks, logs)
        return logs

    def collect(self, scores: Scores, occupancy: np.ndarray) -> Counts:
        points, mixed = scores.detail
        if not is_double(points):
            return Counts(mixed.collect(points, occupancy))
        origins = np.ascontiguousarray(self.origins[scores.densities], np.float64)
        sums = np.zeros((*origins.shape[:2], 2 * len(self.centre) + 1))
        weights = mixed.shares() * occupancy if len(mixed.odds) > 1 else occupancy[None]
        _add_powers(points, origins, weights, mixture.LEAST_OCCUPANCY, sums)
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

    def reestimate_except(self, counts: Counts, fixed: Collection[str]) -> Self:
        if "means" in fixed:
            # The statistics of frames that scatter about the old means as these do.
            dims, old = len(self.centre), self.means - self.origins
            sums, squares, frames = np.split(counts.rows, [dims, 2 * dims], axis=2)
            parts = frames * old, squares + 2 * old * (frames * old - sums), frames
            counts = Counts(np.concatenate(parts, axis=2))
        return replace(self.reestimate(counts), **{name: getattr(self, name) for name in fixed})

    def relative_variances(self) -> np.ndarray:
        """(densities, components, dims) in the units of `floor`."""
        return self.variances / self.spread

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
