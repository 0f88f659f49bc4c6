"""A user's own frames score and fit right to float64 rounding, whatever their scale or offset."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from recognizer import HMM, ContinuousTimeHMM, InputError, Model, Quantiser, Recognizer, UsageError
from recognizer.cli import main

SEEDS = range(6)
NUMERIC = ["gmm", "full", "conditional", "semicontinuous"]


def every_path(model, emitted):
    """The paths (paths, frames) and their log probabilities, given `emitted` (frames, states)."""
    frames, states = emitted.shape
    paths = np.array([*product(range(states), repeat=frames)])
    with np.errstate(divide="ignore"):
        logs = np.log(model.start_probabilities[paths[:, 0]])
        logs += np.log(model.transition_matrix[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
        logs += np.log(model.final_probabilities[paths[:, -1]])
    return paths, logs + emitted[np.arange(frames), paths].sum(axis=1)


def normal(frames, means, variances):
    """(frames, ...) log densities under diagonal Gaussians (..., dims)."""
    frames = frames.reshape(len(frames), *[1] * (means.ndim - 1), -1)
    return stats.norm.logpdf(frames, means, np.sqrt(variances)).sum(axis=-1)


def two_levels(rng, count=8, apart=4.0):
    """(count, 20, 2) whose values are multiples of 2**-16, so that moving them rounds nothing."""
    levels = np.repeat([[0, apart], [apart, 0]], 10, axis=0)
    return np.round(rng.normal(levels, size=(count, 20, 2)) * 2**16) / 2**16


def units(rng):
    """A scale for each of two columns, and an offset of millions of times that."""
    scale = 2.0 ** rng.integers(-250, 250, 2)
    return scale, scale * rng.integers(-(2**31), 2**31, 2)


def test_a_narrow_gaussian_beside_a_wide_one():
    model = HMM.from_parameters([1, 0], np.eye(2), means=[0, 4], variances=[1e-8, 1])
    frames = np.array([3e-5, -7e-5])
    assert model.score(frames) == pytest.approx(stats.norm.logpdf(frames, 0, 1e-4).sum(), 1e-14)


@pytest.mark.parametrize("seed", range(30))
def test_given_gaussians_score_decode_and_fit_as_every_path_says(seed):
    rng = np.random.default_rng(seed)
    scale = 10 ** rng.uniform(-80, 80, 2)
    # Two states overlap, and the third is narrow and far off.
    deviations = scale * np.array([[1], [2], [10 ** rng.uniform(-4, 0)]])
    means = scale * (10 ** rng.uniform(0, 9) + np.array([[0], [1], [10 ** rng.uniform(1, 9)]]))
    states = rng.permutation([0, 0, 1, 1, 2, 2, 2])
    frames = rng.normal(means[states], deviations[states])
    start, moves = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3)
    model = HMM.from_parameters(start, moves, means=means, variances=deviations**2, iterations=1)
    paths, logs = every_path(model, normal(frames, means, deviations**2))
    posteriors = np.einsum("p,pfs->fs", softmax(logs), np.eye(3)[paths])
    assert model.score(frames) == pytest.approx(logsumexp(logs), rel=1e-13, abs=1e-11)
    assert model.decode(frames).states.tolist() == paths[logs.argmax()].tolist()
    assert model.posteriors(frames) == pytest.approx(posteriors, abs=1e-11)
    model.fit(frames)
    for state, weights in enumerate(posteriors.T):
        offsets = frames - means[state]
        shift = np.average(offsets, 0, weights)
        variance = np.average((offsets - shift) ** 2, 0, weights)
        np.testing.assert_allclose(model.means[state], means[state] + shift, rtol=1e-11)
        np.testing.assert_allclose(model.variances[state], variance, rtol=1e-9)


def densities(emission, model, frames, centre):
    """(frames, states) by scipy, from the parameters that the model shows."""
    if emission == "semicontinuous":
        codewords = normal(frames, model.codebook_means, model.codebook_variances)
        return logsumexp(codewords[:, None], axis=2, b=model.probabilities)
    if emission == "gmm":
        parts = normal(frames, model.means, model.variances)
    elif emission == "poisson":
        parts = stats.poisson.logpmf(frames[:, None, None], model.rates).sum(axis=3)
    elif emission == "conditional":
        previous = np.vstack([centre, frames[:-1]])[:, None, None]
        expected = model.means + model.slopes * (previous - model.previous_means)
        deviations = np.sqrt(model.variances)
        parts = stats.norm.logpdf(frames[:, None, None], expected, deviations).sum(axis=3)
    else:
        parts = np.empty((len(frames), *model.weights.shape))
        for at in np.ndindex(model.weights.shape):
            factor = stats.Covariance.from_cholesky(np.linalg.cholesky(model.covariances[at]))
            parts[:, *at] = stats.multivariate_normal(model.means[at], factor).logpdf(frames)
    return logsumexp(parts, axis=2, b=model.weights)


def options(emission):
    return {"codebook": 4} if emission == "semicontinuous" else {"mixtures": 2}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("emission", [*NUMERIC, "poisson"])
def test_every_family_scores_as_scipy_does(emission, seed):
    rng = np.random.default_rng(seed)
    sequences = two_levels(rng) * 10 ** rng.uniform(-60, 60, 2)
    if emission == "poisson":
        sequences = rng.poisson(np.exp(two_levels(rng))).astype(float)
    model = HMM(2, emission=emission, iterations=3, **options(emission)).fit(sequences)
    frames = sequences[0, 6:14]
    logs = every_path(model, densities(emission, model, frames, sequences.mean(axis=(0, 1))))[1]
    assert model.score(frames) == pytest.approx(logsumexp(logs), rel=1e-12, abs=1e-11)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("topology", ["linear", "ergodic"])
@pytest.mark.parametrize("emission", NUMERIC)
def test_other_units_give_the_same_fit(emission, topology, seed):
    rng = np.random.default_rng(seed)
    sequences, (scale, offset) = two_levels(rng), units(rng)
    plain, moved = (
        HMM(2, emission=emission, topology=topology, iterations=3, **options(emission)).fit(each)
        for each in (sequences, sequences * scale + offset)
    )
    # At such an offset a mean itself is rounded, to 2e-7 of the noise.
    score = moved.score(sequences[0] * scale + offset) + 20 * np.log(scale).sum()
    assert score == pytest.approx(plain.score(sequences[0]), abs=2e-5)
    name = "codebook_means" if emission == "semicontinuous" else "means"
    assert (getattr(moved, name) - offset) / scale == pytest.approx(getattr(plain, name), abs=2e-6)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("training", ["baum-welch", "segmental", "forward-only"])
def test_clear_levels_get_their_own_means_and_variances(training, seed):
    rng = np.random.default_rng(seed)
    sequences = two_levels(rng, 3, apart=40) + np.array([1.7e9, 0])
    model = HMM(2, shrinkage=0, training=training).fit(sequences)
    for state, frames in enumerate(np.split(sequences - (1.7e9, 0), 2, axis=1)):
        means = frames.mean(axis=(0, 1)) + np.array([1.7e9, 0])
        np.testing.assert_allclose(model.means[state], means, rtol=1e-15, atol=1e-13)
        np.testing.assert_allclose(model.variances[state], frames.var(axis=(0, 1)), rtol=1e-11)


@pytest.mark.parametrize("apart", [30, 1e3, 1e6, 1e12])
@pytest.mark.parametrize(
    "options", [{}, {"topology": "ergodic"}, {"training": "forward-only"}, {"order": 2}]
)
def test_far_levels_get_their_own_variances_by_default(apart, options):
    sequences = two_levels(np.random.default_rng(0), apart=apart) * [1, 1e-3]
    model = HMM(2, **options).fit(sequences)
    for state, frames in zip(model.means[:, 0].argsort(), np.split(sequences, 2, 1), strict=True):
        np.testing.assert_allclose(model.variances[state], frames.var(axis=(0, 1)), rtol=1e-3)


@pytest.mark.parametrize("levels", [(0, 1), (0.1, 0.7), (-1e9 / 3, 1e-3)])
def test_levels_without_noise_keep_the_floor(levels):
    frames = np.repeat(levels, 30)[:, None] * 1.0
    assert HMM(2).fit(frames).variances.min() >= 0.99e-4 * frames.var()


@pytest.mark.parametrize("states", ["bic", "held-out", "penalized-ml", "mixture"])
def test_the_number_of_states_is_found_at_any_offset(states):
    assert HMM(states).fit(two_levels(np.random.default_rng(0)) + 1.7e9).states == 2


@pytest.mark.parametrize("value", [0.1, 1.7e18 / 3])
def test_a_constant_column_scores_alike_whatever_its_value(value):
    sequences = two_levels(np.random.default_rng(0))
    frames = [np.dstack([sequences, np.full((8, 20), each)]) for each in (0.0, value)]
    first, second = (HMM(2).fit(each).score(each[0]) for each in frames)
    assert second == pytest.approx(first, rel=1e-13)


def test_symbols_score_exactly_however_unlikely():
    table = np.array([[1 / 3, 2 / 3, 1e-60, 0], [0.9, 0.1, 1e-70, 0]])
    model = HMM.from_parameters([0.3, 0.7], [[0.6, 0.4], [0.2, 0.8]], probabilities=table)
    symbols = [0, 2, 1, 1, 2]
    logs = every_path(model, np.log(table.T[symbols]))[1]
    assert model.score(symbols) == pytest.approx(logsumexp(logs), rel=1e-14)
    assert model.score([0, 3]) == -np.inf
    with pytest.raises(InputError, match="no path"):
        model.fit([[0, 3]])


def test_continuous_time_scores_and_fits_at_any_offset(tmp_path):
    frames = 1.7e9 + np.array([3e-5, -7e-5, 1e-4])
    given = {"means": [1.7e9, 0], "variances": [1e-8, 1]}
    model, times = ContinuousTimeHMM([1, 0], np.zeros((2, 2)), **given), [0, 1, 3]
    expected = stats.norm.logpdf(frames, 1.7e9, 1e-4).sum()
    assert model.score(frames, times) == pytest.approx(expected, rel=1e-14)
    variances = model.fit([frames], [times]).parameters["variances"]
    np.testing.assert_allclose(variances[0], (frames - 1.7e9).var(), rtol=1e-12)
    HMM.from_parameters([1, 0], np.eye(2), **given).save(tmp_path / "a.hmm")
    HMM.load(tmp_path / "a.hmm").fit(frames).save(tmp_path / "b.hmm")
    np.testing.assert_allclose(HMM.load(tmp_path / "b.hmm").variances, variances)


def test_continuous_time_refuses_to_fit_what_it_cannot_emit():
    model = ContinuousTimeHMM([1, 0], [[0, 1], [0, 0]], probabilities=np.eye(2))
    assert model.score([1, 0], [0, 1]) == -np.inf
    with pytest.raises(InputError, match="no path"):
        model.fit([[1, 0]], [[0, 1]])
    assert model.fit([[0, 0, 1]], [[0, 1, 2]]).score([0, 1], [0, 1]) > -2


def test_a_quantiser_tells_levels_apart_at_any_offset():
    frames = 1.7e9 + np.array([[0.0], [4], [0], [4]])
    quantiser = Quantiser.fit(frames, 2)
    assert (quantiser.codebooks[0][quantiser.encode(frames)[:, 0]] == frames).all()


@pytest.mark.parametrize("emission", [*NUMERIC, "discrete", "hybrid"])
def test_a_recogniser_answers_alike_in_any_units(emission):
    rng = np.random.default_rng(0)
    samples, (scale, offset) = two_levels(rng, 16), units(rng)
    samples[8:] = samples[8:, ::-1]
    labels, answers = ["up"] * 8 + ["down"] * 8, []
    for each in (samples, samples * scale + offset):
        recogniser = Recognizer(emission=emission, states=2).fit(list(each), labels)
        assert list(recogniser.predict(list(each))) == labels
        answers.append(recogniser.predict_proba(list(each)))
    assert answers[1] == pytest.approx(answers[0], abs=1e-4)


def test_a_rare_level_far_from_the_rest_is_not_clipped():
    rng = np.random.default_rng(0)
    samples = [rng.normal(size=(4000, 1)), np.full((2, 1), 1000.0), np.full((2, 1), 1200.0)]
    model = Recognizer(states=1, mixtures=1).fit(samples, ["usual", "high", "higher"]).model_
    assert model.hmm("higher").means == pytest.approx(1200, rel=1e-12)


def test_the_command_trains_on_tables_of_large_numbers(tmp_path):
    rng = np.random.default_rng(0)
    for level, take in product((0, 4), range(3)):
        (tmp_path / f"corpus/{level}").mkdir(parents=True, exist_ok=True)
        frames = rng.normal(1.7e9 + level, 0.1, (20, 2))
        np.savetxt(tmp_path / f"corpus/{level}/{take}.csv", frames, "%.6f", ",")
    with pytest.raises(SystemExit, match="0"):
        main(["train", str(tmp_path / "corpus"), "--features", "raw", "-o", str(tmp_path / "m")])
    assert Model.load(tmp_path / "m").hmm("4").means - 1.7e9 == pytest.approx(4, abs=0.3)


def test_what_float64_cannot_hold_is_refused():
    frames = two_levels(np.random.default_rng(0))
    for scale, message in (1e150, "beyond"), (1e-170, "varies by less"):
        with pytest.raises(InputError, match=message):
            HMM(2).fit(frames * scale)
    for means, variances in ([np.nan], [1]), ([0], [np.inf]):
        with pytest.raises(UsageError, match="must be numbers"):
            HMM.from_parameters([1], [[1]], means=means, variances=variances)
