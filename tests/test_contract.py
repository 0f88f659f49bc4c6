"""What holds for every combination of methods: it is refused at once, or it works.

Every two choices that may go together are trained together at least once, on synthetic data.
"""

import logging
import random
from functools import cache
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

from recognizer.api.training import adapt, train
from recognizer.demo import synthetic_ink, synthetic_speech
from recognizer.emissions import FAMILIES
from recognizer.errors import InputError, UsageError
from recognizer.model import Model
from recognizer.recipe import OPTIONS, Recipe, spelled
from recognizer.training import pipeline
from recognizer_features.base.compiled import interpreted

RAW = ("frames", "counts", "symbols")
METHODS = ("emission", "topology", "init", "training", "duration", "emit_on", "refine", "smoothing")
CHOICES = {
    "data": ("speech", "ink", *RAW),
    **{name: OPTIONS[name].words for name in (*METHODS, "duration_family")},
    # The other two are slow ways to much the same models, and have tests of their own.
    "training": ("baum-welch", "segmental"),
    "order": (1, 2),
    "silence": (0, 2),
}
SENSELESS = [
    {"topology": "ergodic", "init": "flat"},
    {"init": "flat", "training": "segmental", "silence": 2},
    *(
        {"emission": emission, "data": data}
        for emission, data in product(("autoregressive", "partitioned", "vmf"), ("ink", *RAW))
    ),
    {"training": "mdi", "emission": "discrete"},
    *({"emission": "poisson", "data": data} for data in ("speech", "ink")),
    *(
        {"smoothing": "deleted", "emission": emission}
        for emission in sorted(FAMILIES.keys() - {"discrete", "semicontinuous"})
    ),
]
# Allowed, but these frames are not counts, and those symbols are no quantities.
UNSUITED = [
    {"emission": "poisson", "data": "frames"},
    *({"emission": each, "data": "symbols"} for each in CHOICES["emission"] if each != "discrete"),
]
SMALL = {"copies": 0, "shapes": False, "mixtures": 2, "codebook": 32, "styles": 2, "iterations": 4}
BRIEF = {"refine_iterations": 2, "epochs": 4, "held_out": 0.2}


def pairwise_cover():
    """A few cases that between them hold every pair of choices that is allowed."""
    rng = random.Random(0)
    drawn = ({name: rng.choice(values) for name, values in CHOICES.items()} for _ in range(4000))
    allowed = [c for c in drawn if not any(x.items() <= c.items() for x in SENSELESS + UNSUITED)]
    for case in allowed:
        if case["duration"] != "hsmm":
            del case["duration_family"]
    pairs = [set(combinations(case.items(), 2)) for case in allowed]
    missing, cases = set().union(*pairs), []
    while missing:
        best = max(range(len(pairs)), key=lambda index: len(pairs[index] & missing))
        missing -= pairs[best]
        cases.append(allowed[best])
    return cases


def steps(data, seed):
    """Three classes, each three steps through levels of which it has one to itself."""
    rng, samples, labels = np.random.default_rng(seed), [], []
    for _, label in product(range(10), range(3)):
        levels = np.repeat([0, 2 + label, 1], rng.integers(4, 9, 3))
        means = np.eye(5)[levels]
        if data == "symbols":
            sample = np.where(
                rng.random(len(levels)) < 0.9, levels, rng.integers(0, 5, len(levels))
            )
        else:
            sample = rng.poisson(1 + 9 * means) if data == "counts" else rng.normal(4 * means)
        samples.append(sample)
        labels.append(str(label))
    return samples, labels


@cache
def corpora(data):
    """Samples and labels to train on, and others of the same people to test on."""
    if data in RAW:
        return steps(data, 0), steps(data, 1)
    corpus = synthetic_speech(2, 6) if data == "speech" else synthetic_ink(2, 6)
    kept = np.flatnonzero(np.isin(corpus.labels, sorted(set(corpus.labels))[-3:]))
    tested = np.arange(len(kept)) // 3 % 3 == 2
    parts = corpus.subset(kept[~tested]), corpus.subset(kept[tested])
    return tuple((part.samples, part.labels) for part in parts)


