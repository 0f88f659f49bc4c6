"""The densities besides tables and diagonal Gaussians."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, signal, stats
from scipy.special import logsumexp

from recognizer import HMM
from recognizer.core.sequences import Sequences
from recognizer.emissions import (
    AutoregressiveMixtures,
    FullGaussianMixtures,
    PoissonMixtures,
    SemiContinuous,
)
from recognizer.emissions.autoregressive import EFFECTIVE_SAMPLES
from recognizer.emissions.partitioned import PartitionedMixtures
from recognizer.errors import UsageError
from recognizer_features.audio import autocorrelation, levinson
from recognizer_features.quantiser import Quantiser

FAMILIES = ["full", "semicontinuous", "autoregressive", "poisson"]


def waveforms(pole, count, rng, length=200):
    noise = rng.normal(size=(count, length + 100))
    return signal.lfilter([1], np.poly([pole, np.conj(pole)]).real, noise)[:, 100:]


def frames_of(family, rng, count=400):
    """Frames from two sources, half of each."""
    sides = np.arange(count) % 2
    if family == "poisson":
        return rng.poisson(np.array([[1.0, 30, 4], [9, 10, 0]])[sides]).astype("f4")
    if family == "autoregressive":
        both = np.stack([waveforms(pole, count, rng) for pole in (0.6 + 0.6j, -0.5 + 0.7j)])
        lags = autocorrelation(both[sides, np.arange(count)], 4)
        return (lags / levinson(lags)[1][:, None]).astype("f4")
    correlated = rng.normal(size=(count, 3)) @ [[1, 0.8, 0], [0, 0.6, 2], [0, 0, 1]]
    return (correlated + 50 + 6 * sides[:, None]).astype("f4")


def flat(family, frames, count=1, shrinkage=0.0):
    if family == "full":
        return FullGaussianMixtures.flat(frames, count, shrinkage=shrinkage, floor=1e-3)
    if family == "semicontinuous":
        quantiser = Quantiser.fit(frames, 4, (2, 1))
        return SemiContinuous.flat(frames, count, quantiser, shrinkage=shrinkage, floor=1e-3)
    kind = PoissonMixtures if family == "poisson" else AutoregressiveMixtures
    return kind.flat(frames, count, shrinkage=shrinkage)


def score(bank, frames):
    return bank.score(Sequences.pack([frames]), np.arange(len(bank)))


def collect(bank, frames, occupancy=None):
    occupancy = np.ones((len(bank), len(frames))) if occupancy is None else occupancy
    return bank.collect(score(bank, frames), occupancy.astype("f4"))


def fitted(bank, frames, occupancy=None, steps=1):
    for _ in range(steps):
        bank = bank.reestimate(collect(bank, frames, occupancy))
    return bank


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_full_gaussian_is_scipys_with_the_weighted_mean_and_covariance(rng):
    frames, weights = frames_of("full", rng), rng.random((1, 400))
    bank = fitted(flat("full", frames), frames, weights)
    oracle = stats.multivariate_normal(
        np.average(frames, 0, weights[0]), np.cov(frames.T, aweights=weights[0], bias=True)
    )
    assert score(bank, frames).values[0] == pytest.approx(oracle.logpdf(frames), abs=2e-3)


def test_full_covariance_refuses_very_wide_frames():
    with pytest.raises(UsageError, match="up to 128 columns"):
        flat("full", np.zeros((3, 129), "f4"))


@pytest.mark.parametrize("scale", [1, 100_000])
def test_poisson_mixtures_are_scipys(rng, scale):
    frames = frames_of("poisson", rng) * scale
    rates, weights = scale * np.array([[1.0, 30, 4], [9, 10, 0.1]]), np.array([0.3, 0.7])
    moments = np.column_stack([rates, np.ones(2)])[None]
    bank = replace(flat("poisson", frames), weights=weights[None], moments=moments)
    each = stats.poisson.logpmf(frames[:, None].astype(float), rates).sum(axis=2)
    assert score(bank, frames).values[0] == pytest.approx(logsumexp(each, 1, weights), rel=1e-5)


def test_a_poisson_model_learns_the_rates_that_hmmlearn_does(rng):
    from hmmlearn.hmm import PoissonHMM

    states = np.repeat(rng.integers(0, 2, 200), 10)
    counts = rng.poisson(np.array([[2.0, 9.0], [7.0, 3.0]])[states])
    oracle = PoissonHMM(2, n_iter=100, tol=1e-4, init_params="st", random_state=0)
    oracle.lambdas_ = np.array([[3.0, 8.0], [6.0, 4.0]])
    model = HMM(2, emission="poisson", topology="ergodic").fit([counts])
    rates = model.hmms.emissions.moments[:, 0, :-1]
    assert rates[rates[:, 0].argsort()] == pytest.approx(oracle.fit(counts).lambdas_, rel=0.01)


def test_semicontinuous_scores_and_updates_are_those_of_tied_mixtures(rng):
    frames, occupancy = frames_of("semicontinuous", rng), rng.dirichlet([0.3, 0.3], 400).T
    bank = fitted(flat("semicontinuous", frames, 2), frames, occupancy)
    after, expected = fitted(bank, frames, occupancy), 0
    for stream, columns in enumerate([frames[:, :2], frames[:, 2:]]):
        book = bank.codebooks[stream]
        codewords = stats.norm.pdf(columns, book.means, np.sqrt(book.variances)).prod(axis=2)
        joint = bank.tables.probabilities[:, stream, :, None] * codewords
        expected += np.log(joint.sum(axis=1))
        uses = joint / joint.sum(axis=1, keepdims=True) * occupancy[:, None]
        tables = uses.sum(axis=2) / occupancy.sum(axis=1, keepdims=True)
        assert after.tables.probabilities[:, stream] == pytest.approx(tables, abs=1e-4)
        means = uses.sum(axis=0) @ columns / uses.sum(axis=(0, 2))[:, None]
        assert after.codebooks[stream].means[:, 0] == pytest.approx(means, abs=1e-3)
    assert score(bank, frames).values == pytest.approx(expected, abs=1e-3)


def test_an_autoregressive_score_is_the_gaussian_density_of_the_filtered_waveform(rng):
    samples = waveforms(0.6 + 0.6j, 50, rng)
    frames = (autocorrelation(samples, 2) / 200).astype("f4")
    mean = frames.mean(axis=0, dtype=float)
    predictor = linalg.solve_toeplitz(mean[:-1], mean[1:])
    assert predictor == pytest.approx([1.2, -0.72], abs=0.03)
    gain = mean[0] - predictor @ mean[1:]
    residuals = signal.fftconvolve(samples, np.r_[1, -predictor][None])
    # The filter rings for two samples past the end, which add power but are not counted.
    noise = stats.norm(scale=np.sqrt(gain))
    expected = (noise.logpdf(residuals).sum(axis=1) - 2 * noise.logpdf(0)) / 200
    bank = fitted(flat("autoregressive", frames[:1]), frames)
    assert score(bank, frames).values[0] == pytest.approx(EFFECTIVE_SAMPLES * expected, rel=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_objective_never_falls_and_a_split_finds_both_sources(family, rng):
    frames = frames_of(family, rng)
    bank = fitted(flat(family, frames, shrinkage=3.0), frames)
    single = score(bank, frames).values.mean()
    bank = bank.split(collect(bank, frames), 2, 10)
    objective = []
    for _ in range(60):
        objective.append(score(bank, frames).values.mean() + bank.log_prior() / len(frames))
        bank = fitted(bank, frames)
    assert np.diff(objective).min() > -1e-4
    if family != "semicontinuous":
        assert bank.weights[0] == pytest.approx([0.5, 0.5], abs=0.06)
        assert score(bank, frames).values.mean() > single + 0.1


@pytest.mark.parametrize("family", FAMILIES)
def test_expected_counts_are_those_of_the_banks_own_draws(family, rng):
    frames = frames_of(family, rng)
    bank = fitted(flat(family, frames), frames)
    drawn = bank.sample(np.zeros(20_000, int), rng).astype("f4")
    counts, expected = collect(bank, drawn) * (1 / 20_000), bank.expected_counts()
    assert counts.rows == pytest.approx(expected.rows, rel=0.05, abs=0.04)
    assert counts.shared == pytest.approx(expected.shared, rel=0.06, abs=0.1)
    again = bank.reestimate(expected * 100, smooth=False)
    assert score(again, frames).values == pytest.approx(score(bank, frames).values, abs=1e-2)


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_stay_finite_whatever_the_counts(family, rng):
    frames = frames_of(family, rng)
    constant = np.tile(frames[0], (5, 1))
    bank = fitted(flat(family, constant, 3), constant, np.eye(3, 5) * [[1], [1], [0]])
    assert np.isfinite(score(bank, 20 * frames).values).all()
    # Discriminative training subtracts counts.
    bank = flat(family, frames, 3)
    counts = collect(bank, frames[::2]) + collect(bank, frames[1::2]) * -0.9
    bank = bank.reestimate(counts, smooth=False)
    assert np.isfinite(score(bank, frames).values).all()
    assert np.isfinite(bank.log_prior())


@pytest.mark.parametrize("family", FAMILIES)
def test_a_density_that_saw_nothing_is_kept_and_copies_score_alike(family, rng):
    frames = frames_of(family, rng)
    bank = fitted(flat(family, frames, 2), frames, np.eye(2)[np.arange(400) % 2].T)
    nothing = bank.expected_counts() * 0
    kept = bank.reestimate(nothing).select(np.array([1, 1, 0]))
    assert score(kept, frames).values == pytest.approx(score(bank, frames).values[[1, 1, 0]], 1e-4)


def test_a_partitioned_mixture_is_a_codebook_of_filters(rng):
    frames = frames_of("autoregressive", rng)
    bank = fitted(PartitionedMixtures.flat(frames, 1, shrinkage=0.0), frames)
    bank = bank.split(collect(bank, frames), 2, 10)
    alone = AutoregressiveMixtures(np.ones((2, 1)), bank.moments.swapaxes(0, 1), 0.0)
    each = score(alone, frames).values
    assert score(bank, frames).values[0] == pytest.approx(each.max(axis=0) - np.log(2), rel=1e-5)
    after = fitted(bank, frames[:-51:3], steps=1)
    nearest = each.argmax(axis=0)[:-51:3]
    centroids = [frames[:-51:3][nearest == code].mean(axis=0) for code in range(2)]
    assert after.moments[0, :, :-1] == pytest.approx(np.array(centroids), rel=1e-4, abs=1e-5)
    assert after.weights.tolist() == [[0.5, 0.5]]


def test_a_conditional_gaussian_is_the_least_squares_regression_on_the_previous_frame(rng):
    sequences = [50 + signal.lfilter([1], [1, -0.8], rng.normal(size=(2, 200))).T for _ in "ab"]
    model = HMM(1, emission="conditional", shrinkage=0, end="any").fit(sequences)
    frames, expected = np.vstack(sequences), 0
    previous = np.vstack([part for s in sequences for part in (frames.mean(axis=0), s[:-1])])
    for column in range(2):
        slope, intercept = np.polyfit(previous[:, column], frames[:, column], 1)
        residuals = frames[:, column] - intercept - slope * previous[:, column]
        assert model.slopes[0, column] == pytest.approx(slope, abs=1e-4)
        assert model.variances[0, column] == pytest.approx(residuals.var(), rel=1e-3)
        expected += stats.norm.logpdf(residuals, 0, residuals.std()).sum()
    assert model.score(frames, [200, 200]) == pytest.approx(expected, abs=0.02)
    drawn = model.sample(4000, 0).frames
    slopes = [np.polyfit(column[:-1], column[1:], 1)[0] for column in drawn.T]
    assert slopes == pytest.approx(model.slopes[0], abs=0.04)
