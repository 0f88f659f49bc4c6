import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from recognizer.evaluation.statistics import Tally, mcnemar, reliability, tradeoff

counts = st.integers(0, 3000)
confidences = st.lists(st.integers(0, 20), min_size=1, max_size=30).map(lambda x: np.array(x) / 20)


@given(counts, counts.filter(bool), st.booleans())
def test_the_interval_is_wilsons(some, more, swap):
    hits = more if swap else some
    expected = binomtest(hits, some + more).proportion_ci(method="wilson")
    assert Tally(hits, some + more).interval == pytest.approx(tuple(expected))


@given(st.integers(0, 60), st.integers(1, 60))
def test_mcnemar_is_the_exact_binomial_test(gained, lost):
    assert mcnemar(gained, lost) == pytest.approx(binomtest(gained, gained + lost).pvalue)


def test_identical_answers_show_no_difference():
    assert mcnemar(0, 0) == 1


def test_reliability_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.25, 1, 500)
    correct = rng.random(500) < confidence**2
    accuracy, mean = calibration_curve(correct, confidence, n_bins=10)
    bins = reliability(confidence, correct)
    np.testing.assert_allclose([bins.accuracy, bins.confidence], [accuracy, mean])


def test_calibration_error_weighs_bins_by_their_size():
    bins = reliability(np.array([1, 1, 0.94, 0.2]), np.array([True, True, False, True]))
    assert bins.error == pytest.approx(0.75 * (0.98 - 2 / 3) + 0.25 * 0.8)


@given(confidences, confidences)
def test_the_tradeoff_is_the_roc_curve(wanted, unwanted):
    truth = [1] * len(wanted) + [0] * len(unwanted)
    accepts, hits, _ = roc_curve(truth, [*wanted, *unwanted], drop_intermediate=False)
    expected = [1 - hits[::-1], accepts[::-1]]
    np.testing.assert_allclose(tradeoff(wanted, unwanted), expected, atol=1e-12)