def trained(data, **options):
    return train(*corpora(data)[0], Recipe.of(**options), jobs=1)


def name_of(case):
    return "-".join(map(str, case.values()))


def assert_keeps_the_contract(model, samples, labels, folder):
    """As it was trained, and again when it has been adapted."""
    assert_works(model, samples, labels, folder)
    adapted = adapt(model, samples, labels, jobs=1)
    assert adapted.history[: len(model.history)] == model.history
    assert adapted.counts.sum() == model.counts.sum() + len(samples)
    assert_works(adapted, samples, labels, folder)


def assert_works(model, samples, labels, folder):
    results = model.recognize(samples, jobs=1)
    assert np.isfinite([[a.confidence for a in r.alternatives] for r in results]).all()
    right = [r.alternatives[0].label == label for r, label in zip(results, labels, strict=True)]
    assert np.mean(right) >= 0.8
    with interpreted():  # as in a run-only install
        (plain,) = model.recognize(samples[:1], jobs=1)
    assert dict(plain.alternatives) == pytest.approx(dict(results[0].alternatives), abs=1e-3)

    for stage in model.history:
        assert np.isfinite(stage.objective).all()
        # These record a loss, or a likelihood without its prior, which their own tests follow.
        if not stage.name.startswith((model.recipe.refine, "network", "adapt")):
            assert np.diff(stage.objective).min(initial=0) > -1e-4, stage

    model.save(folder / "model.hmm")
    assert Model.load(folder / "model.hmm").recognize(samples, jobs=1) == results
    best = model.align(samples[0])[0]
    assert best.label == results[0].alternatives[0].label


@pytest.mark.parametrize("case", pairwise_cover(), ids=name_of)
def test_a_combination_that_makes_sense_works(case, tmp_path):
    model = trained(**case, **SMALL, **BRIEF, states=3 if case["data"] in RAW else 6)
    assert case.items() - model.recipe.choices().items() == {("data", case["data"])}
    assert_keeps_the_contract(model, *corpora(case["data"])[1], tmp_path)


@pytest.mark.parametrize(
    "case",
    [
        {"data": "speech", "features": "lpc", "emission": "gmm"},
        {"data": "speech", "features": "lpc", "emission": "discrete"},
        {"data": "speech", "features": "mfcc", "emission": "gmm", "copies": 1},
        {"data": "ink", "features": "chain", "shapes": True},
        {"data": "ink", "features": "trajectory", "emission": "discrete", "shapes": False},
        {"data": "ink", "features": "trajectory", "shapes": True, "refine": "mmi"},
    ],
    ids=name_of,
)
def test_features_and_prototypes_work_and_take_a_new_class(case, tmp_path):
    (samples, labels), tested = corpora(case["data"])
    known = [index for index, label in enumerate(labels) if label != max(labels)]
    recipe = Recipe.of(**{k: v for k, v in (SMALL | BRIEF | case).items() if k != "data"})
    model = train([samples[i] for i in known], [labels[i] for i in known], recipe, jobs=1)
    assert (model.classifier.prototypes is not None) == recipe.shapes
    assert_works(adapt(model, samples, labels, jobs=1), *tested, tmp_path)


@pytest.mark.parametrize("data", ["speech", "ink"])
def test_words_and_characters_can_be_spelled_in_units(data, tmp_path):
    lines = [f'"{label}" {n}a {n}b\n' for n, label in enumerate(sorted(set(corpora(data)[0][1])))]
    (tmp_path / "lexicon.txt").write_text("".join(lines), encoding="utf-8")
    model = trained(data, units=tmp_path / "lexicon.txt", **SMALL)
    assert_keeps_the_contract(model, *corpora(data)[1], tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        {"duration": "hsmm"},
        {"duration": "variable", "order": 2},
        {"duration": "hsmm", "duration_on": "transitions", "topology": "bakis", "jump": 3},
        {"order": 3, "emit_on": "transitions"},
        {"anneal": 2, "refine": "map", "optimizer": "gradient", "iterations": 3},
        {"training": "mdi", "mixtures": 1, "iterations": 2},
        {"duration": "expanded", "emission": "full"},
        {"emit_on": "transitions", "emission": "discrete", "smoothing": "deleted"},
    ],
    ids=name_of,
)
def test_richer_kinds_work_for_classes_spelled_in_units(options, tmp_path):
    (tmp_path / "lexicon.txt").write_text("0 start a end\n1 start b end\n2 start c end\n")
    model = trained("frames", units=tmp_path / "lexicon.txt", silence=1, **options)
    assert_keeps_the_contract(model, *corpora("frames")[1], tmp_path)


