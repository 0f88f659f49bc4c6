import numpy as np
import pytest
from scipy import stats

from recognizer import HMM
from recognizer.emissions import GaussianMixtures
from recognizer.hmm.distance import similar_pairs
from recognizer.hmm.graph import GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.topology import left_right
from recognizer.hmm.transitions import TransitionBuilder


def words_with(means):
    """Left-right models of unit variance, from `means` (classes, states, dims)."""
    classes, states, dims = means.shape
    table = TransitionBuilder()
    words = [left_right(row, table) for row in np.arange(classes * states).reshape(classes, -1)]
    means = means.reshape(-1, 1, dims)
    bank = GaussianMixtures(
        np.ones((len(means), 1)),
        means,
        np.ones_like(means),
        np.zeros(dims, "f4"),
        np.ones(dims),
        0,
        0,
    )
    return HmmSet(ClassGraphs(GraphPack.of(words)), table.build(), bank)


def test_the_distance_between_gaussians_is_their_divergence():
    centres = np.array([0.0, 1.0, 4.0])
    hmms = words_with(np.tile(centres[:, None, None], (1, 100, 1)))
    pairs = similar_pairs(hmms, [0, 1, 2], 5)
    assert [pair[:2] for pair in pairs] == [(0, 1), (1, 2), (0, 2)]
    assert [pair[2] for pair in pairs] == pytest.approx([0.5, 4.5, 8.0], rel=0.1)


def test_twins_are_found_among_many_classes():
    rng = np.random.default_rng(0)
    means = 2 * rng.normal(size=(700, 6, 4))
    means[650], means[31] = means[3] + 0.1, means[30] + 0.5
    pairs = similar_pairs(words_with(means), np.arange(1, 700), 2)
    assert [pair[:2] for pair in pairs] == [(3, 650), (30, 31)]


def test_one_class_has_no_pairs():
    assert similar_pairs(words_with(np.zeros((1, 2, 1))), [0], 3) == []


def test_two_single_models_are_as_far_apart_as_their_symbols_diverge():
    tables = [0.5, 0.5], [0.9, 0.1]
    fair, bent = (HMM.from_parameters([1], [[1]], probabilities=[table]) for table in tables)
    expected = (stats.entropy(*tables) + stats.entropy(*tables[::-1])) / 2
    assert fair.distance(bent, length=200) == pytest.approx(expected, rel=0.1)
    assert fair.distance(fair, length=10) == 0
