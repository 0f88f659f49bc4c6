"""Markov chains in continuous time, whose stays are Erlang (Kurokawa et al., 2.2 and 3)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import expm

from recognizer.hmm.dense import Variables, forward_backward, logarithm


@dataclass(frozen=True, eq=False)
class ErlangChain:
    """`rates` (states, states) are of the jumps from row to column; the diagonal is 0.

    A state is a row of `phases` (states,) nodes with exponential stays. Its mean stay is 1 over the
    sum of its rates, whatever their number. A sequence `start`s (states,) in a first phase.
    """

    start: np.ndarray
    rates: np.ndarray
    phases: np.ndarray

    @cached_property
    def states(self) -> np.ndarray:
        """Of each node."""
        return np.repeat(np.arange(len(self.phases)), self.phases)

    @cached_property
    def generator(self) -> np.ndarray:
        """Q, (nodes, nodes)."""
        speeds = (self.phases * self.rates.sum(axis=1))[self.states]
        inner = self.states[:-1] == self.states[1:]
        generator = np.diag(speeds[:-1] * inner, 1) - np.diag(speeds)
        generator[self._jumps] += self.phases[:, None] * self.rates
        return generator

    def moves(self, intervals: np.ndarray | float) -> np.ndarray:
        """(..., nodes, nodes) the transition probabilities over each interval (eq. 1)."""
        return expm(np.multiply.outer(intervals, self.generator))

    def infer(self, times: np.ndarray, values: np.ndarray) -> Variables:
        """Given the log densities `values` (states, frames) of what was seen at `times`."""
        start = np.zeros(len(self.states))
        start[self._firsts] = self.start
        intervals, which = np.unique(np.diff(times), return_inverse=True)
        moves = logarithm(self.moves(intervals)) if len(intervals) else intervals
        emitted = values[self.states].T
        return forward_backward(logarithm(start), [moves[n] for n in which], 0 * start, emitted)

    def expect(self, times: np.ndarray, values: np.ndarray, variables: Variables) -> np.ndarray:
        """(nodes, nodes) the expected jumps, and on the diagonal the time spent in each node."""
        nodes, emitted = len(self.states), values[self.states].T
        before, after = variables.predicted + emitted, variables.backward + emitted
        total, flows = np.zeros((nodes, nodes)), self.generator.T
        for step, interval in enumerate(np.diff(times)):
            joint = before[step, :, None] + after[step + 1] - variables.log_likelihood
            # Ends that cannot be joined add nothing, and could overflow.
            ends = np.exp(joint, out=np.zeros_like(joint), where=self.moves(interval) > 1e-100)
            # Van Loan: this block of the exponential integrates over the time of the event.
            size = ends.max() or 1.0
            block = np.block([[flows, ends / size], [0 * flows, flows]])
            total += size * expm(interval * block)[:nodes, nodes:]
        return total.clip(0) * np.where(np.eye(nodes), 1, self.generator)

    def reestimate(self, first: np.ndarray, expected: np.ndarray) -> Self:
        """From the sums of the `first` frames' posteriors (nodes,) and of what `expect` gives."""
        stayed = np.bincount(self.states, expected.diagonal())[:, None]
        moved = expected - np.diag(expected.diagonal())
        speeds = np.bincount(self.states, moved.sum(axis=1))[:, None] / stayed.clip(1e-300)
        jumps = moved[self._jumps] * (self.rates > 0)
        left = jumps.sum(axis=1, keepdims=True)
        rates = jumps * speeds / self.phases[:, None]
        rates = np.divide(rates, left, out=self.rates.copy(), where=left > 0)
        return replace(self, start=first[self._firsts] / first.sum(), rates=rates)

    @property
    def _firsts(self) -> np.ndarray:
        return self.phases.cumsum() - self.phases

    @property
    def _jumps(self) -> tuple[np.ndarray, ...]:
        """Indexes the moves from each state's last phase to each one's first."""
        return np.ix_(self._firsts + self.phases - 1, self._firsts)
