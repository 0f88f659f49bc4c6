"""Forward-only re-estimation, minimum discrimination information and annealing."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import logsumexp

from recognizer import HMM, UsageError
from recognizer.core.sequences import Sequences
from recognizer.training.examples import Shard
from recognizer.training.reestimation.forward_only import expect_forward
from recognizer.training.reestimation.minimum_discrimination import expect_nearest
from recognizer.training.reestimation.statistics import expect
from tests.oracles import every_path


def ramps(lengths):
    rng = np.random.default_rng(0)
    return [rng.normal(np.linspace([0, 3], [3, 0], length)) for length in lengths]


def test_a_forward_pass_alone_gives_the_sums_over_every_path():
    hmms, (frames,) = HMM(3, topology="ergodic", iterations=2).fit(ramps([30])).hmms, ramps([5])
    graph, packed = hmms.graphs[0], Sequences.pack([frames])
    values = hmms.emissions.score(packed, np.arange(3)).values
    logs, states, arcs = map(
        np.array, zip(*every_path(graph, hmms.transitions, values), strict=True)
    )
    shares, share = np.exp(logs - logsumexp(logs)), expect_forward(Shard(0, packed), hmms)
    assert share.log_likelihood == pytest.approx(logsumexp(logs))
    assert share.arc_counts == pytest.approx(np.bincount(arcs.ravel(), shares.repeat(6)))
    occupancy = np.array([shares @ (states == state) for state in range(3)])
    sums = occupancy @ (frames - hmms.emissions.centre)
    assert share.counts.rows[:, 0, :2] == pytest.approx(sums, abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"mixtures": 2, "frames_per_component": 2, "duration": "hsmm", "max_duration": 3},
        {"emission": "semicontinuous", "codebook": 4},
        {"emission": "conditional"},
    ],
)
def test_it_gives_forward_backwards_statistics_for_any_model(options):
    hmms = HMM(3, iterations=2, **options).fit(ramps([20, 20])).hmms
    shard = Shard(0, Sequences.pack(ramps([9, 2])))  # the second is stretched
    ours, usual = expect_forward(shard, hmms), expect(shard, hmms, False)
    assert ours.log_likelihood == pytest.approx(usual.log_likelihood, abs=1e-3)
    assert ours.arc_counts == pytest.approx(usual.arc_counts, abs=1e-4)
    assert ours.counts.rows == pytest.approx(usual.counts.rows, abs=1e-3)
    assert ours.counts.shared == pytest.approx(usual.counts.shared, abs=1e-3)


@pytest.mark.parametrize(
    "options", [{"training": "forward-only"}, {"training": "mdi", "measurement_variance": 1e-5}]
)
def test_these_train_the_model_that_baum_welch_does(options):
    usual, ours = (HMM(2, iterations=3, **each).fit(ramps([8, 12])) for each in ({}, options))
    assert ours.means == pytest.approx(usual.means, abs=2e-3)
    assert ours.transition_matrix == pytest.approx(usual.transition_matrix, abs=2e-3)


def test_with_one_state_the_discrimination_is_that_of_two_gaussians():
    (frames,) = ramps([40])
    options = {"training": "mdi", "measurement_variance": 0.25, "shrinkage": 0}
    model = HMM(1, end="any", **options).fit([frames])
    assert model.means[0] == pytest.approx(frames.mean(axis=0), abs=1e-3)
    assert model.variances[0] == pytest.approx(1.25 * frames.var(axis=0), rel=1e-3)
    assert model.history[-1].objective[-1] == pytest.approx(-np.log(1.25 / 0.25), abs=1e-3)


def test_the_nearest_source_is_the_one_that_quadrature_finds():
    """Two frames, so a source is a table over a grid, and its four constraints are sums."""
    given = {"means": [[0.0], [2.0]], "variances": [[1.0], [0.5]]}
    start, moves = np.array([0.6, 0.4]), np.array([[0.8, 0.2], [0.3, 0.7]])
    hmms = HMM.from_parameters(start, moves, **given).hmms
    hmms = replace(hmms, emissions=replace(hmms.emissions, spread=np.ones(1)))
    frames, variance, grid = np.array([[0.7], [1.4]]), 0.3, np.linspace(-6, 8, 141)
    each = 0.1 * stats.norm.pdf(grid, given["means"], np.sqrt(given["variances"]))
    model = np.einsum("i,ix,ij,jy->ijxy", start, each, moves, each)
    apart = np.array(np.meshgrid(grid, grid, indexing="ij")) - frames[..., None]
    constraints = np.concatenate([apart, apart**2 - variance])

    def tilted(multipliers):
        return model * np.exp(np.tensordot(multipliers, constraints, 1))

    best = optimize.minimize(lambda multipliers: np.log(tilted(multipliers).sum()), np.zeros(4))
    source = tilted(best.x) / tilted(best.x).sum()
    share = expect_nearest(Shard(0, Sequences.pack([frames])), hmms, variance)
    assert -share.log_likelihood == pytest.approx((source * np.log(source / model)).sum(), abs=1e-4)
    visits = source.sum(axis=(1, 3)) + source.sum(axis=(0, 2))
    centred = grid - hmms.emissions.centre
    expected = visits @ np.column_stack([centred, centred**2, centred**0])
    assert share.counts.rows[:, 0] == pytest.approx(expected, abs=5e-3)


def test_the_discrimination_never_rises_and_other_densities_are_refused():
    options = {"training": "mdi", "measurement_variance": 0.1}
    model = HMM(2, mixtures=2, frames_per_component=3, iterations=5, **options).fit(ramps([20, 25]))
    assert all(np.diff(stage.objective).min() > -1e-4 for stage in model.history)
    with pytest.raises(UsageError, match="--training mdi and --emission full"):
        HMM(2, emission="full", **options).fit(ramps([9]))


def test_annealing_leaves_a_local_optimum_for_the_global_one():
    rng = np.random.default_rng(0)
    levels = np.repeat([0, 0, 60, 66] * 3, 10)
    frames = rng.normal(levels, np.where(levels, 0.5, 8))[:, None]
    best = [frames[levels == level].mean() for level in (0, 60, 66)]
    options = {"topology": "ergodic", "iterations": 30, "tolerance": 1e-3}
    # Clustering gives two states to the broad level, and one to both narrow ones.
    stuck, annealed = (HMM(3, anneal=rounds, **options).fit([frames]) for rounds in (0, 25))
    assert np.sort(stuck.means[:, 0]) != pytest.approx(best, abs=1)
    assert np.sort(annealed.means[:, 0]) == pytest.approx(best, abs=1e-3)
    assert np.diff(annealed.history[-1].objective).min() >= 0
