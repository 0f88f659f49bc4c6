"""Kim, Sin and Kim's "aaaabb", against the probabilities worked out by hand."""

import pytest

from scripts.experiments.worked_example import trained


def test_a_first_state_that_favours_b_is_left_at_once():
    assert trained(0.4) == ("1222223", pytest.approx(0.8**4 * 0.2 * 0.75**3 * 0.25))


def test_a_first_state_that_favours_a_takes_every_a():
    assert trained(0.6) == ("1111123", pytest.approx(0.08192))
