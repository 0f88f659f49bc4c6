from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer import Ink, InputError, Recipe, train
from recognizer.training.holdout import hold_out
from recognizer.training.start.segmentation import similar_runs


def scatter(features, cuts):
    return sum(((run - run.mean(axis=0)) ** 2).sum() for run in np.split(features, cuts))


@given(st.integers(0, 2**32), st.integers(4, 12))
def test_runs_are_the_best_of_all_allowed_cuts(seed, frames):
    features = np.random.default_rng(seed).normal(size=(frames, 2))
    runs = similar_runs(features, 3)
    longest = int(frames / 3 * 2.5) + 1
    allowed = [
        c for c in combinations(range(1, frames), 2) if max(np.diff([0, *c, frames])) <= longest
    ]
    assert sorted(set(runs)) == [0, 1, 2]
    best = min(scatter(features, cuts) for cuts in allowed)
    assert scatter(features, np.flatnonzero(np.diff(runs)) + 1) == pytest.approx(best, abs=1e-3)


def started(samples, **arguments):
    recipe = Recipe.of(
        "classic", iterations=0, shrinkage=0.01, held_out=0, **arguments.pop("options")
    )
    model = train(samples, ["a"] * len(samples), recipe, **arguments)
    return model.classifier.hmms.emissions.probabilities[:, 0]


@pytest.mark.parametrize(
    ("init", "share_of_a"),
    [("segments", [1, 0, 1]), ("uniform", [2 / 3, 0, 2 / 3]), ("flat", [5 / 12] * 3)],
)
def test_each_start_gives_the_states_their_runs(init, share_of_a):
    table = started([[0, 0, 1, 1, 1, 1, 1, 0, 0]], options={"states": 3, "init": init})
    np.testing.assert_allclose(table[:, 0], share_of_a, atol=0.01)


def test_the_users_boundaries_decide_the_states():
    table = started([[0, 1, 1, 1, 1, 1], [1, 1, 1]], boundaries=[[2], None], options={})
    np.testing.assert_allclose(table[:, 0], [0.5, 0], atol=0.01)


def test_boundaries_in_ink_are_points():
    corner = Ink([[[0, 0], [0, 30], [90, 30]]])
    table = started([corner], boundaries=[[1]], options={})
    assert table.argmax(axis=1).tolist() == [6, 0]
    assert table.max(axis=1).min() > 0.7
    with pytest.raises(InputError, match="sample 0: boundaries must rise"):
        started([corner], boundaries=[[7]], options={})


@given(st.integers(0, 2**32), st.integers(0, 9))
def test_every_class_keeps_half_of_its_samples(seed, people):
    rng = np.random.default_rng(seed)
    targets = rng.integers(8, size=rng.integers(1, 60))
    speakers = [f"s{rng.integers(people)}" if people else None for _ in targets]
    held = hold_out(targets, speakers, 0.2, seed)
    assert (2 * np.bincount(targets[held], minlength=8) <= np.bincount(targets, minlength=8)).all()


def test_whole_speakers_are_held_out():
    targets, speakers = np.tile(np.arange(5), 10), np.repeat(list("abcdefghij"), 5)
    held = hold_out(targets, list(speakers), 0.2, 0)
    assert held.sum() == 10
    assert not set(speakers[held]) & set(speakers[~held])
