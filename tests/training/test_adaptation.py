import numpy as np
import pytest

from recognizer import InputError, Model, Recipe, Recognizer, adapt, train
from recognizer.demo import synthetic_ink, synthetic_speech


def level(rng, value, count, frames=10):
    return [rng.normal(value, 1, (frames, 1)) for _ in range(count)]


def test_a_mean_moves_by_the_conjugate_formula():
    rng = np.random.default_rng(0)
    recipe = Recipe.of(states=1, mixtures=1)
    model = train(level(rng, 0, 5) + level(rng, 9, 5), list("aaaaabbbbb"), recipe)
    own = level(rng, 3, 2)
    adapted = adapt(model, own, ["a", "a"], strength=30)
    before, after = (m.classifier.hmms.emissions.means[:, 0, 0] for m in (model, adapted))
    seen = model.pipeline.finish(np.concatenate(own).astype(np.float32))
    assert after[0] == pytest.approx((30 * before[0] + seen.sum()) / (30 + 20), abs=1e-5)
    assert after[1] == pytest.approx(before[1])


def test_a_person_whom_the_model_misreads_is_learned():
    rng = np.random.default_rng(0)
    model = Recognizer(states=2).fit(level(rng, 0, 20) + level(rng, 4, 20), [0] * 20 + [1] * 20)
    shifted, labels = level(rng, 3, 13) + level(rng, 7, 13), np.repeat([0, 1], 13)
    few = [0, 1, 2, 13, 14, 15]
    assert model.score(shifted, labels) < 0.6
    assert model.adapt([shifted[i] for i in few], labels[few]).score(shifted, labels) > 0.95


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (synthetic_ink, {}),
        (synthetic_ink, {"recipe": "classic", "duration": "hsmm"}),
        (synthetic_speech, {"emission": "gmm"}),
        (synthetic_speech, {"emission": "hybrid"}),
    ],
)
def test_a_new_class_is_added_and_the_old_ones_stay(make, options, tmp_path):
    corpus, test = make(4, 2), make(2, 2, seed=1)
    newcomer = sorted(set(corpus.labels))[2]
    is_new = np.array(corpus.labels) == newcomer
    old, few = corpus.subset(np.flatnonzero(~is_new)), corpus.subset(np.flatnonzero(is_new)[::2])
    model = Recognizer(**options).fit(old.samples, old.labels, old.speakers)
    model.adapt(few.samples, few.labels).save(tmp_path / "model.hmm")
    answers = Recognizer.load(tmp_path / "model.hmm").predict(test.samples)
    right, wanted = answers == test.labels, np.array(test.labels) == newcomer
    assert right[wanted].all()
    assert right[~wanted].mean() >= 0.9
    assert Model.load(tmp_path / "model.hmm").counts.sum() == len(old) + len(few)


def test_samples_of_another_kind_are_refused():
    ink = synthetic_ink(1, 1)
    with pytest.raises(InputError, match="this is ink, and the model reads frames"):
        adapt(train([[0, 1]], ["a"]), ink.samples, ink.labels)
