import numpy as np
import pytest

from recognizer import Ink, Model, load_corpus
from recognizer.evaluation import evaluate
from recognizer.starters import STARTER_FOLDER, STARTERS


@pytest.mark.parametrize("name", STARTERS)
def test_each_is_small_and_credited(name):
    assert (STARTER_FOLDER / f"{name}.hmm").stat().st_size <= 6_000_000
    assert Model.load(name).credit.startswith("Trained on")


@pytest.mark.parametrize(
    ("name", "strokes", "label"),
    [
        ("pen-digits", [[[10, 10], [90, 10], [40, 140]]], "7"),
        (
            "hangul",
            [[[10, 20], [10, 70], [55, 70]], [[70, 0], [70, 100]], [[70, 45], [95, 45]]],
            "나",
        ),
    ],
)
def test_ink_from_a_canvas_is_read_the_right_way_up(name, strokes, label):
    assert Model.load(name).recognize([Ink(strokes)])[0].alternatives[0].label == label


def test_yes_is_heard_in_every_format(shared):
    files = sorted((shared / "formats/audio/transcoded").iterdir())
    assert {answer.label for answer in Model.load("commands").recognize(files)} == {"yes"}


@pytest.mark.parametrize(
    ("name", "corpus", "least"),
    [
        ("commands", "speech-commands/test", 0.94),
        ("pen-digits", "pendigits/pendigits-orig.tes", 0.985),
        ("hangul", "hangul/syllables.jsonl", 0.7),
    ],
)
def test_accuracy_on_a_sample_of_real_data(shared, name, corpus, least):
    whole = load_corpus(shared / "corpora" / corpus)
    part = whole.subset(np.random.default_rng(0).permutation(len(whole))[:400].tolist())
    assert evaluate(Model.load(name), part).accuracy >= least
