"""Discriminative training: its losses, its gradients, its update, and when it gives up."""

import logging
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from recognizer.api.training import train
from recognizer.demo import synthetic_speech
from recognizer.emissions.reduced_gradient import reduced_step
from recognizer.recipe import Recipe
from recognizer.training import stages
from recognizer.training.discriminative import competitors, gradient_descent, refine
from recognizer.training.discriminative.competitors import (
    Accumulator,
    accumulate,
    find_competitors,
    sum_gradients,
)
from recognizer.training.discriminative.criteria import (
    CRITERIA,
    classification_error,
    mutual_information,
    near_misses,
    wrong_posterior,
)
from recognizer.training.discriminative.extended_baum_welch import blend, divergences, update
from recognizer.training.discriminative.refine import Refined, descend

each_criterion = pytest.mark.parametrize("name", CRITERIA)
BANKS = ["gmm", "full", "discrete", "semicontinuous", "poisson", "autoregressive"]
scores = arrays(float, (3, 4), elements=st.floats(-8, 8))


def tilted(count, seed, classes=3):
    """Classes that a diagonal Gaussian fits badly: each sample lies far out along one diagonal."""
    rng = np.random.default_rng(seed)
    targets = np.arange(count) % classes
    samples = []
    for target in targets:
        ramp = np.linspace(0, 3, rng.integers(6, 10))[:, None]
        samples.append(rng.normal(ramp + rng.normal(0, 1.5) + [0.7 * target, 0], 0.5))
    return samples, [f"c{target}" for target in targets]


def before_refinement(samples, labels, **options):
    """What `refine` is given: the job, the maximum-likelihood classifier and the examples."""
    given = []

    def spy(job, classifier, examples, held, iterations):
        given.extend([job, classifier, examples])
        return Refined(classifier.hmms)

    options = {"refine": "mmi", "held_out": 0, "states": 2, "iterations": 4} | options
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages, "refine", spy)
        train(samples, labels, Recipe.of("classic", **options), jobs=1)
    return given


def with_bank(emission, **options):
    samples, labels = tilted(60, 0)
    if emission == "poisson":
        samples = [np.round(3 * sample + 12).clip(0) for sample in samples]
    if emission == "autoregressive":
        corpus = synthetic_speech(speakers=2, takes=1)
        samples, labels = corpus.samples, corpus.labels
    size = {"codebook": 12} if emission in ("discrete", "semicontinuous") else {"mixtures": 2}
    return before_refinement(samples, labels, emission=emission, **size, **options)


def errors(model, samples, labels):
    answers = [result.alternatives[0].label for result in model.recognize(samples, jobs=1)]
    return int((np.array(answers) != labels).sum())


def test_losses_are_the_papers_formulas():
    likelihoods = np.array([0.5, 0.3, 0.2])
    logs = np.log(likelihoods)[None] - 1000
    assert mutual_information(logs)[0] == pytest.approx([np.log(2)])
    assert wrong_posterior(logs)[0] == pytest.approx([0.5])
    measure = -np.log(0.5) + np.log((0.3**2 + 0.2**2) / 2) / 2
    assert classification_error(logs)[0] == pytest.approx([1 / (1 + np.exp(-measure))])


def test_corrective_training_weighs_errors_fully_and_clear_misses_not_at_all():
    assert near_misses(np.array([[0.0, 5.0, -1.0, -3.0]]))[1].tolist() == [[-1.5, 1, 0.5, 0]]


@each_criterion
@given(scores)
def test_slopes_match_finite_differences(name, values):
    apply = CRITERIA[name].apply
    steps = 1e-6 * np.eye(4)
    measured = [(apply(values + step)[0] - apply(values - step)[0]) / 2e-6 for step in steps]
    np.testing.assert_allclose(apply(values)[1], np.transpose(measured), atol=1e-5)