@pytest.mark.parametrize(
    "case",
    [
        *SENSELESS,
        {"data": "ink", "features": "chain", "emission": "full"},
        {"data": "ink", "features": "mfcc"},
        {"data": "ink", "units": "hangul", "topology": "ergodic"},
        {"data": "ink", "units": "hangul", "states": "bic"},
        {"data": "speech", "units": "hangul"},
        {"data": "speech", "shapes": True},
        {"data": "speech", "features": "mfcc", "emission": "autoregressive"},
        {"topology": "ergodic", "states": 60, "order": 2},
    ],
    ids=name_of,
)
def test_a_senseless_combination_is_refused_by_name_before_any_frame_is_made(case, monkeypatch):
    monkeypatch.delattr(pipeline, "extract_examples")
    with pytest.raises(UsageError) as refusal:
        trained(**{"data": "frames"} | case)
    named = [name for name in case if f"--{name}" in str(refusal.value)]
    assert len(named) >= min(2, len(case.keys() - {"data"}))


@pytest.mark.parametrize("emission", ["discrete", "full", "semicontinuous", "poisson"])
@pytest.mark.parametrize(
    "options",
    [
        {"duration": "hsmm", "duration_family": "gamma", "max_duration": 2},
        {"duration": "hsmm", "duration_family": "poisson", "max_duration": 300},
        {"duration": "variable", "topology": "ergodic", "training": "segmental"},
        {"duration": "expanded", "order": 2, "emit_on": "transitions", "iterations": 0},
    ],
    ids=name_of,
)
def test_one_constant_sample_a_class_gives_a_usable_model(emission, options):
    samples = [np.tile([1.0, 7.0], (10, 1)), np.array([[30.0, 7.0]])]
    recipe = Recipe.of(emission=emission, states=8, mixtures=16, **options)
    strange = np.full((50, 2), 1e6)
    results = train(samples, ["a", "b"], recipe, jobs=1).recognize([*samples, strange])
    assert [result.alternatives[0].label for result in results[:2]] == ["a", "b"]
    assert np.isfinite([result.confidence for result in results]).all()


def test_poisson_densities_refuse_frames_that_are_not_counts():
    with pytest.raises(InputError, match="counts"):
        trained("frames", emission="poisson")
    good, bad = np.ones((9, 5)), np.full((9, 5), -1.5)
    results = trained("counts", emission="poisson").recognize([good, bad])
    assert results[0].error is None
    assert "counts" in results[1].error


def test_an_option_that_does_nothing_is_named(caplog):
    with caplog.at_level(logging.WARNING):
        model = trained("symbols", mixtures=8, duration_family="table", iterations=2)
        train(*corpora("symbols")[0], model.recipe)
    idle = [message.split()[0] for message in caplog.messages if "no effect" in message]
    assert idle == ["--mixtures", "--duration-family"]


def test_the_recipe_offers_every_density_and_only_options_that_exist():
    assert set(FAMILIES) == set(OPTIONS["emission"].words)
    for family in FAMILIES.values():
        assert set(family.defaults) <= set(family.options) <= set(OPTIONS)
        assert set(family.features) <= set(OPTIONS["features"].words)


def test_the_manual_has_a_row_for_every_option_with_its_words():
    page = (Path(__file__).parents[1] / "docs/reference/methods.md").read_text(encoding="utf-8")
    for name, option in OPTIONS.items():
        row = page.partition(f"\n| `{spelled(name)}` |")[2].partition("\n")[0]
        assert row, name
        assert all(f"`{word}`" in row for word in option.words), name
