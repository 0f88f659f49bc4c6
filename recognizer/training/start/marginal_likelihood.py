"""The Bayesian mixture of Low-Kam and Mas: a likelihood averaged over conjugate priors.

Given the path, the average has a closed form; the sum over paths has none. `log_mixture` puts
the expected counts of a fitted model into the closed form and adds the entropy of its paths
(the approximation of Cheeseman and Stutz). By Jensen's inequality that is a lower bound.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from recognizer.core.sequences import Sequences
from recognizer.emissions import GaussianMixtures, PoissonMixtures
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import align

# The paper's Dirichlet prior for transitions, which suits tables of symbols as well.
_DIRICHLET = 0.5


class Family(NamedTuple):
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


def family_of(hmms: HmmSet, frames: np.ndarray) -> Family:
    """For single Gaussians, Poisson rates or tables. The first two get one average frame."""
    bank = hmms.emissions
    if isinstance(bank, GaussianMixtures):
        dims, units = len(bank.spread), np.r_[np.sqrt(bank.spread), bank.spread, 1]
        prior = np.r_[np.zeros(dims), np.ones(dims), 1]
        base = -0.5 * len(frames) * np.log(2 * np.pi * bank.spread).sum()
        return Family(2 * dims, prior, _normal_gamma, lambda rows: rows[:, 0] / units, base)
    if isinstance(bank, PoissonMixtures):
        # A column of zeros would otherwise have no prior at all.
        prior = np.r_[bank.background.clip(1 / len(frames)), 1]
        base = -gammaln(frames + 1.0).sum()
        return Family(len(prior) - 1, prior, _gamma, lambda rows: rows[:, 0], base)
    # Symbols that never occur are left out, or a large codebook would be paid for unused.
    seen = np.zeros(bank.expected_counts().rows.shape[1:], bool)
    seen[np.arange(frames.shape[1]), frames] = True
    return Family(int(seen.sum()) - len(seen), _DIRICHLET * seen, _dirichlets, seen.__mul__, 0.0)


def log_mixture(hmms: HmmSet, sequences: Sequences, family: Family, interchangeable: bool) -> float:
    """Log q_k (eq. 4) of `sequences`, around the one model of `hmms`.

    If states are `interchangeable`, the fit is one of k! equal ones, and all of them count.
    """
    graph, bank, table = hmms.graphs[0], hmms.emissions, hmms.transitions
    rows, moves, entropy = (
        np.zeros_like(bank.expected_counts().rows),
        np.zeros(len(graph.bias)),
        0.0,
    )
    for batch in sequences.batches():
        scores = bank.score(sequences.part(*batch), graph.used_densities)
        paths = align(graph, table, scores)
        rows += bank.collect(scores, paths.occupancy).rows
        moves += paths.arc_counts
        entropy += paths.log_likelihoods.sum() - (paths.occupancy * scores.values).sum(dtype=float)
    entropy -= moves[moves > 0] @ graph.weights(table)[moves > 0]

    posteriors = family.log_normaliser(family.prior + family.rows(rows))
    emitted = (posteriors - family.prior_normaliser).sum() + family.log_base
    by_source = graph.sources == np.unique(graph.sources)[:, None]
    moved = _dirichlets((by_source * (moves + _DIRICHLET))[None]) - _dirichlets(
        by_source[None] * _DIRICHLET
    )
    relabellings = math.lgamma(len(graph) + 1) if interchangeable else 0.0
    return float(emitted + moved[0] + entropy + relabellings)


def _normal_gamma(rows: np.ndarray) -> np.ndarray:
    """Of `[sums, squares, frames]`, over the natural parameters of each column."""
    (sums, squares), frames = np.split(rows[:, :-1], 2, axis=1), rows[:, -1:]
    shape, rate = (frames + 3) / 2, (squares - sums**2 / frames) / 2
    return (0.5 * np.log(np.pi / 2 / frames) + gammaln(shape) - shape * np.log(rate)).sum(axis=1)


def _gamma(rows: np.ndarray) -> np.ndarray:
    """Of `[counts, frames]`."""
    return (gammaln(rows[:, :-1]) - rows[:, :-1] * np.log(rows[:, -1:])).sum(axis=1)


def _dirichlets(rows: np.ndarray) -> np.ndarray:
    """Of (n, tables, outcomes) counts, where 0 marks an outcome that a table lacks."""
    return gammaln(np.where(rows > 0, rows, 1)).sum(axis=(1, 2)) - gammaln(rows.sum(axis=2)).sum(1)
