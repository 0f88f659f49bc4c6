import numpy as np
import pytest

from recognizer.api.training import train
from recognizer.core.sequences import Sequences
from recognizer.corpus import load_corpus
from recognizer.errors import InputError, UsageError
from recognizer.hangul.synthesis import synthetic_syllables
from recognizer.hmm.inference import log_likelihood_table
from recognizer.model import Model
from recognizer.recipe import Recipe
from recognizer_features.samples import Ink

# Typed from the printed shapes, so they owe nothing to the synthesiser.
PRINTED = {
    "가": [[[0, 2], [4, 2], [1, 8]], [[7, 0], [7, 10]], [[7, 5], [10, 5]]],
    "노": [[[2, 0], [2, 4], [8, 4]], [[5, 6], [5, 9]], [[0, 9], [10, 9]]],
    "귀": [[[1, 0], [6, 0], [6, 4]], [[0, 5], [7, 5]], [[4, 5], [4, 10]], [[9, 0], [9, 10]]],
    "난": [
        [[0, 1], [0, 5], [5, 5]],
        [[7, 0], [7, 6]],
        [[7, 3], [10, 3]],
        [[3, 7], [3, 10], [8, 10]],
    ],
}


def trained(preset="auto", count=20, **options):
    corpus = synthetic_syllables(count, seed=1)
    recipe = Recipe.of(preset, units="hangul", **options)
    return train(corpus.samples, corpus.labels, recipe, jobs=1)


def accuracy(model, corpus):
    answers = model.recognize(corpus.samples, threshold=0, jobs=1)
    return np.mean(np.array([answer.label for answer in answers]) == corpus.labels)


@pytest.fixture(scope="module")
def model():
    return trained()


@pytest.fixture
def few_lessons(monkeypatch):
    monkeypatch.setattr("recognizer.modalities.hangul.alignments.SYLLABLES_DRAWN", 400)


def test_syllables_that_the_corpus_lacks_are_recognised(model):
    assert len(model.labels) == 11172
    assert not any(model.counts[model.labels.index(label)] for label in PRINTED)
    answers = model.recognize([Ink(strokes) for strokes in PRINTED.values()], threshold=0)
    assert [answer.label for answer in answers] == list(PRINTED)
    assert accuracy(model, synthetic_syllables(100, seed=2)) > 0.85


def test_synthetic_ink_alone_reads_real_handwriting(model, shared):
    corpus = load_corpus(shared / "corpora/hangul/syllables.jsonl")
    assert accuracy(model, corpus.subset(range(0, len(corpus), 5))) > 0.7


def test_the_path_is_cut_where_the_jamo_meet(model):
    best = model.align(Ink(PRINTED["난"]))[0]
    assert [name for name, _, _ in best.units] == ["ㄴ", "ligature", "ㅏ", "ligature", "ㄴ"]
    points = model.pipeline.frontend.locate(Ink(PRINTED["난"]))
    initial, vowel, final = (points[start:stop] for _, start, stop in best.units[::2])
    assert initial[:, 0].max() <= 5 and vowel[:, 0].min() >= 6.9
    assert vowel[:, 1].max() <= 6 and final[:, 1].min() >= 7


def test_the_search_finds_the_syllables_whose_own_graphs_score_best(model):
    hmms, pipeline = model.classifier.hmms, model.pipeline
    sequence = Sequences.pack([pipeline.finish(pipeline.frontend.extract(Ink(PRINTED["난"])))])
    scores = hmms.emissions.score(sequence, np.arange(len(hmms.emissions)))
    (found,) = model.classifier.search.candidates(hmms, scores)
    pack, every = hmms.graphs.whole_pack, np.arange(len(model.labels))[None]
    (alone,) = log_likelihood_table(pack, hmms.transitions, scores, every, True, stretch=False)
    np.testing.assert_allclose(alone[found], np.sort(alone)[::-1][:10])


def test_a_saved_model_is_small_and_answers_the_same(model, tmp_path):
    model.save(tmp_path / "hangul.hmm")
    assert (tmp_path / "hangul.hmm").stat().st_size < 2e6
    samples = [Ink(strokes) for strokes in PRINTED.values()]
    assert Model.load(tmp_path / "hangul.hmm").recognize(samples) == model.recognize(samples)


def test_ink_too_short_for_any_syllable_gets_a_finite_answer(model):
    (answer,) = model.recognize([Ink([[[1, 1]]])])
    assert answer.error is None and 0 <= answer.confidence <= 1


def test_a_flat_start_knows_nothing_of_the_descriptions():
    tables = trained("classic", init="flat", iterations=0).classifier.hmms.emissions.probabilities
    assert (tables == tables[0]).all()


def test_the_segment_wise_start_gives_each_state_its_direction(few_lessons):
    model = trained("classic", iterations=0)
    hmms = model.classifier.hmms
    densities = hmms.graphs[model.labels.index("노")].densities
    codes = hmms.emissions.probabilities[densities, 0].argmax(axis=1)
    down, right = 6, 0
    assert codes[[0, 1, 3, 5]].tolist() == [down, right, down, right]
    assert (codes[[2, 4]] >= 8).all()  # the pen is lifted


@pytest.mark.parametrize("options", [{"duration": "hsmm"}, {"order": 2}, {"emission": "discrete"}])
def test_other_kinds_of_model_can_be_searched(options, few_lessons):
    model = trained(iterations=1, mixtures=1, **options)
    assert accuracy(model, synthetic_syllables(30, seed=2)) > 0.3


@pytest.mark.parametrize(
    "options", [{"states": 5}, {"topology": "ergodic"}, {"init": "random"}, {"shapes": True}]
)
def test_options_that_the_network_cannot_follow_are_refused(options):
    with pytest.raises(UsageError, match=f"--units hangul and --{next(iter(options))}"):
        trained(**options)


def test_a_label_that_is_not_one_syllable_is_named():
    with pytest.raises(InputError, match="'ㄱ', '가나'"):
        train([Ink(PRINTED["가"])] * 3, ["가", "가나", "ㄱ"], Recipe.of(units="hangul"))
