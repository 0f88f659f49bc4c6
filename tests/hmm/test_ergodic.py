"""Inference by the whole matrix agrees with every path, and with the general trellis."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from recognizer import HMM
from recognizer.core.bank import Scores
from recognizer.hmm import ergodic
from recognizer.hmm.inference import align, best_rows, log_likelihoods
from recognizer.hmm.topology import from_matrix
from recognizer.hmm.transitions import TransitionBuilder
from tests.oracles import every_path


def problem(rng, states, lengths, spread, zeros):
    """A chain with a ring of moves, and with a share of `zeros` among its other parameters."""
    ring = np.roll(np.eye(states), 1, axis=1)
    start, final, *moves = rng.random((states + 2, states)) * (
        rng.random((states + 2, states)) > zeros
    )
    table = TransitionBuilder()
    graph = from_matrix(start + ring[0], moves + ring + ring.T, final + ring[0], table)
    values = spread * rng.normal(size=(states, sum(lengths)))
    return graph, table.build(), Scores(values, np.arange(states), np.cumsum([0, *lengths]))


@given(st.integers(0, 2**32), st.sampled_from([1, 100, 1000]), st.sampled_from([0, 0.7]))
def test_scores_and_best_paths_are_those_of_enumeration(seed, spread, zeros):
    graph, transitions, scores = case = problem(np.random.default_rng(seed), 4, [5], spread, zeros)
    assert ergodic.suits(graph, scores)
    logs, paths, _ = zip(*every_path(graph, transitions, scores.values), strict=True)
    assert log_likelihoods(*case)[0] == pytest.approx(logsumexp(logs), rel=1e-12)
    (best,), states = best_rows(*case)
    assert (best, tuple(states)) == (pytest.approx(max(logs)), paths[np.argmax(logs)])


@pytest.mark.parametrize(("spread", "zeros"), [(1, 0), (1, 0.6), (60, 0), (60, 0.6), (500, 0.6)])
@pytest.mark.parametrize("states", [3, 20])
def test_counts_are_the_general_trellis_across_blocks(states, spread, zeros, monkeypatch):
    monkeypatch.setattr(ergodic, "_CELLS_AT_ONCE", 7 * states)
    case = problem(np.random.default_rng(states), states, [7, 1, 13, 2, 5, 300], spread, zeros)
    assert ergodic.suits(case[0], case[2])
    best = align(*case, best_path=True)
    general = *align(*case, weights=np.ones(6)), best.log_likelihoods, best.occupancy.argmax(axis=0)
    for ours, theirs in zip((*align(*case), *best_rows(*case)), general, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


def test_a_path_that_falls_far_behind_and_wins_is_not_lost():
    """States 0 and 1 never reach state 2, which fits the first frame badly and the rest well."""
    moves = [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]]
    model = HMM.from_parameters([0.5, 0, 0.5], moves, means=[0, 0, 50], variances=[1, 1, 1])
    frames = np.array([0.0, 50, 50])
    assert model.score(frames) == pytest.approx(np.log(0.5) - 1250 - 1.5 * np.log(2 * np.pi))
    np.testing.assert_allclose(model.predict_proba(frames)[:, 2], 1)


def test_zeros_alone_leave_no_doubt():
    moves = 0.5 * np.eye(4) + 0.5 * np.roll(np.eye(4), 1, axis=1)
    model = HMM.from_parameters(np.eye(4)[0], moves, means=50 * np.arange(4), variances=[1] * 4)
    frames = model.sample(200, 0).frames
    values = -0.5 * (frames - model.means.T).T ** 2
    scores = Scores(values.copy(), np.arange(4), np.array([0, 200]))
    assert ergodic.forward(model.graph.matrix(model.hmms.transitions), scores) is not None
