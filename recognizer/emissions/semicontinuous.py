"""Semi-continuous densities (Huang and Jack): every state mixes the same codebook of Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recognizer.core.bank import Counts, Scores
from recognizer.core.sequences import Sequences
from recognizer.emissions.discrete import Categoricals
from recognizer.emissions.family import Family
from recognizer.emissions.gaussian import GaussianMixtures
from recognizer.recipe import Recipe
from recognizer_features import scaling
from recognizer_features.base.precision import is_double, precision_of
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.quantiser import Quantiser

# Products of these two stay normal in each precision, so no mixture sums to zero and none is slow.
_LOWEST_WEIGHT: dict[type, float] = {np.float32: 1e-12, np.float64: 1e-100}
_LOWEST_LOG_RATIO: dict[type, float] = {np.float32: -40.0, np.float64: -300.0}


@stored("semicontinuous")
@dataclass(frozen=True, eq=False)
class SemiContinuous(Family):
    """`tables` holds each density's weights for the codewords of each stream of columns.

    A stream's entry of `codebooks` has one single Gaussian a codeword. The statistics' `rows` are
    those of the tables; `shared` is those of the codebooks, side by side on the last axis.
    """

    tables: Categoricals
    codebooks: tuple[GaussianMixtures, ...]

    options = ("codebook", "streams", "variance_floor")
    order_criteria = ()
    has_tables = True

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Self:
        widths = pipeline.frontend.streams if recipe.streams else None
        quantiser = Quantiser.fit(scaling.comparable(frames), recipe.codebook, widths, seed)
        shrinkage, floor = recipe.shrinkage, recipe.variance_floor
        return cls.flat(frames, count, quantiser, shrinkage=shrinkage, floor=floor)

    @classmethod
    def flat(
        cls, frames: np.ndarray, count: int, quantiser: Quantiser, *, shrinkage: float, floor: float
    ) -> Self:
        """`count` equal densities of `frames` (frames, dims), with a Gaussian at each codeword.

        The `quantiser` is of the frames as `scaling.comparable` gives them.
        """
        symbols, size = quantiser.encode(scaling.comparable(frames)), max(quantiser.sizes)
        streams = _streams(frames, [centres.shape[1] for centres in quantiser.codebooks])
        codebooks = []
        for columns, centres, nearest in zip(streams, quantiser.codebooks, symbols.T, strict=True):
            flat = GaussianMixtures.flat(columns, size, shrinkage=shrinkage, floor=floor)
            if is_double(frames):
                centres = flat.centre + centres * np.sqrt(scaling.moments(columns)[1])
            distortion = scaling.moments(columns - centres[nearest])[1].clip(floor * flat.spread)
            # A stream with few distinct frames repeats codewords, so that all tables are one size.
            means = np.resize(centres.astype(np.float64), flat.means.shape)
            codebooks.append(
                replace(flat, means=means, variances=np.tile(distortion, (size, 1, 1)))
            )
        tables = Categoricals.flat(symbols, count, alphabet=size, shrinkage=shrinkage)
        return cls(tables, tuple(codebooks))

    def __len__(self) -> int:
        return len(self.tables)

    @cached_property
    def _weights(self) -> dict[type, np.ndarray]:
        """(streams, densities, codewords) in each precision."""
        weights = self.tables.probabilities.swapaxes(0, 1)
        return {kind: weights.clip(least).astype(kind) for kind, least in _LOWEST_WEIGHT.items()}

    @property
    def _widths(self) -> np.ndarray:
        return np.array([len(codebook.centre) for codebook in self.codebooks])

    def score(self, sequences: Sequences, densities: np.ndarray) -> Scores:
        precision = precision_of(sequences.frames)
        values = np.zeros((len(densities), len(sequences.frames)), precision)
        streams, detail = _streams(sequences.frames, self._widths), []
        for stream, (codebook, columns) in enumerate(zip(self.codebooks, streams, strict=True)):
            scores = codebook.score(Sequences(columns, sequences.offsets), np.arange(len(codebook)))
            best = scores.values.max(axis=0)
            ratios = np.exp(np.maximum(scores.values - best, _LOWEST_LOG_RATIO[precision]))
            weights = self._weights[precision][stream, densities]
            mixed = weights @ ratios
            values += np.log(mixed) + best
            detail.append((scores, weights, ratios, mixed))
        return Scores(values, densities, sequences.offsets, detail)

    def collect(self, scores: Scores, occupancy: np.ndarray) -> Counts:
        tallies, shared = [], []
        for stream, (codeword_scores, weights, ratios, mixed) in enumerate(scores.detail):
            demand = occupancy / mixed
            tallies.append(weights * (demand @ ratios.T))
            uses = ratios * (weights.T @ demand)
            shared.append(self.codebooks[stream].collect(codeword_scores, uses).rows)
        return Counts(np.stack(tallies, axis=1, dtype=np.float64), np.concatenate(shared, axis=2))

    def reestimate(self, counts: Counts, *, smooth: bool = True) -> Self:
        parts = np.split(np.asarray(counts.shared), np.cumsum(2 * self._widths + 1)[:-1], axis=2)
        codebooks = tuple(
            codebook.reestimate(Counts(part), smooth=smooth)
            for codebook, part in zip(self.codebooks, parts, strict=True)
        )
        return type(self)(self.tables.reestimate(counts, smooth=smooth), codebooks)

    def log_prior(self) -> float:
        return self.tables.log_prior() + sum(codebook.log_prior() for codebook in self.codebooks)

    def expected_counts(self) -> Counts:
        uses = self.tables.probabilities.sum(axis=0)[..., None, None]
        shared = [u * c.expected_counts().rows for u, c in zip(uses, self.codebooks, strict=True)]
        return Counts(self.tables.probabilities, np.concatenate(shared, axis=2))

    def corpus_frequencies(self) -> np.ndarray:
        return self.tables.background

    def with_tables(self, probabilities: np.ndarray) -> Self:
        return replace(self, tables=self.tables.with_tables(probabilities))

    def split(self, counts: Counts, most: int, fewest_frames: float) -> Self:
        """Every density has all the components already."""
        return self

    def select(self, densities: np.ndarray) -> Self:
        return replace(self, tables=self.tables.select(densities))

    def parameters(self) -> dict[str, np.ndarray]:
        return self.tables.parameters() | {
            "codebook_means": np.hstack([book.means[:, 0] for book in self.codebooks]),
            "codebook_variances": np.hstack([book.variances[:, 0] for book in self.codebooks]),
        }

    def sample(self, densities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        chosen = self.tables.sample(densities, rng).T
        return np.hstack([c.sample(k, rng) for c, k in zip(self.codebooks, chosen, strict=True)])


def _streams(frames: np.ndarray, widths: Sequence[int] | np.ndarray) -> list[np.ndarray]:
    parts = np.split(frames, np.cumsum(widths), axis=1)[:-1]
    return [np.ascontiguousarray(part) for part in parts]
