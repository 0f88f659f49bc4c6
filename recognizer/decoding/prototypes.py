"""A classifier of ink that ignores stroke order: how near it is to each class's shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognizer_features.base.stored import stored
from recognizer_features.ink.maps import direction_maps
from recognizer_features.ink.trace import Trace
from recognizer_features.samples import Ink

_KERNEL_WIDTH = 0.6  # of exp(width * (cosine - 1)): wide, so that prototypes blend
_NOISE = 0.05
_SHARPNESS = 13.0  # puts scores on the scale that the default weights expect
# People often join strokes, and seldom break one. So only strokes too many count, up to a few.
_EXTRA_STROKE_COST, _EXTRA_STROKES = 2.0, 2


@stored("shape-judge")
@dataclass(frozen=True, eq=False)
class PrototypeClassifier:
    """Scores a drawing by how much of it a class's prototypes cannot explain.

    Direction maps are projected onto a sphere on which writers differ little. There, each class
    is a Gaussian process observed at its prototypes, and the variance left at the drawing is the
    distance: small near a prototype or a blend of them. Classes are independent of each other,
    so one can be extended or added without the samples of the rest.
    """

    centre: np.ndarray  # (map dims,) float32
    projection: np.ndarray  # (map dims, dims) float16
    prototypes: np.ndarray  # (prototypes, dims) float16, class by class
    counts: np.ndarray  # (classes,) how many prototypes each has; at least one
    most_strokes: np.ndarray | None = None  # (classes,) in any of the samples

    def embed(self, maps: np.ndarray) -> np.ndarray:
        """(n, map dims) direction maps as (n, dims) points on the prototypes' sphere."""
        return on_sphere((maps - self.centre) @ self._projection)

    def score(self, samples: Sequence[Ink]) -> np.ndarray:
        """(n, classes) log-scores: 0 is no likeness, more is more."""
        points = self.embed(direction_maps([Trace.of(sample) for sample in samples]))
        scores = np.empty((len(points), len(self.counts)), np.float32)
        for classes, prototypes, whiteners in self._groups:
            cosines = prototypes.reshape(-1, points.shape[1]) @ points.T
            likeness = _kernel(cosines).reshape(*prototypes.shape[:2], len(points))
            explained = np.square(whiteners @ likeness).sum(axis=1)
            scores[:, classes] = -_SHARPNESS * np.log1p(-explained / (1 + _NOISE)).T
        if self.most_strokes is not None:
            extra = np.array([[len(sample.strokes)] for sample in samples]) - self.most_strokes
            scores -= _EXTRA_STROKE_COST * extra.clip(0, _EXTRA_STROKES)
        return scores

    @cached_property
    def _projection(self) -> np.ndarray:
        return self.projection.astype(np.float32)

    @cached_property
    def _groups(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Classes with equal counts, stacked: indices, prototypes and inverse Cholesky factors."""
        starts = self.counts.cumsum() - self.counts
        groups = []
        for count in sorted(set(self.counts.tolist())):
            classes = np.flatnonzero(self.counts == count)
            rows = starts[classes, None] + np.arange(count)
            prototypes = on_sphere(self.prototypes[rows].astype(np.float32))
            covariances = _kernel(prototypes @ prototypes.mT) + _NOISE * np.eye(count)
            whiteners = np.linalg.inv(np.linalg.cholesky(covariances)).astype(np.float32)
            groups.append((classes, prototypes, whiteners))
        return groups


def on_sphere(points: np.ndarray) -> np.ndarray:
    """Each vector along the last axis at unit length."""
    return points / np.linalg.norm(points, axis=-1, keepdims=True).clip(1e-12)


def _kernel(cosines: np.ndarray) -> np.ndarray:
    return np.exp(_KERNEL_WIDTH * (cosines - 1))
