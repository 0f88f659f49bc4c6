"""The table of transition probabilities that graphs' arcs are tied to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recognizer_features.base.stored import stored

# Entry 0 of every table has probability 1. It pads the ties of arcs that need fewer.
CERTAIN = 0


@stored("transitions")
@dataclass(frozen=True, eq=False)
class Transitions:
    """`probabilities` (entries,) sum to 1 within each of `groups` (entries,).

    `pseudocount` is added to every count, so that a move that training never saw stays possible.
    """

    probabilities: np.ndarray
    groups: np.ndarray
    pseudocount: float = 0.1

    @cached_property
    def log_probabilities(self) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities)

    def normalise(self, counts: np.ndarray) -> Self:
        """Make probabilities of `counts` (entries,). A group with none keeps what it has."""
        totals = np.bincount(self.groups, counts)[self.groups]
        shares = np.divide(counts, totals, out=self.probabilities.copy(), where=totals > 0)
        return replace(self, probabilities=shares)

    def reestimate(self, counts: np.ndarray) -> Self:
        """The most probable table given expected `counts` (entries,). Zeros stay zero."""
        return self.normalise(counts + self.pseudocount * (self.probabilities > 0))

    def log_prior(self) -> float:
        """The term that `reestimate` maximises along with the likelihood."""
        return self.pseudocount * float(self.log_probabilities[self.probabilities > 0].sum())


class TransitionBuilder:
    """Hands out entries of a new table, or of one that continues `base`."""

    def __init__(self, base: Transitions | None = None) -> None:
        self._base = base or Transitions(np.ones(1), np.zeros(1, np.int32))
        self._probabilities = [self._base.probabilities]
        self._groups = [self._base.groups]
        self._entries = len(self._base.groups)
        self._next_group = int(self._base.groups.max()) + 1

    def add(self, weights: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """Add entries in proportion to `weights` (n,), and return their indices (n,).

        They form one distribution, or one for each value of `groups` (n,), numbered from 0.
        """
        groups = np.zeros(len(weights), np.int32) if groups is None else groups
        self._probabilities.append(weights / np.bincount(groups, weights)[groups])
        self._groups.append(groups + self._next_group)
        self._next_group += int(groups.max()) + 1
        self._entries += len(weights)
        return np.arange(self._entries - len(weights), self._entries, dtype=np.int32)

    def build(self) -> Transitions:
        groups = np.concatenate(self._groups).astype(np.int32)
        return replace(self._base, probabilities=np.concatenate(self._probabilities), groups=groups)