@each_criterion
def test_steepest_is_the_most_that_a_rival_weighs(name):
    gaps = np.column_stack([np.zeros(601), np.linspace(-30, 30, 601)])
    assert CRITERIA[name].apply(gaps)[1].max() == pytest.approx(CRITERIA[name].steepest)


@each_criterion
def test_losses_stay_finite_however_far_apart_the_classes_are(name):
    for part in CRITERIA[name].apply(np.array([[0, 1e8, -1e8], [1e8, 0, 0]])):
        assert np.isfinite(part).all()


@each_criterion
@pytest.mark.parametrize("parameter", ["means", "variances", "weights", "symbols", "transitions"])
def test_statistics_are_the_gradient_of_the_loss(name, parameter, monkeypatch):
    monkeypatch.setattr(competitors, "_NEGLIGIBLE_WEIGHT", 0)
    job, classifier, examples = with_bank("discrete" if parameter == "symbols" else "gmm")
    hmms, bank, scale = classifier.hmms, classifier.hmms.emissions, 3.0
    matches = find_competitors(classifier, examples, 2, job.workers)

    def slope_at(hmms):
        return sum_gradients(
            (accumulate(each, hmms, CRITERIA[name], scale) for each in matches), hmms
        )

    slope = slope_at(hmms)
    net = slope.denominator.emissions - slope.numerator.emissions
    # The log-likelihood's derivative by each mean, or by the logarithm of any other parameter.
    if parameter == "transitions":
        gradient = slope.denominator.transitions - slope.numerator.transitions
    elif parameter == "symbols":
        gradient = net
    else:
        sums, squares, frames = np.split(net, [2, 4], axis=2)
        means = bank.means - bank.centre
        gradient = {
            "means": (sums - frames * means) / bank.variances,
            "variances": (
                (squares - 2 * sums * means + frames * means**2) / bank.variances - frames
            )
            / 2,
            "weights": frames[..., 0],
        }[parameter]
    direction = np.sign(gradient) * np.random.default_rng(0).random(gradient.shape)

    def loss_at(step):
        field = "probabilities" if parameter in ("symbols", "transitions") else parameter
        part = "transitions" if parameter == "transitions" else "emissions"
        old = getattr(getattr(hmms, part), field)
        new = old + step * direction if parameter == "means" else old * np.exp(step * direction)
        return slope_at(replace(hmms, **{part: replace(getattr(hmms, part), **{field: new})})).loss

    expected = scale * (gradient * direction).sum() / len(examples)
    assert expected > 1e-3
    assert (loss_at(2e-3) - loss_at(-2e-3)) / 4e-3 == pytest.approx(expected, rel=0.02)


@each_criterion
@pytest.mark.parametrize("emission", BANKS)
def test_every_bank_descends_within_the_stochastic_constraints(name, emission):
    job, classifier, examples = with_bank(emission, refine=name)
    objective = []
    *_, hmms = islice(descend(job, classifier, examples, objective), 3)
    assert objective == sorted(objective, reverse=True)
    assert objective[-1] < 0.99 * objective[0]
    table = hmms.transitions
    assert (table.probabilities > 0).all()
    np.testing.assert_allclose(np.bincount(table.groups, table.probabilities), 1)
    rows = hmms.emissions.expected_counts().rows
    shares = rows if emission in ("discrete", "semicontinuous") else rows[..., -1]
    assert (shares >= 0).all()
    np.testing.assert_allclose(shares.sum(axis=-1), 1)


@pytest.mark.parametrize("emission", BANKS)
def test_an_overwhelming_denominator_moves_no_density_far(emission):
    job, classifier, examples = with_bank(emission)
    hmms, matches = classifier.hmms, find_competitors(classifier, examples, 2, job.workers)
    slope = sum_gradients((accumulate(each, hmms, CRITERIA["mmi"], 0.1) for each in matches), hmms)
    denominator = Accumulator(*(1e6 * part for part in slope.denominator))
    moved = update(hmms, slope.numerator, denominator, hmms, frames=8, damping=1)
    assert 0 < divergences(hmms.emissions, moved.emissions, hmms.emissions).max() <= 0.5
    assert (moved.transitions.probabilities > 0).all()


