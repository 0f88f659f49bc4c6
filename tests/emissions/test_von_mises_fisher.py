"""Mixtures of von Mises-Fisher densities, against scipy's."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import vonmises_fisher

from recognizer.core.sequences import Sequences
from recognizer.emissions import VonMisesFisherMixtures


def drawn(dims, count=300):
    """Half around each of the first two axes."""
    halves = [vonmises_fisher(axis, 40.0 * dims, seed=0).rvs(count) for axis in np.eye(dims)[:2]]
    return np.concatenate(halves, dtype=np.float32)


def counted(bank, frames):
    scores = bank.score(Sequences.pack([frames]), np.arange(1))
    return scores.values[0], bank.collect(scores, np.ones_like(scores.values))


def two_components(frames, shrinkage=0.0):
    bank = VonMisesFisherMixtures.flat(frames, 1, shrinkage=shrinkage)
    bank, objective = bank.split(counted(bank, frames)[1], 2, 10), []
    for _ in range(8):
        values, counts = counted(bank, frames)
        objective.append(values.sum(dtype=np.float64) + bank.log_prior())
        bank = bank.reestimate(counts)
    return bank, objective


@pytest.mark.parametrize("dims", [3, 128])
def test_log_densities_are_scipys(dims):
    bank, _ = two_components(frames := drawn(dims))
    (weights,), (means,) = (bank.parameters()[name] for name in ("weights", "means"))
    unit = frames / np.linalg.norm(frames.astype(float), axis=1, keepdims=True)
    parts = [vonmises_fisher(mean, bank.concentration).logpdf(unit) for mean in means]
    expected = logsumexp(parts, axis=0, b=weights[:, None])
    np.testing.assert_allclose(counted(bank, frames)[0], expected, atol=1e-3)


def test_the_estimate_is_scipys():
    frames = drawn(5)
    bank = VonMisesFisherMixtures.flat(frames[:3], 1, shrinkage=0.0)
    (mean,) = bank.reestimate(counted(bank, frames)[1]).parameters()["means"][0]
    np.testing.assert_allclose(mean, vonmises_fisher.fit(frames)[0], atol=1e-5)


@pytest.mark.parametrize("shrinkage", [0.0, 5.0])
def test_a_split_finds_both_sources_and_the_objective_never_falls(shrinkage):
    bank, objective = two_components(drawn(6), shrinkage)
    assert np.diff(objective).min() > -1e-2
    assert (bank.parameters()["means"][0, :, :2].max(axis=0) > 0.99).all()


def test_samples_lie_around_the_mean():
    bank = VonMisesFisherMixtures.flat(drawn(4)[:300], 1, shrinkage=0.0)
    direction, concentration = vonmises_fisher.fit(
        bank.sample(np.zeros(2000, int), np.random.default_rng(0))
    )
    assert direction[0] > 0.99
    assert concentration == pytest.approx(bank.concentration, rel=0.1)
