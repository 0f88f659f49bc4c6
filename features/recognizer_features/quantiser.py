"""Vector quantisation: k-means codebooks that turn frames into symbols."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer_features.base.errors import InputError, UsageError
from recognizer_features.base.precision import is_double, precision_of
from recognizer_features.base.stored import stored
from recognizer_features.base.sums import add_rows

# Rounds of (frames a codeword, Lloyd iterations). The early iterations move codewords far and
# need few frames to do it; only the last few are worth a large sample.
_SCHEDULE = ((32, 8), (128, 8), (512, 6))
_FEWEST_FRAMES = 4096  # an iteration over fewer saves no time worth having
_BLOCK_CELLS = 1 << 17  # frame-to-codeword distances held at once: they stay in the cache


@stored("quantiser")
@dataclass(frozen=True, eq=False)
class Quantiser:
    """One codebook, (codewords, width), for each stream of consecutive columns."""

    codebooks: tuple[np.ndarray, ...]

    @classmethod
    def fit(
        cls, frames: np.ndarray, size: int, streams: Sequence[int] | None = None, seed: int = 0
    ) -> "Quantiser":
        """Learn codebooks of `size` words from (n, dims) frames, by Euclidean distance.

        `streams` are the widths of the leading column groups; by default all columns are one.
        A stream with fewer than `size` distinct frames gets a smaller codebook.
        """
        if size < 1:
            raise UsageError(f"a codebook needs at least one codeword, not {size}")
        if not len(frames) or not np.isfinite(frames).all():
            raise InputError("a codebook needs at least one frame, and only finite values")
        rng = np.random.default_rng(seed)
        columns = _split(frames, streams or frames.shape[1:])
        return cls(tuple(kmeans(stream, size, rng) for stream in columns))

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(codebook) for codebook in self.codebooks)

    def encode(self, frames: np.ndarray) -> np.ndarray:
        """(n, dims) frames to (n, streams) integers as wide: the nearest codeword of each."""
        columns = _split(frames, [codebook.shape[1] for codebook in self.codebooks])
        return np.stack(list(map(nearest, columns, self.codebooks)), axis=1)


def _split(frames: np.ndarray, widths: Sequence[int]) -> list[np.ndarray]:
    if frames.ndim != 2 or frames.shape[1] < sum(widths):
        raise InputError(f"frames need {sum(widths)} columns, but their shape is {frames.shape}")
    return np.split(frames, np.cumsum(widths), axis=1)[:-1]


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(n,) the closest of the (k, dims) centres to each of the (n, dims) points."""
    origin = centres.mean(axis=0)  # far from the origin, the products would cancel badly
    precision = precision_of(points)
    weights = np.ascontiguousarray((centres - origin).T, dtype=precision)
    halves = np.square(weights).sum(axis=0) / 2
    closest = np.empty(len(points), np.int64 if is_double(points) else np.int32)
    rows = max(64, _BLOCK_CELLS // len(centres))
    for start in range(0, len(points), rows):
        closeness = (points[start : start + rows] - origin).astype(precision, copy=False) @ weights
        closeness -= halves
        closest[start : start + rows] = closeness.argmax(axis=1)
    return closest


def kmeans(points: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """At most `size` distinct centres, (k, dims), for (n, dims) points."""
    order, precision = rng.permutation(len(points)), precision_of(points)
    centres = np.empty((0, points.shape[1]), precision)
    for share, iterations in _SCHEDULE:
        sample = points[order[: max(share * size, _FEWEST_FRAMES)]].astype(precision, copy=False)
        centres = _lloyd(sample, _seeded(sample, centres, size, rng), iterations)
    return centres


def _seeded(
    points: np.ndarray, centres: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """`centres`, topped up by k-means++ until there are `size` or every point is one."""
    if len(centres) == size:
        return centres
    chosen = list(centres) or [points[0]]
    centres = np.array(chosen)
    costs = np.square(points - centres[nearest(points, centres)]).sum(axis=1, dtype=np.float64)
    while len(chosen) < size and (running := costs.cumsum())[-1] > 0:
        chosen.append(points[running.searchsorted(rng.random() * running[-1], side="right")])
        offsets = points - chosen[-1]
        np.minimum(costs, np.einsum("nd,nd->n", offsets, offsets), out=costs)
    return np.array(chosen)


def _lloyd(points: np.ndarray, centres: np.ndarray, iterations: int) -> np.ndarray:
    """Move each centre to the mean of its points, dropping any that is left with none."""
    points = np.ascontiguousarray(points)
    for _ in range(iterations):
        owners = nearest(points, centres).astype(np.intp)
        counts = np.bincount(owners)
        sums = np.zeros((len(counts), points.shape[1]))
        add_rows(points, owners, sums)
        means = sums[counts > 0] / counts[counts > 0, None]
        previous, centres = centres, means.astype(points.dtype)
        if np.array_equal(previous, centres):
            break
    return centres
