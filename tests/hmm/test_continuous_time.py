"""The continuous-time model, against Erlang's distribution and a sum over every path."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from recognizer import ContinuousTimeHMM, InputError, UsageError


@pytest.mark.parametrize("phases", [1, 2, 5])
def test_a_stay_is_erlang(phases):
    model = ContinuousTimeHMM([1, 0], [[0, 0.4], [0, 0]], phases=phases, probabilities=np.eye(2))
    stay = stats.erlang(phases, scale=2.5 / phases)
    assert model.score([0, 0, 0], [3, 3.1, 5]) == pytest.approx(stay.logsf(2))
    assert model.score([0, 0, 1], [0, 1, 4]) == pytest.approx(np.log(stay.cdf(4) - stay.cdf(1)))
    assert model.score([0], [7]) == 0


def test_scores_and_posteriors_are_sums_over_every_path():
    start, up, down, table = [0.3, 0.7], 0.5, 1.5, np.array([[0.9, 0.1], [0.2, 0.8]])
    symbols, times = [0, 1, 1, 0], [0, 0.2, 1.7, 2.0]
    settled = np.array([down, up]) / (up + down)
    paths, joint = np.array(list(product(range(2), repeat=4))), []
    for path in paths:
        memory = np.exp(-(up + down) * np.diff(times))
        moves = memory * (path[1:] == path[:-1]) + (1 - memory) * settled[path[1:]]
        joint.append(start[path[0]] * moves.prod() * table[path, symbols].prod())
    model = ContinuousTimeHMM(start, [[0, up], [down, 0]], probabilities=table)
    assert model.score(symbols, times) == pytest.approx(np.log(sum(joint)), abs=1e-6)
    assert model.posteriors(symbols, times)[:, 1] == pytest.approx(joint @ paths / sum(joint))


def test_training_finds_the_rates_of_a_simulated_chain():
    rng = np.random.default_rng(0)
    stays = rng.gamma(3, np.tile([2.0, 0.8], 40) / 3)
    times = np.sort(np.r_[0, rng.uniform(0, stays.sum(), 250)])
    frames = rng.normal(5.0 * (np.searchsorted(stays.cumsum(), times) % 2))[:, None]
    model = ContinuousTimeHMM([1, 0], [[0, 1], [1, 0]], phases=3, means=[1, 4], variances=[2, 2])
    scores = [model.fit([frames], [times], 1).score(frames, times) for _ in range(8)]
    assert np.diff(scores).min() > -1e-4
    rates = model.parameters["rates"].sum(axis=1)
    assert 1 / rates == pytest.approx(stays.reshape(-1, 2).mean(axis=0), rel=0.15)
    assert model.parameters["means"][:, 0] == pytest.approx([0, 5], abs=0.3)


def test_what_makes_no_sense_is_refused():
    given = {"start": [1, 0], "rates": [[0, 1], [1, 0]], "probabilities": np.eye(2)}
    for wrong in ({"start": [1, 1]}, {"rates": [[0, -1], [1, 0]]}, {"phases": 0}, {"phases": 999}):
        with pytest.raises(UsageError):
            ContinuousTimeHMM(**given | wrong)
    for symbols, times in ([0, 1], [0]), ([0, 1], [1, 0]), ([0, 2], [0, 1]), ([0], [np.nan]):
        with pytest.raises(InputError):
            ContinuousTimeHMM(**given).score(symbols, times)
