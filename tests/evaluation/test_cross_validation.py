from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from recognizer import Corpus, InputError, Recipe, UsageError
from recognizer.api import training
from recognizer.demo import synthetic_ink
from recognizer.evaluation import crossval
from recognizer.evaluation.cross_validation import assign_folds

rows = st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("uvwxyz")), min_size=6)


def corpus_of(labels, speakers):
    sources = tuple(f"line {number}" for number in range(len(labels)))
    return Corpus((None,) * len(labels), tuple(labels), tuple(speakers), sources)


@given(rows, st.integers(2, 6))
def test_every_class_is_spread_evenly_and_no_fold_is_empty(rows, folds):
    corpus = corpus_of(*zip(*rows, strict=True))
    assigned = assign_folds(corpus, folds=folds)
    assert set(assigned) == set(range(folds))
    for label in set(corpus.labels):
        assert np.ptp(np.bincount(assigned[np.array(corpus.labels) == label], minlength=folds)) <= 1


@given(rows, st.sampled_from([None, 2, 3]))
def test_nobody_is_in_two_folds(rows, folds):
    corpus = corpus_of(*zip(*rows, strict=True))
    people = len(set(corpus.speakers))
    assume(people >= 3)
    assigned = assign_folds(corpus, by="speaker", folds=folds)
    assert len(set(zip(corpus.speakers, assigned, strict=True))) == people
    assert set(assigned) == set(range(folds or people))


@pytest.mark.parametrize(
    ("labels", "speakers", "options", "error", "message"),
    [
        ("aab", ["x", None, "y"], {"by": "writer"}, InputError, "line 1: no writer"),
        ("aab", "xxx", {"by": "speaker"}, InputError, "the corpus has 1"),
        ("aab", "xyz", {"by": "speaker", "folds": 4}, InputError, "the corpus has 3"),
        ("aab", "xyz", {"folds": 4}, InputError, "the corpus has 3"),
        ("abc", "xyz", {}, InputError, "at least two samples"),
        ("aab", "xyz", {"by": "label"}, UsageError, "speaker or writer"),
        ("aab", "xyz", {"folds": 1}, UsageError, "at least 2"),
    ],
)
def test_impossible_folds_are_refused(labels, speakers, options, error, message):
    with pytest.raises(error, match=message):
        assign_folds(corpus_of(labels, speakers), **options)


def test_no_model_is_tested_on_what_it_learned_from(monkeypatch):
    ink = synthetic_ink(3, 1)
    # Only the first writer draws this label, so the model of that fold cannot know it.
    corpus = replace(ink, labels=("rare", *ink.labels[1:]), rejects=synthetic_ink(1, 1, 9).samples)
    trained, train_on = [], training.train_on

    def spy(part, *arguments, **options):
        trained.append(part)
        return train_on(part, *arguments, **options)

    monkeypatch.setattr(training, "train_on", spy)
    result = crossval(corpus, Recipe.of("classic"), by="writer", jobs=1)
    assert [outcome.source for outcome in result.outcomes] == list(corpus.sources)
    assert (result.seen_in_training, result.missing_labels) == (0, {"rare": 1})
    assert [len(set(part.speakers)) for part in trained] == [2, 2, 2]
    assert Counter(x for part in trained for x in part.rejects) == dict.fromkeys(corpus.rejects, 2)
    assert [len(answers) for answers in result.rejects.values()] == [6]
