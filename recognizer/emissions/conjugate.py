"""Conjugate priors of exponential families, as in Low-Kam and Mas."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# The paper's Dirichlet prior for transitions, which suits tables of symbols as well.
DIRICHLET = 0.5


class ConjugatePrior(NamedTuple):
    """An exponential family of densities with its conjugate prior (eq. 2 and 3).

    A prior, like a posterior, is a row of statistics. `rows` turns those of a bank into such rows.
    """

    parameters: int  # d
    prior: np.ndarray  # alpha and beta
    log_normaliser: Callable[[np.ndarray], np.ndarray]  # B, of (n, ...) rows
    rows: Callable[[np.ndarray], np.ndarray]
    log_base: float  # the sum of log h over the frames

    @property
    def prior_normaliser(self) -> float:
        return float(self.log_normaliser(self.prior[None])[0])


def normal_gamma(rows: np.ndarray) -> np.ndarray:
    """Of `[sums, squares, frames]`, over the natural parameters of each column."""
    (sums, squares), frames = np.split(rows[:, :-1], 2, axis=1), rows[:, -1:]
    shape, rate = (frames + 3) / 2, (squares - sums**2 / frames) / 2
    return (0.5 * np.log(np.pi / 2 / frames) + log_gamma(shape) - shape * np.log(rate)).sum(axis=1)


def gamma(rows: np.ndarray) -> np.ndarray:
    """Of `[counts, frames]`."""
    return (log_gamma(rows[:, :-1]) - rows[:, :-1] * np.log(rows[:, -1:])).sum(axis=1)


def dirichlets(rows: np.ndarray) -> np.ndarray:
    """Of (n, tables, outcomes) counts, where 0 marks an outcome that a table lacks."""
    outcomes = log_gamma(np.where(rows > 0, rows, 1)).sum(axis=(1, 2))
    return outcomes - log_gamma(rows.sum(axis=2)).sum(axis=1)


def log_gamma(values: np.ndarray) -> np.ndarray:
    from scipy.special import gammaln  # recognition has no need of scipy

    return gammaln(values)
