"""The richer kinds of model learn what a plain one cannot, on sampled data."""

import numpy as np
import pytest

from recognizer import HMM


def peaked(rng, count, means=(4, 9, 6)):
    """Noisy steps whose lengths lie within a frame or so of `means`."""
    stays = np.round(rng.normal(means, 0.8, (count, len(means)))).astype(int)
    levels = 3.0 * np.arange(len(means))
    return [rng.normal(np.repeat(levels, row))[:, None] for row in stays]


def total(model, sequences):
    return sum(map(model.score, sequences)) / len(sequences)


@pytest.fixture(scope="module")
def steps():
    rng = np.random.default_rng(0)
    return peaked(rng, 150), peaked(rng, 50)


@pytest.mark.parametrize("training", ["baum-welch", "segmental"])
@pytest.mark.parametrize(
    ("family", "deviations"),
    [("table", [0.85] * 3), ("gamma", [0.85] * 3), ("poisson", np.sqrt([3, 8, 5]))],
)
def test_hsmm_recovers_peaked_durations(steps, family, deviations, training):
    model = HMM(3, duration="hsmm", duration_family=family, training=training).fit(steps[0])
    table = model.hmms.transitions
    stays, lengths = table.probabilities[table.stays], np.arange(1, table.stays.shape[1] + 1)
    means = stays @ lengths
    assert means == pytest.approx([4, 9, 6], abs=0.25)
    assert np.sqrt(stays @ lengths**2 - means**2) == pytest.approx(deviations, abs=0.3)
    assert np.diff(model.history[-1].objective).min() > -1e-6


@pytest.mark.parametrize(("duration", "gain"), [("hsmm", 3), ("variable", 3), ("expanded", 1.5)])
def test_durations_beat_the_plain_model_and_long_stays_remain_possible(steps, duration, gain):
    model = HMM(3, duration=duration).fit(steps[0])
    assert total(model, steps[1]) > total(HMM(3).fit(steps[0]), steps[1]) + gain
    for stays in ([1, 1, 1], [4, 300, 6]):
        states = np.repeat(np.arange(3), stays)
        assert model.decode(3.0 * states[:, None]).states.tolist() == states.tolist()


def test_a_second_order_chain_learns_what_follows_a_pair_of_states():
    cycle = np.resize([0.0, 5.0, 0.0, 10.0], 200)[:, None]
    sequences = [np.random.default_rng(seed).normal(cycle, 0.5) for seed in range(4)]
    first, second = (HMM(3, topology="ergodic", order=n).fit(sequences[:3]) for n in (1, 2))
    # After every 0 the first-order chain must toss a coin.
    gain = second.score(sequences[3]) - first.score(sequences[3])
    assert gain == pytest.approx(100 * np.log(2), rel=0.1)


def test_emissions_on_transitions_tell_entering_a_state_from_staying():
    rng = np.random.default_rng(0)
    sequences = [rng.normal([2, *[0] * n, 12, *[10] * n], 0.1)[:, None] for n in [3, 4, 5] * 10]
    model = HMM(2, emit_on="transitions").fit(sequences)
    assert np.sort(model.hmms.emissions.means.ravel()) == pytest.approx([0, 2, 10, 12], abs=0.1)
