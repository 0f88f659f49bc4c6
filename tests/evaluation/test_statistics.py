import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve

from recognizer.evaluation.statistics import Tally, detection_error_tradeoff, mcnemar, reliability

counts = st.integers(0, 3000)
confidences = st.lists(st.integers(0, 20), min_size=1, max_size=30).map(lambda x: np.array(x) / 20)


@given(counts, counts.filter(bool), st.booleans())
def test_the_interval_ends_where_the_score_test_would_reject(some, more, swap):
    tally = Tally(more if swap else some, some + more)
    low, high = tally.interval
    assert low <= tally.share <= high
    for end in low, high:
        variance = end * (1 - end) / tally.total
        assert (tally.share - end) ** 2 == pytest.approx(1.959964**2 * variance, rel=1e-5)


@given(st.integers(0, 60), st.integers(1, 60))
def test_mcnemar_counts_the_splits_that_are_as_lopsided(gained, lost):
    tail = sum(math.comb(gained + lost, k) for k in range(min(gained, lost) + 1))
    assert mcnemar(gained, lost) == pytest.approx(min(1, 2 * tail / 2 ** (gained + lost)))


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
def test_the_tradeoff_passes_through_the_errors_of_every_threshold(wanted, unwanted):
    rejects, accepts = detection_error_tradeoff(wanted, unwanted)
    thresholds = np.r_[np.union1d(wanted, unwanted), np.inf][:, None]
    expected = (wanted < thresholds).mean(axis=1), (unwanted >= thresholds).mean(axis=1)
    # Seen along the diagonal, the curve is a function.
    along, wanted_along = rejects - accepts, expected[0] - expected[1]
    np.testing.assert_allclose(np.interp(wanted_along, along, rejects), expected[0], atol=1e-12)
