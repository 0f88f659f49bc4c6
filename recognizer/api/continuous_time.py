"""A hidden Markov model in continuous time, for what is observed at uneven moments."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from recognizer.api.sequence_sets import Given
from recognizer.core.bank import Scores
from recognizer.corpus.kinds import load_as
from recognizer.emissions.given import given_emissions, recentring
from recognizer.errors import InputError, UsageError
from recognizer.hmm.continuous_time import ErlangChain
from recognizer.hmm.dense import Variables

MOST_PHASES = 500  # of all states together; every interval costs their cube


class ContinuousTimeHMM:
    """States change at `rates` (states, states), from row to column; the diagonal is ignored.

    A stay is Erlang with `phases`, one number or one for each state; 1 makes it exponential. The
    other arguments are those of `HMM.from_parameters`.

    >>> model = ContinuousTimeHMM([1, 0], [[0, 1], [0, 0]], probabilities=[[1, 0], [0, 1]])
    >>> round(model.score([0, 0], times=[0, 2.5]), 3)
    -2.5
    """

    def __init__(
        self,
        start: ArrayLike,
        rates: ArrayLike,
        *,
        phases: ArrayLike = 1,
        probabilities: ArrayLike | None = None,
        means: ArrayLike | None = None,
        variances: ArrayLike | None = None,
    ) -> None:
        first, jumps, sizes = np.array(start, float), np.array(rates, float), np.array(phases)
        count = first.size
        if (first.shape, jumps.shape) != ((count,), (count, count)):
            raise UsageError("start is (states,), and rates (states, states)")
        np.fill_diagonal(jumps, 0)
        if not (np.isfinite(jumps).all() and min(first.min(), jumps.min()) >= 0):
            raise UsageError("start and rates must be finite, and not negative")
        if not np.isclose(first.sum(), 1):
            raise UsageError("start must sum to 1")
        if sizes.shape not in ((), (count,)) or sizes.dtype.kind not in "iu" or sizes.min() < 1:
            raise UsageError("phases is a whole number above 0, or one for each state")
        if (sizes := np.resize(sizes, count)).sum() > MOST_PHASES:
            raise UsageError(f"the states may have {MOST_PHASES} phases in all")
        self._chain = ErlangChain(first, jumps, sizes)
        bank, self._frontend = given_emissions(
            count, probabilities=probabilities, means=means, variances=variances
        )
        self._bank = recentring(bank)

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        """`start`, `rates` and `phases`, and `probabilities` or `means` and `variances`."""
        emitted = {n: a[:, 0] for n, a in self._bank.parameters().items() if n != "weights"}
        chain = {name: getattr(self._chain, name) for name in ("start", "rates", "phases")}
        return {name: array.copy() for name, array in (chain | emitted).items()}

    def score(self, sequence: ArrayLike, times: ArrayLike) -> float:
        """The log probability of `sequence`, whose frames were seen at the rising `times`."""
        return self._infer(sequence, times)[2].log_likelihood

    def posteriors(self, sequence: ArrayLike, times: ArrayLike) -> np.ndarray:
        """The probability of each state at each of the `times`, (frames, states)."""
        return self._by_state(self._infer(sequence, times)[2])

    def fit(
        self, sequences: Sequence[ArrayLike], times: Sequence[ArrayLike], iterations: int = 20
    ) -> Self:
        """Expectation-maximisation from the present parameters. Rates of 0 stay 0."""
        if not len(sequences) == len(times) > 0:
            raise UsageError("give a list of sequences, and as long a list of their times")
        nodes = len(self._chain.states)
        for _ in range(iterations):
            first, moved = np.zeros(nodes), np.zeros((nodes, nodes))
            counts = self._bank.expected_counts() * 0
            for moments, scores, variables in map(self._infer, sequences, times):
                if variables.log_likelihood == -np.inf:
                    raise InputError("the model has no path that can emit one of the sequences")
                first += np.exp(variables.posteriors[0])
                moved += self._chain.expect(moments, scores.values, variables)
                occupancy = np.ascontiguousarray(self._by_state(variables).T)
                counts += self._bank.collect(scores, occupancy)
            self._chain = self._chain.reestimate(first, moved)
            self._bank = self._bank.reestimate(counts, smooth=False)
        return self

    def _infer(self, sequence: ArrayLike, times: ArrayLike) -> tuple[np.ndarray, Scores, Variables]:
        frames, moments = load_as("frames", sequence), np.asarray(times, float)
        if moments.shape != (len(frames),) or not np.isfinite(moments).all():
            raise InputError(f"{len(frames):,} frames need as many finite times")
        if (np.diff(moments) < 0).any():
            raise InputError("the times must not fall")
        packed = Given([frames], np.array([len(frames)])).packed(self._frontend, closed=True)
        scores = self._bank.score(packed, np.arange(len(self._bank)))
        return moments, scores, self._chain.infer(moments, scores.values)

    def _by_state(self, variables: Variables) -> np.ndarray:
        return np.exp(variables.posteriors) @ np.eye(len(self._bank))[self._chain.states]
