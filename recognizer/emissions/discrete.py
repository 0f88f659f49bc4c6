"""Densities over symbols: codewords, chain codes or the user's own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recognizer.core.bank import Counts, Scores
from recognizer.core.sequences import Sequences
from recognizer.emissions import conjugate, mixture
from recognizer.emissions.conjugate import ConjugatePrior
from recognizer.emissions.family import Family
from recognizer.errors import InputError
from recognizer.recipe import Recipe
from recognizer_features.base.compiled import kernel
from recognizer_features.base.precision import is_double
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline

# Keeps scores finite whatever the counts are, even the negative ones of discriminative training.
_FLOOR = 1e-30


@kernel
def _tally(symbols: np.ndarray, occupancy: np.ndarray, alphabet: int) -> np.ndarray:
    counts = np.zeros((len(occupancy), symbols.shape[1], alphabet))
    for density in range(len(occupancy)):
        for stream in range(symbols.shape[1]):
            tally = counts[density, stream]
            for frame in range(len(symbols)):
                tally[np.uint32(symbols[frame, stream])] += occupancy[density, frame]
    return counts


@stored("categoricals")
@dataclass(frozen=True, eq=False)
class Categoricals(Family):
    """`probabilities` is (densities, streams, alphabet), as are the statistics.

    Streams are independent. Each density is drawn toward the corpus frequencies `background`
    (streams, alphabet) as if by `shrinkage` frames, so a symbol that it never saw stays possible.
    """

    probabilities: np.ndarray
    background: np.ndarray
    shrinkage: float

    reads = "symbols"
    options = ("codebook", "streams")
    order_criteria = ("bic", "held-out", "penalized-ml", "mixture")
    has_tables = True

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Self:
        return cls.flat(frames, count, alphabet=pipeline.alphabet, shrinkage=recipe.shrinkage)

    @classmethod
    def flat(cls, symbols: np.ndarray, count: int, *, alphabet: int, shrinkage: float) -> Self:
        """`count` densities, each with the frequencies of `symbols` (frames, streams)."""
        tallies = np.stack([np.bincount(stream, minlength=alphabet) for stream in symbols.T]) + 1.0
        background = tallies / tallies.sum(axis=1, keepdims=True)
        return cls(np.tile(background, (count, 1, 1)), background, shrinkage)

    def __len__(self) -> int:
        return len(self.probabilities)

    @cached_property
    def _log_probabilities(self) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities)

    @cached_property
    def _rounded(self) -> np.ndarray:
        return self._log_probabilities.clip(np.log(_FLOOR)).astype(np.float32)

    def score(self, sequences: Sequences, densities: np.ndarray) -> Scores:
        symbols, alphabet = sequences.frames, self.background.shape[1]
        if symbols.min() < 0 or symbols.max() >= alphabet:
            raise InputError(f"symbols must be between 0 and {alphabet - 1}")
        tables = (self._log_probabilities if is_double(symbols) else self._rounded)[densities]
        values = tables[:, 0].take(symbols[:, 0], axis=1)
        for stream in range(1, symbols.shape[1]):
            values += tables[:, stream].take(symbols[:, stream], axis=1)
        return Scores(values, densities, sequences.offsets, symbols)

    def collect(self, scores: Scores, occupancy: np.ndarray) -> Counts:
        return Counts(_tally(scores.detail, occupancy, self.background.shape[1]))

    def reestimate(self, counts: Counts, *, smooth: bool = True) -> Self:
        seen = counts.rows.sum(axis=2, keepdims=True) > mixture.UNSEEN
        tallies = counts.rows.clip(_FLOOR) + (self.shrinkage * self.background if smooth else 0.0)
        shares = tallies / tallies.sum(axis=2, keepdims=True)
        return replace(self, probabilities=np.where(seen, shares, self.probabilities))

    def log_prior(self) -> float:
        ratios = self.probabilities.clip(_FLOOR) / self.background
        return self.shrinkage * float((self.background * np.log(ratios)).sum())

    def expected_counts(self) -> Counts:
        return Counts(self.probabilities)

    def corpus_frequencies(self) -> np.ndarray:
        return self.background

    def with_tables(self, probabilities: np.ndarray) -> Self:
        return replace(self, probabilities=probabilities)

    def conjugate_prior(self, frames: np.ndarray) -> ConjugatePrior:
        """Symbols that never occur are left out, or a large codebook would be paid for unused."""
        seen = np.zeros(self.background.shape, bool)
        seen[np.arange(frames.shape[1]), frames] = True
        free, prior = int(seen.sum()) - len(seen), conjugate.DIRICHLET * seen
        return ConjugatePrior(free, prior, conjugate.dirichlets, seen.__mul__, 0.0)

    def split(self, counts: Counts, most: int, fewest_frames: float) -> Self:
        """A mixture of tables is only another table."""
        return self

    def select(self, densities: np.ndarray) -> Self:
        return replace(self, probabilities=self.probabilities[densities])

    def parameters(self) -> dict[str, np.ndarray]:
        return {"probabilities": self.probabilities}

    def sample(self, densities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return mixture.draw(self.probabilities[densities], rng).astype(np.int32)
