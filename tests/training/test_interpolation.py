import numpy as np
import pytest
from scipy import optimize

from recognizer.training.reestimation.interpolation import smoothed_tables


def folds_of(truth, frames, seed=0):
    """(5, densities, 1, alphabet) tallies of `frames` frames a fold from each row of `truth`."""
    drawn = np.random.default_rng(seed).multinomial(frames, truth, (5, len(truth)))
    return drawn[:, :, None].astype(float)


def test_the_shares_are_those_that_predict_deleted_data_best():
    truth = np.random.default_rng(1).dirichlet(np.linspace(0.05, 0.4, 30), 300)
    tallies, background = folds_of(truth, 4), truth.mean(axis=0, keepdims=True)

    def mixed(counts, shares):
        return (
            shares[0] * counts / counts.sum(-1, keepdims=True)
            + shares[1] * background
            + (1 - sum(shares)) / 30
        )

    def loss(shares):
        return -(tallies * np.log(mixed(tallies.sum(axis=0) - tallies, shares))).mean()

    best = optimize.minimize(loss, [0.5, 0.2], method="Nelder-Mead").x
    tables, stage = smoothed_tables(tallies, background)
    assert tables == pytest.approx(mixed(tallies.sum(axis=0), best), abs=3e-3)
    assert stage.converged
    assert np.diff(stage.objective).min() >= 0


def test_states_are_trusted_only_as_far_as_they_differ():
    background = np.full((1, 20), 0.05)
    alike, _ = smoothed_tables(folds_of(np.tile(background, (200, 1)), 4), background)
    assert alike == pytest.approx(0.05, abs=0.02)
    distinct, _ = smoothed_tables(folds_of(np.eye(20), 4), background)
    assert distinct[:, 0].diagonal().min() > 0.99
    assert distinct.min() > 0


def test_one_sample_leaves_nothing_to_delete_and_is_still_trusted():
    tables, _ = smoothed_tables(
        np.array(
            [
                [[[6.0, 0, 0]]],
            ]
        ),
        np.full((1, 3), 1 / 3),
    )
    assert tables.sum() == pytest.approx(1)
    assert 0.6 < tables[0, 0, 0] < 0.9
