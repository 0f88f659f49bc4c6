import inspect
import unicodedata

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

from recognizer import Audio, InputError, Recipe, Recognizer, UsageError, adapt, train
from recognizer.demo import synthetic_ink
from recognizer.recipe import OPTIONS
from recognizer.runtime import workers


def ramps(rng, slope, count, frames=12):
    return [
        slope * np.linspace(-1, 1, frames)[:, None] + rng.normal(0, 0.1, (frames, 2))
        for _ in range(count)
    ]


def test_every_recipe_option_is_a_parameter():
    assert OPTIONS.keys() <= inspect.signature(Recognizer).parameters.keys()
    values = {name: object() for name in inspect.signature(Recognizer).parameters}
    assert Recognizer(**values).get_params() == values


def test_model_selection_works_unchanged():
    ink = synthetic_ink(writers=4, takes=2)
    model = clone(Recognizer("classic", jobs=1))
    folds = GroupKFold(2)
    scores = cross_val_score(model, ink.samples, ink.labels, groups=ink.speakers, cv=folds)
    assert scores.min() > 0.8
    rng = np.random.default_rng(0)
    search = GridSearchCV(Recognizer(), {"states": [1, 4]}, cv=2, scoring="neg_log_loss")
    search.fit(ramps(rng, 1, 6) + ramps(rng, -1, 6), ["up"] * 6 + ["down"] * 6)
    assert search.best_params_ == {"states": 4}


def test_sequences_of_different_lengths():
    model = Recognizer().fit([[1, 2, 3], [3, 6, 3, 1]], ["a", "b"])
    assert model.predict([[1, 2, 3], [3, 6, 3, 1]]).tolist() == ["a", "b"]
    np.testing.assert_allclose(model.predict_proba([[1], [9, 9]]).sum(axis=1), 1)


@pytest.mark.parametrize(
    "labels",
    [
        ["01", "1", "NA", "a", "A", *(f"class {n}" for n in range(295))],
        [10, 2, 1],
        [True, False],
        [unicodedata.normalize("NFD", "하나"), "둘"],
    ],
)
def test_labels_come_back_as_given_even_from_a_file(labels, tmp_path):
    samples = [[n, n, n + 1, n + 1] for n in range(len(labels))]
    Recognizer().fit(samples, labels).save(tmp_path / "model.hmm")
    model = Recognizer.load(tmp_path / "model.hmm")
    assert model.predict(samples).tolist() == labels
    assert model.classes_.tolist() == sorted(labels)
    assert model.classes_[model.predict_proba(samples).argmax(axis=1)].tolist() == labels


def test_composed_and_decomposed_labels_are_one_class():
    labels = ["하나", unicodedata.normalize("NFD", "하나"), "둘"]
    assert Recognizer().fit([[0, 1], [0, 1], [2, 2]], labels).classes_.tolist() == ["둘", "하나"]


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        ([np.ones((10, 3))], {"states": 8}),
        ([np.ones((10, 3)), np.zeros((4, 3))], {"mixtures": 16}),
        ([np.full((1, 2), 1e15), np.full((1, 2), -1e-15)], {}),
    ],
)
def test_too_little_data_gives_a_finite_usable_model(samples, options):
    labels = list(range(len(samples)))
    model = Recognizer(**options).fit(samples, labels)
    assert np.isfinite(model.predict_proba([*samples, samples[0] + 5])).all()
    assert model.predict(samples).tolist() == labels
    assert model.model_.classifier.hmms.emissions.weights.shape[1] == 1


def test_a_class_of_short_samples_gets_fewer_states_and_training_says_so(caplog):
    rng = np.random.default_rng(0)
    model = Recognizer(states=5).fit(ramps(rng, 1, 4, 3) + ramps(rng, -1, 4), list("aaaabbbb"))
    assert [len(model.model_.classifier.hmms.graphs[c]) for c in (0, 1)] == [3, 5]
    assert "class 'a' gets 3 states, not 5" in caplog.text


def test_a_column_that_was_constant_in_training_is_ignored():
    rng = np.random.default_rng(0)
    samples = ramps(rng, 1, 3) + ramps(rng, -1, 3)
    flat, varied = ([np.c_[s, gain * rng.random(12)] for s in samples] for gain in (0, 1e6))
    model = Recognizer().fit(flat, list("aaabbb"))
    np.testing.assert_array_equal(model.predict_proba(varied), model.predict_proba(flat))
    assert model.predict(varied).tolist() == list("aaabbb")


def test_the_commoner_class_wins_a_tie():
    model = Recognizer(held_out=0, shrinkage=0).fit([[0, 0]] * 400, ["a"] * 100 + ["b"] * 300)
    np.testing.assert_allclose(model.predict_proba([[0, 0]]), [[0.25, 0.75]], atol=0.01)


def test_bad_samples_are_all_named():
    samples = [np.ones((4, 2)), np.full((4, 2), np.nan), np.ones((4, 2)), "missing.wav"]
    with pytest.raises(InputError, match=r"(?s)sample 1: .*NaN.*\nmissing.wav: no such file"):
        Recognizer().fit(samples, list("abab"))


