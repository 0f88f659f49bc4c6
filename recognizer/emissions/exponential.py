"""Mixtures whose log densities are linear in some statistics of a frame."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recognizer.core.bank import Counts, Scores
from recognizer.core.sequences import Sequences
from recognizer.emissions import mixture
from recognizer.emissions.family import Family
from recognizer_features.base.precision import is_double, precision_of

_STATISTICS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class ExponentialMixtures(Family):
    """`weights` (densities, components) and `moments` (densities, components, statistics).

    A component is held as the mean of its statistics, the last of which is always 1. Scoring is
    then a matrix product, and the best estimate is an average. A family's prior is worth
    `shrinkage` frames. Its own methods see components as (n, statistics) rows.
    """

    weights: np.ndarray
    moments: np.ndarray
    shrinkage: float

    @abstractmethod
    def _statistics(self, frames: np.ndarray) -> np.ndarray:
        """(frames, statistics), in the precision that the products need."""

    @abstractmethod
    def _natural(self, moments: np.ndarray) -> np.ndarray:
        """What each statistic is multiplied by in the log density."""

    @abstractmethod
    def _estimate(self, sums: np.ndarray, shrinkage: float) -> np.ndarray:
        """Valid moments from any `sums` of statistics whose last entry is positive."""

    @abstractmethod
    def _closeness(self, moments: np.ndarray) -> np.ndarray:
        """(n,) log priors for one frame's worth of shrinkage, 0 at best."""

    @abstractmethod
    def _moved(self, moments: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """The halves of split components; `sides` (n,) are -1 or 1."""

    @abstractmethod
    def _draw(self, moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One frame from each component."""

    @abstractmethod
    def _described(self, moments: np.ndarray) -> dict[str, np.ndarray]:
        """The components' usual parameters, each (n, ...), by name."""

    def _base(self, frames: np.ndarray) -> np.ndarray | float:
        """(frames,) the term of the log density that no parameter touches."""
        return 0.0

    def _points(self, sequences: Sequences) -> np.ndarray:
        """(frames, n) what the `_statistics` are of."""
        return sequences.frames

    def _mix(self, components: np.ndarray, double: bool) -> mixture.Mixed:
        """As `mixture.mix`, which a family may replace."""
        return mixture.mix(components, double)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def _coefficients(self) -> np.ndarray:
        alive = self.weights > 0
        coefficients = np.zeros_like(self.moments)
        coefficients[alive] = self._natural(self.moments[alive])
        coefficients[..., -1] += mixture.log_weights(self.weights)
        return np.ascontiguousarray(coefficients.swapaxes(0, 1))

    @cached_property
    def _rounded(self) -> np.ndarray:
        return self._coefficients.astype(np.float32)

    def score(self, sequences: Sequences, densities: np.ndarray) -> Scores:
        frames, points = sequences.frames, self._points(sequences)
        blocks, parts = self._blocks(points), []
        for block in blocks:
            statistics = self._statistics(points[block])
            coefficients = self._rounded if statistics.dtype == np.float32 else self._coefficients
            parts.append(mixture.weighted_densities(coefficients, densities, statistics))
        components = parts.pop() if len(blocks) == 1 else np.concatenate(parts, axis=2)
        del parts
        if is_double(frames):  # a frame may be so far off that it scores below `ABSENT`
            components[self.weights[densities].T == 0] = -np.inf
        mixed = self._mix(components, is_double(frames))
        values = (mixed.values + self._base(frames)).astype(precision_of(frames), copy=False)
        detail = points, statistics if len(blocks) == 1 else None, mixed
        return Scores(values, densities, sequences.offsets, detail)

    def _blocks(self, points: np.ndarray) -> list[slice]:
        """A user's own sequence may be so long that its statistics would fill the memory."""
        size = _STATISTICS_AT_ONCE // self.moments.shape[2] if is_double(points) else len(points)
        return [slice(start, start + size) for start in range(0, len(points) or 1, size or 1)]

    def collect(self, scores: Scores, occupancy: np.ndarray) -> Counts:
        points, statistics, mixed = scores.detail
        if statistics is not None:
            return Counts(mixed.collect(statistics, occupancy))
        sums = np.zeros((len(occupancy), *self.moments.shape[1:]))
        for block in self._blocks(points):
            part = mixture.Mixed(*(array[..., block].copy() for array in mixed))
            sums += part.collect(self._statistics(points[block]), occupancy[:, block].copy())
        return Counts(sums)

    def reestimate(self, counts: Counts, *, smooth: bool = True) -> Self:
        frames = counts.rows[..., -1]
        seen = frames > mixture.UNSEEN
        moments = self.moments.copy()
        moments[seen] = self._estimate(counts.rows[seen], self.shrinkage if smooth else 0.0)
        weights = mixture.reestimate_weights(self.weights, frames, smooth)
        weights = np.where(seen.any(axis=1, keepdims=True), weights, self.weights)
        return replace(self, weights=weights, moments=moments)

    def reestimate_except(self, counts: Counts, fixed: Collection[str]) -> Self:
        moved, others = self.reestimate(counts), {*fixed} - {"weights"}
        if others and others != self.parameters().keys() - {"weights"}:
            return super().reestimate_except(counts, fixed)
        weights = self.weights if "weights" in fixed else moved.weights
        return replace(moved, weights=weights, moments=self.moments if others else moved.moments)

    def log_prior(self) -> float:
        closeness = float(self._closeness(self.moments[self.weights > 0]).sum())
        return self.shrinkage * closeness + mixture.weight_log_prior(self.weights)

    def expected_counts(self) -> Counts:
        return Counts(self.weights[..., None] * self.moments)

    def split(self, counts: Counts, most: int, fewest_frames: float) -> Self:
        frames = counts.rows[..., -1]
        parents, weights, sides = mixture.plan_split(self.weights, frames, most, fewest_frames)
        if not (halves := sides != 0).any():
            return self
        moments = self.moments[np.arange(len(self))[:, None], parents]
        moments[halves] = self._moved(moments[halves], sides[halves])
        return replace(self, weights=weights, moments=moments)

    def select(self, densities: np.ndarray) -> Self:
        return replace(self, weights=self.weights[densities], moments=self.moments[densities])

    def parameters(self) -> dict[str, np.ndarray]:
        described = self._described(self.moments.reshape(-1, self.moments.shape[2]))
        shaped = {n: a.reshape(*self.weights.shape, *a.shape[1:]) for n, a in described.items()}
        return {"weights": self.weights, **shaped}

    def sample(self, densities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._draw(self.moments[densities, mixture.draw(self.weights[densities], rng)], rng)