@pytest.mark.parametrize("emission", BANKS)
def test_a_blend_lies_between_its_models(emission):
    given = with_bank(emission)
    old, new = given[1].hmms, next(descend(*given, []))
    for share in (1e-9, 1):
        blended, nearest = blend(old, new, share), new if share == 1 else old
        rows = (each.emissions.expected_counts().rows for each in (blended, nearest))
        np.testing.assert_allclose(*rows, rtol=1e-5, atol=1e-6)
    between = 0.75 * old.transitions.probabilities + 0.25 * new.transitions.probabilities
    np.testing.assert_allclose(blend(old, new, 0.25).transitions.probabilities, between)


def test_the_models_are_a_running_mean_of_the_steps(monkeypatch):
    given = with_bank("gmm", refine="map")
    *_, third, fourth = islice(descend(*given, []), 4)
    monkeypatch.setattr(refine, "_AVERAGED_STEPS", 1)
    steps = np.array([each.emissions.means for each in islice(descend(*given, []), 4)])
    assert np.abs(steps[3] - fourth.emissions.means).max() > 0.01
    np.testing.assert_allclose(third.emissions.means, steps[:3].mean(axis=0), atol=1e-6)
    later = np.average(steps, axis=0, weights=[2, 2, 2, 3])
    np.testing.assert_allclose(fourth.emissions.means, later, atol=1e-6)
    np.testing.assert_allclose(fourth.emissions.variances, given[1].hmms.emissions.variances)


def test_full_gaussians_move_their_means_and_keep_their_covariances():
    job, classifier, examples = with_bank("full")
    old, new = classifier.hmms.emissions, next(descend(job, classifier, examples, [])).emissions
    before, after = (bank.gaussians(bank.moments[old.weights > 0]) for bank in (old, new))
    assert np.abs(after[0] - before[0]).max() > 0.01
    np.testing.assert_allclose(after[1], before[1], atol=1e-9)


def test_divergence_of_a_shifted_gaussian_is_about_half_the_squared_shift():
    bank = before_refinement(*tilted(30, 0), emission="gmm", mixtures=1)[1].hmms.emissions
    bank = bank.select(np.zeros(100, int))
    shifted = replace(bank, means=bank.means + np.array([0.3, 0]) * np.sqrt(bank.variances))
    assert divergences(bank, shifted, bank).mean() == pytest.approx(0.045, rel=0.15)


def test_among_many_classes_the_rivals_are_the_neighbours():
    rng = np.random.default_rng(0)
    samples = [rng.normal(target, 0.3, (8, 1)) for target in range(12) for _ in range(4)]
    labels = [f"{target:02}" for target in range(12) for _ in range(4)]
    job, classifier, examples = before_refinement(samples, labels, emission="gmm", states=1)
    for batch in find_competitors(classifier, examples, 2, job.workers)[1:-1]:
        offsets = batch.classes - batch.classes[:, :1]
        assert (np.sort(offsets, axis=1) == [-1, 0, 1]).all()


PLAIN = Recipe.of("classic", emission="gmm", mixtures=1, states=2)


@each_criterion
def test_it_removes_test_errors_of_a_model_that_does_not_fit(name):
    training, test = tilted(400, 0, classes=2), tilted(600, 1, classes=2)
    refined = train(*training, Recipe.of(PLAIN, refine=name), jobs=1)
    assert errors(refined, *test) < 0.7 * errors(train(*training, PLAIN, jobs=1), *test)
    trial, final = (stage for stage in refined.history if stage.name.startswith(name))
    assert len(trial.held_out) == len(trial.objective)
    assert len(final.objective) - 1 == np.argmin(trial.held_out)