def test_samples_unlike_the_rest_can_be_skipped(tmp_path, caplog):
    for name, header in {"a": "p,q", "b": "q,p", "c": "p,r"}.items():
        (tmp_path / f"{name}.csv").write_text(f"{header}\n1.5,2\n3,4.5\n")
    samples = [*sorted(tmp_path.iterdir()), np.ones((3, 5))]
    model = train(samples, "abcd", Recipe.of(features="raw"), skip_unusable=True)
    assert model.labels == ("a", "b")
    assert "c.csv: this is a table of p, r, and the rest is a table of p, q" in caplog.text
    assert "sample 3: this is 5-value frames, and the rest is 2-value frames" in caplog.text
    assert [answer.alternatives[0].label for answer in model.recognize(samples[:2])] == ["a", "b"]


def test_integer_audio_is_scaled_or_refused():
    assert Audio(np.int16([-32768, 16384]), 8000).samples.tolist() == [-1, 0.5]
    assert Audio(np.uint8([0, 192]), 8000).samples.tolist() == [-1, 0.5]
    with pytest.raises(InputError, match="full scale at 1"):
        Audio([1000, -2000], 8000)


def test_wrong_usage_names_its_cause():
    with pytest.raises(NotFittedError):
        Recognizer().predict([[1]])
    with pytest.raises(UsageError, match="2 samples and 1 labels"):
        Recognizer().fit([[1], [2]], ["a"])
    with pytest.raises(InputError, match="needs a label"):
        Recognizer().fit([[1], [2]], ["a", float("nan")])
    with pytest.raises(UsageError, match="strength"):
        adapt(train([[1]], ["a"]), [[1]], ["a"], strength=float("inf"))
    with pytest.raises(UsageError, match="--states cannot be 0"):
        Recognizer(states=0).fit([[1]], ["a"])
    with pytest.raises(UsageError, match="--features mfcc does not read frames"):
        Recognizer(features="mfcc").fit([[1]], ["a"])


def test_a_recipe_file_is_a_preset_with_overrides(tmp_path):
    path = tmp_path / "recipe.toml"
    path.write_text('\ufeffPreset = "classic"\r\nemission = "GMM"\r\nframes-per-state = 3\r\n')
    expected = Recipe.of("classic", emission="gmm", frames_per_state=3.0, mixtures=2)
    assert Recipe.of(path, mixtures="2") == expected
    path.write_text("mixture = 2")
    with pytest.raises(UsageError, match=r"recipe\.toml: a recipe has no option 'mixture'"):
        Recipe.of(path)
    path.write_text("\nstates = ")
    with pytest.raises(InputError, match=r"recipe\.toml: not TOML"):
        Recipe.of(path)


SYMBOLS = [[0, 0, 1], [0, 1, 1], [2, 2, 3], [2, 3, 3]]


def test_a_seed_is_read_as_a_random_state():
    def start(seed):
        model = Recognizer(init="random", iterations=0, states=2, seed=seed)
        data = np.random.default_rng(0).normal(size=(4, 30, 2))
        return model.fit(data, list("aabb")).predict_proba(data).tolist()

    assert start(None) != start(None)
    assert start(np.random.RandomState(3)) == start(np.random.RandomState(3))
    assert start(np.int64(3)) == start(3)


@pytest.mark.parametrize(("jobs", "expected"), [(None, 4), (-1, 4), (-2, 3), (-9, 1), (2, 2)])
def test_negative_jobs_count_back_from_all_the_cores(monkeypatch, jobs, expected):
    monkeypatch.setattr(workers, "available_cores", lambda: 4)
    with workers.working(jobs) as pool:
        assert pool.jobs == expected


@pytest.mark.parametrize("shaped", [list, np.array])
@pytest.mark.parametrize("labels", [list("aabb"), [1, 1, 2, 2], [1.0, 1.0, 2.0, 2.0]])
def test_a_column_of_labels_is_flattened_with_a_warning(shaped, labels):
    with pytest.warns(DataConversionWarning):
        model = Recognizer().fit(SYMBOLS, shaped([[label] for label in labels]))
    assert model.predict(SYMBOLS).tolist() == labels
    assert model.classes_.dtype.kind == np.array(labels).dtype.kind


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([0.1, 0.2, 1.5, 2.0], "Unknown label type: continuous"),
        (np.float32([1, 2, np.inf, 2]), "Unknown label type"),
        (np.eye(4), "1d array"),
        (None, "requires y"),
    ],
)
def test_targets_that_are_not_classes_are_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        Recognizer().fit(SYMBOLS, y)


def test_samples_may_be_the_one_column_of_a_table(tmp_path):
    paths = np.array([[str(tmp_path / f"{n}.npy")] for n in range(4)])
    for (path,), symbols in zip(paths, SYMBOLS, strict=True):
        np.save(path, symbols)
    assert Recognizer().fit(paths, list("aabb")).predict(paths).tolist() == list("aabb")


def test_unknown_is_something_to_reject_and_never_a_class(tmp_path):
    other = [[7, 7, 5], [5, 7, 7]]
    labelled = Recognizer().fit([*other, *SYMBOLS], ["_unknown_", "_silence_", 1, 1, 2, 2])
    labelled.save(tmp_path / "labelled.hmm")
    Recognizer().fit(SYMBOLS, [1, 1, 2, 2], rejects=other).save(tmp_path / "given.hmm")
    assert (tmp_path / "labelled.hmm").read_bytes() == (tmp_path / "given.hmm").read_bytes()
    assert labelled.adapt(SYMBOLS, [1, 1, 2, "_unknown_"]).classes_.tolist() == [1, 2]
