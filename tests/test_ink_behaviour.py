"""What default training makes of awkward ink. All drawings here are synthetic."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from recognizer.api.training import train
from recognizer.decoding.classifier import SHORTLIST
from recognizer.modalities.ink import prototypes as shapes
from recognizer.model import Model
from recognizer.recipe import Recipe
from recognizer_features.ink.maps import direction_maps
from recognizer_features.ink.trace import Trace
from recognizer_features.samples import Ink

SHAPES = {
    "+": [[[0, 5], [10, 5]], [[5, 0], [5, 10]]],
    "x": [[[0, 0], [10, 10]], [[10, 0], [0, 10]]],
    "T": [[[5, 0], [5, 10]], [[0, 0], [10, 0]]],  # in the order that "+" is never taught in
    "=": [[[0, 2], [10, 2]], [[0, 7], [10, 7]]],
    "L": [[[0, 0], [0, 10], [7, 10]]],
    "Z": [[[0, 0], [10, 0], [0, 10], [10, 10]]],
    "right": [[[0, 0], [10, 0]]],
    "left": [[[10, 0], [0, 0]]],
}


def draw(strokes, rng, density=6):
    """The strokes with their corners a little out of place, and `density` points a line."""
    drawn = []
    for corners in strokes:
        corners = corners + rng.normal(0, 0.25, (len(corners), 2))
        stops = np.linspace(0, len(corners) - 1, density * (len(corners) - 1) + 1)
        drawn.append(np.column_stack([np.interp(stops, range(len(corners)), a) for a in corners.T]))
    return Ink(drawn)


def corpus(labels, takes, seed=0, density=6):
    rng, labels = np.random.default_rng(seed), list(labels) * takes
    return [draw(SHAPES[label], rng, density) for label in labels], labels


def best(model, samples):
    return [each.alternatives[0].label for each in model.recognize(samples, jobs=1)]


@pytest.fixture(scope="module", params=[1, 5], ids=["one take", "five takes"])
def model(request):
    return train(*corpus(SHAPES, request.param), jobs=1)


def test_size_place_and_sampling_rate_do_not_matter(model):
    samples, labels = corpus(SHAPES, 3, seed=1)
    moved = [Ink([1.8 * stroke + [300, -40] for stroke in ink.strokes]) for ink in samples]
    dense, _ = corpus(SHAPES, 3, seed=1, density=18)
    assert best(model, samples) == best(model, moved) == best(model, dense) == labels


def test_a_plus_is_recognised_in_every_stroke_order_and_direction(model):
    rng = np.random.default_rng(2)
    ways = product(permutations(SHAPES["+"]), (1, -1), (1, -1))
    samples = [draw([first[::a], second[::b]], rng) for (first, second), a, b in ways]
    assert best(model, samples) == ["+"] * 8


def test_a_plus_in_the_other_order_is_not_rejected(model):
    plus = draw(SHAPES["+"][::-1], np.random.default_rng(2))
    assert model.recognize([plus])[0].label == "+"


def test_degenerate_ink_gets_finite_confidences(model):
    point, dot, flat = [[[3, 3]]], [[[3, 3]] * 9], [[[0, 0], [0, 0], [4, 0], [9, 0], [9, 0]]]
    results = model.recognize([Ink(point), Ink(dot), Ink(flat)])
    assert all(0 <= each.confidence <= 1 and each.error is None for each in results)
    assert [each.label for each in results[:2]] == [None, None]
    assert results[2].alternatives[0].label == "right"


def test_a_saved_model_gives_the_same_answers(model, tmp_path):
    samples, _ = corpus(SHAPES, 1, seed=3)
    model.save(tmp_path / "ink.hmm")
    assert Model.load(tmp_path / "ink.hmm").recognize(samples) == model.recognize(samples)


@pytest.mark.parametrize("classifier", [True, False])
def test_a_pen_lift_that_training_never_saw_leaves_the_rest_to_decide(classifier):
    model = train(*corpus(["L", "Z", "right"], 1), Recipe.of(shapes=classifier), jobs=1)
    broken = Ink([[[0, 0], [10, 0], [0, 10]], [[0.5, 10], [10, 10]]])
    assert best(model, [broken]) == ["Z"]


def test_a_dot_can_be_a_class():
    dot, dash = Ink([[[1, 1]]]), Ink([[[0, 0], [9, 0]]])
    assert best(train([dot, dash], [".", "-"], jobs=1), [dash, dot]) == ["-", "."]


def test_corner_templates_serve_more_classes_than_the_shortlist():
    rng = np.random.default_rng(4)
    templates = rng.uniform(0, 10, (SHORTLIST + 10, 3, 3, 2))
    labels = [str(number) for number in range(len(templates))]
    model = train([Ink(each) for each in templates], labels, jobs=1)
    assert best(model, [draw(each, rng) for each in templates]) == labels
    assert best(model, [draw(each[::-1], rng) for each in templates]) == labels


def test_prototypes_learn_new_classes_and_keep_the_old_as_they_were():
    labels = list(SHAPES)
    classifier = shapes.fit_prototypes(corpus(labels[:2], 1)[0], np.arange(2))
    grown = shapes.add_prototypes(classifier, corpus(labels[2:], 1)[0], np.arange(2, len(labels)))
    samples, _ = corpus(labels, 1, seed=5)
    assert grown.score(samples).argmax(axis=1).tolist() == list(range(len(labels)))
    np.testing.assert_allclose(grown.score(samples)[:, :2], classifier.score(samples), rtol=1e-2)


def test_prototypes_score_the_variance_left_by_a_gaussian_process(monkeypatch):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, WhiteKernel

    monkeypatch.setattr(shapes, "MOST_PROTOTYPES", 3)
    samples, _ = corpus("+++++xxL", 1)
    classifier = shapes.fit_prototypes(samples, np.array([0, 0, 0, 0, 0, 1, 1, 2]))
    assert classifier.counts.tolist() == [3, 2, 1]
    prototypes = (
        classifier.prototypes / np.linalg.norm(classifier.prototypes.astype(float), axis=1)[:, None]
    )
    classifier = replace(classifier, prototypes=prototypes, most_strokes=None)
    points = classifier.embed(direction_maps([Trace.of(sample) for sample in samples]))
    for own, scores in zip(np.split(prototypes, [3, 5]), classifier.score(samples).T, strict=True):
        process = GaussianProcessRegressor(RBF(0.6**-0.5) + WhiteKernel(0.05), optimizer=None)
        _, left = process.fit(own, np.zeros(len(own))).predict(points, return_std=True)
        np.testing.assert_allclose(scores, -13 * np.log(left**2 / 1.05), rtol=1e-3)


@pytest.mark.parametrize(
    ("preset", "options", "expected"),
    [
        ("classic", {}, {"features": "chain", "topology": "linear", "shapes": False}),
        ("auto", {"features": "chain", "shapes": False}, {"emission": "discrete"}),
        ("auto", {"init": "flat", "shapes": False}, {"topology": "linear"}),
    ],
)
def test_the_policy_suits_what_the_user_set(preset, options, expected):
    model = train(*corpus("+xLZ", 3), Recipe.of(preset, **options), jobs=1)
    assert model.recipe.choices().items() >= (options | expected).items()
    samples, labels = corpus("+xLZ", 1, seed=6)
    assert best(model, samples) == labels
