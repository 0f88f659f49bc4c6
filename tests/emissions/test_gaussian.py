from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from recognizer.core.sequences import Sequences
from recognizer.emissions import Counts, GaussianMixtures


@pytest.fixture
def frames():
    return np.random.default_rng(0).normal(50, 2, (300, 3)).astype(np.float32)


@pytest.fixture
def bank(frames):
    rng = np.random.default_rng(1)
    return replace(
        GaussianMixtures.flat(frames, 2, shrinkage=0, floor=1e-6),
        weights=np.array([[0.2, 0.3, 0.5], [0.4, 0.6, 0.0]]),
        means=rng.normal(50, 2, (2, 3, 3)),
        variances=rng.uniform(1, 4, (2, 3, 3)),
    )


def test_scores_agree_with_scipy(bank, frames):
    parts = norm.logpdf(frames[:, None, None], bank.means, np.sqrt(bank.variances)).sum(axis=3)
    expected = logsumexp(parts, axis=2, b=bank.weights).T
    scores = bank.score(Sequences.pack([frames]), np.arange(2))
    np.testing.assert_allclose(scores.values, expected, rtol=1e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_one_update_agrees_with_scikit_learn(bank, frames):
    start = {"means_init": bank.means[0], "precisions_init": 1 / bank.variances[0]}
    theirs = GaussianMixture(
        3, covariance_type="diag", max_iter=1, weights_init=bank.weights[0], **start
    ).fit(frames.astype(float))
    scores = bank.score(Sequences.pack([frames]), np.arange(2))
    occupancy = np.float32([[1], [0]]).repeat(len(frames), axis=1)
    ours = bank.reestimate(bank.collect(scores, occupancy), smooth=False)
    np.testing.assert_allclose(ours.weights[0], theirs.weights_, rtol=1e-4)
    np.testing.assert_allclose(ours.means[0], theirs.means_, rtol=1e-5)
    np.testing.assert_allclose(ours.variances[0], theirs.covariances_, rtol=1e-3)
    np.testing.assert_array_equal(ours.means[1], bank.means[1])


def test_a_bank_is_the_fixed_point_of_its_own_expected_counts(bank):
    again = bank.reestimate(bank.expected_counts() * 10, smooth=False)
    for name in ("weights", "means", "variances"):
        np.testing.assert_allclose(getattr(again, name), getattr(bank, name), rtol=1e-5)


def test_only_components_with_enough_frames_are_split(bank):
    rows = np.zeros((2, 3, 7))
    rows[..., -1] = [[20, 30, 50], [4, 6, 0]]
    split = bank.split(Counts(rows), most=6, fewest_frames=15)
    assert sorted(split.weights[0]) == pytest.approx([0.15, 0.15, 0.2, 0.25, 0.25])
    assert sorted(split.weights[1]) == pytest.approx([0, 0, 0, 0.4, 0.6])
    before, after = ((b.weights[..., None] * b.means).sum(axis=1) for b in (bank, split))
    np.testing.assert_allclose(after, before)
    assert bank.split(Counts(rows), most=6, fewest_frames=100) is bank
