"""Mixtures of Gaussians with full covariance."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recognizer.core.bank import Counts
from recognizer.emissions.exponential import ExponentialMixtures
from recognizer.emissions.mixture import UNSEEN
from recognizer.errors import UsageError
from recognizer.recipe import Recipe
from recognizer_features import scaling
from recognizer_features.base.compiled import each, kernel
from recognizer_features.base.precision import precision_of
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline

MOST_DIMS = 128
# How far the halves of a split component move along its longest axis, in standard deviations.
_SPLIT_OFFSET = 0.3


@kernel
def _upper_products(points: np.ndarray, products: np.ndarray) -> None:
    """The upper triangle, row by row, of each point's outer product with itself."""
    size = points.shape[1]
    for index in range(len(points)):
        for row in range(size):
            before = np.uint64(row * size - row * (row + 1) // 2)
            factor = points[index, row]
            for column in each(row, size):
                products[index, before + column] = factor * points[index, column]


@stored("full-gaussian-mixtures")
@dataclass(frozen=True, eq=False)
class FullGaussianMixtures(ExponentialMixtures):
    """The statistics are the upper triangle of the outer product of `[z, 1]` with itself.

    `z` is the frame less the corpus mean `centre` (dims,), over the corpus `deviation` (dims,).
    In those units covariances are drawn toward the identity, and no direction has a variance
    below `floor`.
    """

    centre: np.ndarray
    deviation: np.ndarray
    floor: float

    options = ("mixtures", "frames_per_component", "variance_floor")

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Self:
        return cls.flat(frames, count, shrinkage=recipe.shrinkage, floor=recipe.variance_floor)

    @classmethod
    def flat(cls, frames: np.ndarray, count: int, *, shrinkage: float, floor: float) -> Self:
        """`count` densities, each the one diagonal Gaussian that fits `frames` (frames, dims)."""
        dims = frames.shape[1]
        if dims > MOST_DIMS:
            raise UsageError(f"--emission full takes up to {MOST_DIMS} columns, not {dims}")
        centre, spread = scaling.moments(frames)
        deviation = np.sqrt(np.where(spread > 0, spread, 1.0))
        moments = np.tile(_triangle(np.eye(dims + 1)), (count, 1, 1))
        # Each column has (dims + 1) / 2 entries of the covariance to estimate, and not just one.
        shrinkage *= (dims + 1) / 2
        return cls(np.ones((count, 1)), moments, shrinkage, centre, deviation, floor)

    def gaussians(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means (n, dims) and covariances (n, dims, dims) of `z`, from (n, statistics)."""
        size = len(self.centre) + 1
        rows, columns = np.triu_indices(size)
        products = np.empty((len(moments), size, size))
        products[:, rows, columns] = products[:, columns, rows] = moments
        means = products[:, -1, :-1]
        return means, products[:, :-1, :-1] - _outer(means)

    def relative_variances(self) -> np.ndarray:
        """(densities, components, dims) along each one's own axes, in the units of `floor`."""
        covariances = self.gaussians(self.moments.reshape(self.weights.size, -1))[1]
        return np.linalg.eigvalsh(covariances).reshape(*self.weights.shape, -1)

    def split(self, counts: Counts, most: int, fewest_frames: float) -> Self:
        """A covariance needs more frames than it has columns, whatever the recipe allows."""
        return super().split(counts, most, max(fewest_frames, 4 * len(self.centre)))

    def _keeping_spread(self, moved: Self) -> Self:
        rows, columns = np.triu_indices(len(self.centre) + 1)
        old, new = (each.moments[..., columns == columns[-1]] for each in (self, moved))
        shift = new[..., rows] * new[..., columns] - old[..., rows] * old[..., columns]
        return replace(moved, moments=self.moments + shift)

    def reestimate_except(self, counts: Counts, fixed: Collection[str]) -> Self:
        if "means" in fixed:
            # The statistics of frames that scatter about the old means as these do.
            frames, seen = counts.rows[..., -1:], counts.rows[..., -1] > UNSEEN
            means, scatters = self.gaussians(counts.rows[seen] / frames[seen])
            old, rows = self.gaussians(self.moments[seen])[0], counts.rows.copy()
            rows[seen] = frames[seen] * moments_of(old, scatters + _outer(means - old))
            counts = Counts(rows)
        moved = super().reestimate_except(counts, {"weights"} & {*fixed})
        return self._keeping_spread(moved) if "covariances" in fixed else moved

    def free_parameters(self) -> dict[str, int]:
        components, dims = int((self.weights > 0).sum()), len(self.centre)
        return super().free_parameters() | {"covariances": components * dims * (dims + 1) // 2}

    def _statistics(self, frames: np.ndarray) -> np.ndarray:
        size = len(self.centre) + 1
        points = np.ones((len(frames), size), precision_of(frames))
        points[:, :-1] = (frames[:, : size - 1] - self.centre) / self.deviation
        products = np.empty((len(frames), size * (size + 1) // 2), points.dtype)
        _upper_products(points, products)
        return products

    def _natural(self, moments: np.ndarray) -> np.ndarray:
        means, covariances = self.gaussians(moments)
        precisions = np.linalg.inv(covariances)
        pulls = np.einsum("nij,nj->ni", precisions, means)
        volumes = np.linalg.slogdet(covariances)[1] + np.log(2 * np.pi * self.deviation**2).sum()
        form = _bordered(precisions, -pulls, np.vecdot(means, pulls) + volumes)
        # An entry off the diagonal stands for its mirror image as well.
        return _triangle(form * (0.5 * np.eye(form.shape[1]) - 1))

    def _estimate(self, sums: np.ndarray, shrinkage: float) -> np.ndarray:
        frames = sums[:, -1, None]
        means, scatter = self.gaussians(sums / frames)
        variances, axes = np.linalg.eigh(scatter)
        variances = ((frames * variances + shrinkage) / (frames + shrinkage)).clip(self.floor)
        return moments_of(means, (axes * variances[:, None]) @ axes.mT)

    def _closeness(self, moments: np.ndarray) -> np.ndarray:
        variances = np.linalg.eigvalsh(self.gaussians(moments)[1])
        return 0.5 * (1 - np.log(variances) - 1 / variances).sum(axis=1)

    def _moved(self, moments: np.ndarray, sides: np.ndarray) -> np.ndarray:
        means, covariances = self.gaussians(moments)
        variances, axes = np.linalg.eigh(covariances)
        longest = axes[..., -1] * np.sqrt(variances[:, -1:])
        return moments_of(means + _SPLIT_OFFSET * sides[:, None] * longest, covariances)

    def _described(self, moments: np.ndarray) -> dict[str, np.ndarray]:
        means, covariances = self.gaussians(moments)
        return {
            "means": self.centre + self.deviation * means,
            "covariances": np.outer(self.deviation, self.deviation) * covariances,
        }

    def _draw(self, moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        means, covariances = self.gaussians(moments)
        noise = np.linalg.cholesky(covariances) @ rng.normal(size=(*means.shape, 1))
        return self.centre + self.deviation * (means + noise[..., 0])


def _outer(vectors: np.ndarray) -> np.ndarray:
    return vectors[:, :, None] * vectors[:, None]


def _triangle(matrices: np.ndarray) -> np.ndarray:
    rows, columns = np.triu_indices(matrices.shape[-1])
    return matrices[..., rows, columns]


def _bordered(matrices: np.ndarray, edges: np.ndarray, corners: np.ndarray | float) -> np.ndarray:
    """(n, dims, dims) with one more column, and a row of which only the corner matters."""
    bordered = np.pad(matrices, ((0, 0), (0, 1), (0, 1)))
    bordered[:, :-1, -1], bordered[:, -1, -1] = edges, corners
    return bordered


def moments_of(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The inverse of `FullGaussianMixtures.gaussians`."""
    return _triangle(_bordered(covariances + _outer(means), means, 1.0))
