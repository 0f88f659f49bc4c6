"""What a kind of density says of itself, so that no other package need know the kinds."""

from abc import abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar, Self

import numpy as np

from recognizer.core.bank import Counts, Emissions, ScoreRange
from recognizer.emissions.conjugate import ConjugatePrior
from recognizer.emissions.extended_baum_welch import TINY, mixture_step, table_step
from recognizer.emissions.reduced_gradient import reduced_table_step
from recognizer.errors import UsageError
from recognizer.recipe import Recipe
from recognizer_features.pipeline import FeaturePipeline

_CONSTRAINED = ("weights", "probabilities", "filters")


class Family(Emissions):
    """A subclass is a kind of density, and an instance is a bank of them.

    The defaults suit a mixture over real numbers whose statistics are (densities, components,
    moments), the last moment being the number of frames.
    """

    # "numbers", which are standardised, or "symbols", which numbers are quantised into. Frames
    # of any other sort, such as "counts", arrive as the front end made them.
    reads: ClassVar[str] = "numbers"
    # The only values of --features that it reads, if not all, and what it is for in that case.
    features: ClassVar[tuple[str, ...]] = ()
    purpose: ClassVar[str] = ""
    # Of the recipe's options that only some densities use, its own, and any defaults for them.
    options: ClassVar[tuple[str, ...]] = ("mixtures", "frames_per_component")
    defaults: ClassVar[dict[str, Any]] = {}
    # The values of --states that it can be judged by. For the rest, single Gaussians stand in.
    order_criteria: ClassVar[tuple[str, ...]] = ("bic", "held-out")
    has_tables: ClassVar[bool] = False  # its statistics are (densities, streams, symbols) tallies
    has_networks: ClassVar[bool] = False
    # How many of a person's frames a density is worth when adaptation lends it to a new class.
    lent_strength: ClassVar[float] = 1.0

    @classmethod
    @abstractmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Emissions:
        """`count` identical densities that fit the corpus's `frames` (frames, modelled columns)."""

    @property
    def context(self) -> int:
        return 0

    @property
    def score_range(self) -> ScoreRange | None:
        return None

    @property
    def generative(self) -> Emissions:
        return self

    def extended_baum_welch(
        self,
        numerator: np.ndarray,
        denominator: np.ndarray,
        anchor: np.ndarray,
        smoothing: float,
        inertia: np.ndarray,
    ) -> Self:
        own, step = self.expected_counts(), table_step if self.has_tables else mixture_step
        rows = step(own.rows, numerator, denominator, anchor, smoothing, inertia[:, None, None])
        # Parameters that all densities share get their own statistics back, and so stay.
        return self._keeping_spread(self.reestimate(Counts(rows, own.shared), smooth=False))

    def gradient_step(self, gains: np.ndarray) -> Self:
        own = self.expected_counts()
        if self.has_tables:
            rows = reduced_table_step(own.rows, gains)
        else:
            # For a Gaussian's mean this is the gradient in units of its standard deviation.
            weights, frames = own.rows[..., -1:], gains[..., -1:]
            moments = own.rows / weights.clip(TINY)
            moments += gains - frames * moments
            rows = moments * reduced_table_step(weights[..., 0], frames[..., 0])[..., None]
        return self._keeping_spread(self.reestimate(Counts(rows, own.shared), smooth=False))

    def reestimate_except(self, counts: Counts, fixed: Collection[str]) -> Self:
        """`reestimate` of all but the `fixed` entries of `parameters`, and given those."""
        if fixed and {*fixed} != self.parameters().keys():
            raise UsageError(
                f"this density cannot keep only its {' and '.join(sorted(fixed))} fixed"
            )
        return self if fixed else self.reestimate(counts)

    def free_parameters(self) -> dict[str, int]:
        """How many numbers training chooses in each of the `parameters`."""
        arrays, counts = self.parameters(), {}
        alive = arrays.get("weights", np.ones(1)) > 0
        for name, array in arrays.items():
            rows = array[alive] if name != "weights" and "weights" in arrays else array
            # A row that sums to 1, or a filter that starts with 1, has one number less to choose.
            bound = len(rows.reshape(-1, rows.shape[-1])) * (name in _CONSTRAINED)
            counts[name] = int(alive.sum() if name == "weights" else rows.size) - bound
        return counts

    def _keeping_spread(self, moved: Self) -> Self:
        """`moved` with this bank's variances, which would learn the training samples by heart."""
        return moved

    def conjugate_prior(self, frames: np.ndarray) -> ConjugatePrior:
        """For a bank of single components, if its `order_criteria` include the Bayesian ones."""
        raise NotImplementedError

    def corpus_frequencies(self) -> np.ndarray:
        """(streams, symbols), if it `has_tables`: what deleted interpolation falls back on."""
        raise NotImplementedError

    def with_tables(self, probabilities: np.ndarray) -> Self:
        """If it `has_tables`: the bank with these in their place."""
        raise NotImplementedError
