"""Transitions with a prior of their own, some of which are distributions of a state's duration."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from recognizer.hmm.transitions import Transitions
from recognizer_features.base.stored import stored

_MOST_NEWTON_STEPS = 200
_SETTLED = 1e-12
# The far end of a sharp distribution would underflow, and that duration become impossible.
_LOWEST_PROBABILITY = 1e-300


@stored("durations")
@dataclass(frozen=True, eq=False)
class Durations(Transitions):
    """`prior` (entries,) takes the place of the one pseudocount for all entries.

    Each row of `stays` (states, longest) lists the entries for a stay of 1, 2, ... frames. Their
    proportions are kept to a `family`: "gamma", "poisson", or "table", which is any.
    """

    prior: np.ndarray = field(kw_only=True)
    stays: np.ndarray = field(kw_only=True)
    family: str = field(kw_only=True)

    def normalise(self, counts: np.ndarray) -> Self:
        table = super().normalise(counts)
        if self.family == "table" or not self.stays.size:
            return table
        probabilities = table.probabilities
        shares = probabilities[self.stays].clip(_LOWEST_PROBABILITY)
        totals = shares.sum(axis=1, keepdims=True)
        fitted = totals * fit_family(shares / totals, self.family)
        probabilities[self.stays] = fitted.clip(_LOWEST_PROBABILITY)
        return replace(table, probabilities=probabilities)

    def reestimate(self, counts: np.ndarray) -> Self:
        return self.normalise(counts + self.prior)

    def log_prior(self) -> float:
        possible = self.probabilities > 0
        return float(self.prior[possible] @ self.log_probabilities[possible])


def fit_family(shares: np.ndarray, family: str) -> np.ndarray:
    """The likeliest distributions of a `family`, given `shares` (states, longest) of each stay.

    "gamma" is that density at whole numbers (Levinson); "poisson" counts the frames after the
    first (Russell and Moore). Cut off at `longest`, both are still exponential families. So the
    likelihood is concave, and Newton's method finds the maximum that moment matching would miss.
    """
    lengths = np.arange(1.0, shares.shape[1] + 1)
    if family == "gamma":
        features, base = np.stack([lengths / len(lengths), np.log(lengths)]), 0 * lengths
    else:
        features, base = lengths[None], np.log(lengths) - np.log(lengths).cumsum()
    logs = _log_normalised(np.tile(base, (len(shares), 1)))
    active, strides = np.arange(len(shares)), np.ones((len(shares), 1))
    for _ in range(_MOST_NEWTON_STEPS):
        wanted, fitted = shares[active], np.exp(logs[active])
        centred = features - (fitted @ features.T)[..., None]
        gradients = centred @ wanted[..., None]
        curvatures = (centred * fitted[:, None]) @ centred.mT + _SETTLED * np.eye(len(features))
        steps = np.linalg.solve(curvatures, gradients)[..., 0]
        tried = _log_normalised(logs[active] + strides[active] * steps @ features)
        better = np.vecdot(wanted, tried - logs[active]) > 0
        logs[active[better]] = tried[better]
        strides[active] = (strides[active] * np.where(better, 2.0, 0.25)[:, None]).clip(max=1)
        active = active[np.vecdot(steps, gradients[..., 0]) > _SETTLED]
        if not len(active):
            break
    return np.exp(logs)


def _log_normalised(logs: np.ndarray) -> np.ndarray:
    logs = logs - logs.max(axis=1, keepdims=True)
    return logs - np.log(np.exp(logs).sum(axis=1, keepdims=True))
