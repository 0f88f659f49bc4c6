"""What every bank of densities offers."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.errors import InputError


@dataclass(frozen=True, eq=False)
class Scores:
    """`values` (densities, frames) are the log densities of packed sequences, in their precision.

    Rows follow the sorted indices `densities`; `offsets` (sequences + 1,) divide the columns.
    `detail` is whatever the bank that scored them wants back when it collects statistics.
    `log_posteriors`, shaped like `values`, are those of any networks that had a say in them.
    """

    values: np.ndarray
    densities: np.ndarray
    offsets: np.ndarray
    detail: Any = None
    log_posteriors: np.ndarray | None = None

    def rows_of(self, densities: np.ndarray) -> np.ndarray:
        whole = self.densities[-1] == len(self.densities) - 1
        rows = densities.astype(np.intp) if whole else self.densities.searchsorted(densities)
        if (self.densities.take(rows, mode="clip") != densities).any():
            raise InputError("the model names a density that it does not have")
        return rows


@dataclass(frozen=True, eq=False)
class Counts:
    """Sufficient statistics, in float64. They add and scale.

    `rows` is (densities, ...), in a layout of the bank's own. `shared` is for parameters that all
    densities share, and is 0 in a bank that has none.
    """

    rows: np.ndarray
    shared: np.ndarray | float = 0.0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.rows + other.rows, self.shared + other.shared)

    def __mul__(self, factor: float) -> "Counts":
        return Counts(self.rows * factor, self.shared * factor)


class ScoreRange(NamedTuple):
    """Log densities that mean the same in every model, whatever it was taught."""

    chance: float  # what other talk gets, so a word has to do better
    perfect: float


class Emissions(Protocol):
    """The densities of all classes, addressed by index. A bank never changes; it makes new ones."""

    def __len__(self) -> int: ...

    @property
    def context(self) -> int:
        """How many frames to each side a frame needs, when a stream is scored in blocks."""

    @property
    def score_range(self) -> ScoreRange | None:
        """None if a score can be judged only against the frame's other scores."""

    def score(self, sequences: Sequences, densities: np.ndarray) -> Scores:
        """Log densities of every frame under the sorted indices `densities`.

        They are finite, but for a symbol that was given a probability of 0.
        """

    def collect(self, scores: Scores, occupancy: np.ndarray) -> Counts:
        """Statistics of the scored densities, given `occupancy` (densities, frames)."""

    def reestimate(self, counts: Counts, *, smooth: bool = True) -> Self:
        """The bank that best explains `counts` of all densities, with its prior if `smooth`.

        Floors always apply. A density that saw nothing keeps its parameters.
        """

    def log_prior(self) -> float:
        """The term that a smooth `reestimate` maximises along with the likelihood."""

    def expected_counts(self) -> Counts:
        """The statistics of one frame that each density draws from itself.

        Adding a multiple of them pulls an estimate toward this bank, which is all that Bayesian
        adaptation needs.
        """

    def extended_baum_welch(
        self,
        numerator: np.ndarray,
        denominator: np.ndarray,
        anchor: np.ndarray,
        smoothing: float,
        inertia: np.ndarray,
    ) -> Self:
        """The bank moved toward one set of `Counts.rows` and away from another.

        It is held toward `anchor`, another bank's expected counts, as if by `smoothing` frames.
        The more `inertia` (densities,) a density has, from 1 up, the less it moves.
        """

    def gradient_step(self, gains: np.ndarray) -> Self:
        """The bank moved up the gradient of the log-likelihood of signed `Counts.rows`."""

    @property
    def generative(self) -> "Emissions":
        """The part of the bank that scores each frame by itself, and that `sample` draws from."""

    def split(self, counts: Counts, most: int, fewest_frames: float) -> Self:
        """Up to `most` components a density, each with `fewest_frames`; itself if it gains none."""

    def select(self, densities: np.ndarray) -> Self:
        """A bank of copies of `densities`, which may repeat."""

    def parameters(self) -> dict[str, np.ndarray]:
        """For people to read: (densities, components or streams, ...) arrays, by textbook names.

        What all densities share is named "codebook_...".
        """

    def sample(self, densities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One frame from each of `densities`: (len(densities), dims)."""
