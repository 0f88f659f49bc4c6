"""Labels and people that are spelled in more than one way."""

import pytest

from recognizer.corpus import load_corpus
from recognizer.corpus.names import label_spellings, similar_labels
from tests.corpus.making import tone, write


def test_spellings_of_one_word_or_person_are_one(tmp_path):
    for name in ("yes/ann_1", "yes/Ann_2", "Yes/ann_3", "no /bob_1", "no/BOB_2", "No/bob_3"):
        write(tmp_path / f"{name}.wav", tone())
    write(tmp_path / "_Unknown_ " / "cough.wav", tone())
    corpus = load_corpus(tmp_path, pattern="{label}/{speaker}_{take}.wav")
    assert (set(corpus.labels), set(corpus.speakers)) == ({"yes", "no"}, {"ann", "bob"})
    assert (len(corpus), len(corpus.rejects)) == (6, 1)


@pytest.mark.parametrize(
    ("labels", "classes", "spoken", "expected", "reported"),
    [
        ("Yes No", "yes no", True, "yes no", "taken for one class"),
        ("NO", "yes no", True, "no", "taken for one class"),
        ("yes yes", "Yes", True, "Yes Yes", "taken for one class"),
        ("a A", "", True, "a A", ""),
        ("A", "a", True, "A", ""),
        ("Ta ta", "", True, "Ta ta", "look alike"),
        ("kaTa kata Bas bas", "", True, "kaTa kata Bas bas", "look alike"),
        ("YES", "Yes yes", True, "YES", "look alike"),
        ("Delta delta", "", False, "Delta delta", "look alike"),
        ("turn_on", "turn-on", True, "turn_on", "look alike"),
    ],
)
def test_case_is_a_slip_only_where_it_cannot_mean_anything(
    caplog, labels, classes, spoken, expected, reported
):
    spelling = label_spellings(labels.split(), classes.split(), spoken=spoken)
    assert [spelling[label] for label in labels.split()] == expected.split()
    assert reported in caplog.text and bool(reported) == bool(caplog.text)


def test_vowel_signs_are_not_punctuation():
    assert similar_labels(["कमी", "कमा", "go", "go!"]) == [("go", "go!")]
