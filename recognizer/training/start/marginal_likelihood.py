"""The Bayesian mixture of Low-Kam and Mas: a likelihood averaged over conjugate priors.

Given the path, the average has a closed form; the sum over paths has none. `log_mixture` puts
the expected counts of a fitted model into the closed form and adds the entropy of its paths
(the approximation of Cheeseman and Stutz). By Jensen's inequality that is a lower bound.
"""

import math

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.emissions.conjugate import DIRICHLET, ConjugatePrior, dirichlets
from recognizer.hmm.hmm_set import HmmSet


def log_mixture(
    hmms: HmmSet, sequences: Sequences, family: ConjugatePrior, interchangeable: bool
) -> float:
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
        scores, paths = hmms.align(0, sequences.part(*batch), best_path=False)
        rows += bank.collect(scores, paths.occupancy).rows
        moves += paths.arc_counts
        entropy += paths.log_likelihoods.sum() - (paths.occupancy * scores.values).sum(dtype=float)
    entropy -= moves[moves > 0] @ graph.weights(table)[moves > 0]

    posteriors = family.log_normaliser(family.prior + family.rows(rows))
    emitted = (posteriors - family.prior_normaliser).sum() + family.log_base
    by_source = graph.sources == np.unique(graph.sources)[:, None]
    moved = dirichlets((by_source * (moves + DIRICHLET))[None]) - dirichlets(
        by_source[None] * DIRICHLET
    )
    relabellings = math.lgamma(len(graph) + 1) if interchangeable else 0.0
    return float(emitted + moved[0] + entropy + relabellings)