def test_a_long_setback_on_the_held_out_samples_does_not_end_the_search(monkeypatch):
    figures = iter([5, 4, *[6] * 7, 3, 6, 6, 6])
    monkeypatch.setattr(refine, "_validate", lambda *_: refine.Validation(next(figures), 0))
    model = train(*tilted(400, 0), Recipe.of(PLAIN, refine="map"), jobs=1)
    assert len(model.history[-1].objective) - 1 == 9


def test_the_model_does_not_depend_on_jobs():
    one, two = (train(*tilted(90, 0), Recipe.of(PLAIN, refine="mmi"), jobs=n) for n in (1, 2))
    assert len(one.history[-1].objective) > 1
    assert np.array_equal(one.classifier.hmms.emissions.means, two.classifier.hmms.emissions.means)


def test_one_class_has_no_rivals():
    model = train(*tilted(20, 0, classes=1), Recipe.of(PLAIN, refine="mce"), jobs=1)
    assert not any(stage.name.startswith("mce") for stage in model.history)


@pytest.mark.parametrize(
    ("count", "classes", "reason"),
    [(3, 3, "no samples are held out"), (40, 2, "no better")],
)
def test_the_likelihood_models_stay_and_it_says_so_once(count, classes, reason, caplog):
    samples, labels = tilted(count, 0, classes)
    if reason == "no better":
        samples = [samples[0]] * count
    with caplog.at_level(logging.WARNING):
        refined = train(samples, labels, Recipe.of(PLAIN, refine="map"), jobs=1)
    (message,) = [each for each in caplog.messages if "maximum-likelihood" in each]
    assert reason in message
    plain = train(samples, labels, PLAIN, jobs=1).classifier.hmms.emissions
    assert np.array_equal(refined.classifier.hmms.emissions.means, plain.means)


def test_the_reduced_gradient_moves_each_probability_against_the_largest():
    shares, gains = np.array([0.2, 0.5, 0.3, 0.0, 1.0]), np.array([0.03, 0.015, -0.009, 0, 7])
    moved = reduced_step(shares, gains, np.array([0, 0, 0, 1, 1]))
    # The derivatives are 0.15, 0.03 and -0.03; three outcomes share the step.
    assert moved == pytest.approx([0.24, 0.48, 0.28, 0, 1])
    far = reduced_step(shares, 1e9 * gains, np.array([0, 0, 0, 1, 1]))
    assert (far >= shares / 2).all()
    assert far[:3].sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["map", "mce"])
def test_gradient_descent_moves_the_means_against_finite_differences_of_the_loss(name, monkeypatch):
    monkeypatch.setattr(competitors, "_NEGLIGIBLE_WEIGHT", 0)
    job, classifier, examples = with_bank("gmm")
    hmms, bank = classifier.hmms, classifier.hmms.emissions
    batches = find_competitors(classifier, examples, 2, job.workers)

    def assess(means):
        moved = replace(hmms, emissions=replace(bank, means=means))
        return sum_gradients((accumulate(b, moved, CRITERIA[name], 3.0) for b in batches), moved)

    nudges = 0.003 * np.eye(bank.means.size).reshape(-1, *bank.means.shape)
    slopes = [assess(bank.means + nudge).loss - assess(bank.means - nudge).loss for nudge in nudges]
    _, *statistics = assess(bank.means)
    step = gradient_descent.update(hmms, *statistics, hmms, 8, 1).emissions.means - bank.means
    assert np.corrcoef((step / bank.variances).ravel(), slopes)[0, 1] < -0.995


@pytest.mark.parametrize("emission", [*BANKS[:-1], "conditional"])
def test_gradient_descent_lowers_the_loss_of_any_density(emission):
    objective = []
    given = with_bank(emission, refine="map", optimizer="gradient")
    assert len(list(islice(descend(*given, objective), 3))) == 3
    assert objective[-1] < 0.99 * objective[0]
