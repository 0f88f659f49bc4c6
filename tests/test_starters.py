from string import ascii_letters, digits

import numpy as np
import pytest

from recognizer import Ink, Model, adapt, load_corpus
from recognizer.evaluation import evaluate
from recognizer.starters import STARTER_FOLDER, STARTERS


def ink(text):
    """Corners as "x,y", with "/" between strokes."""
    return Ink([[point.split(",") for point in part.split()] for part in text.split("/")])


def read(model, *texts):
    return [each.label for each in model.recognize([*map(ink, texts)], jobs=1)]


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


def test_pen_digits_reads_styles_that_its_writers_never_used_and_two_signs():
    styles = {
        "50,0 49,100": "1",
        "50,0 48,100 66,78": "1",  # the pen left for the next digit
        "45,100 47,0 0,65 70,66": "4",
        "5,0 3,48 52,47 55,2 54,100": "4",
        "0,2 60,0 28,100": "7",
        "55,8 30,0 5,14 6,36 30,42 55,22 56,5 55,100": "9",
        "0,50 80,47": "-",
        "7,7": ".",
        "0,50 100,50 / 50,0 50,100": None,
        "52,0 48,100 / 5,55 95,48": None,
    }
    assert read(Model.load("pen-digits"), *styles) == [*styles.values()]


def test_latin_has_every_symbol_and_knows_where_it_sits():
    model = Model.load("latin")
    assert set(model.labels) == set(digits + ascii_letters + ".,-+/()?!")
    size, level = (dict(zip(model.labels, each, strict=True)) for each in model.metrics.means.T)
    assert size["."] < size[","] < size["o"] < size["O"] - 0.4
    assert level["P"] < level["o"] < level["p"]
    assert [*np.array(model.labels)[model.metrics.marks]] == [",", "."]
    styles = {
        "0,100 35,0 70,100 / 14,62 58,60": "A",
        "0,0 0,100 / 60,0 60,100 / 0,50 60,50": "H",
        "10,40 10,100 / 11,10": "i",
        "10,0 10,70 / 10,98": "!",
        "0,0 0,100 / 38,45 2,72 42,100": "k",
        "0,50 100,50 / 50,0 50,100": "+",
    }
    assert read(model, *styles) == [*styles.values()]


def test_one_take_teaches_latin_a_hand_of_ones_own():
    model = Model.load("latin")
    take, again = "0,100 35,0 70,100 0,100", "4,96 30,2 76,102 6,99"  # a D like a delta
    assert read(model, again) != ["D"]
    assert read(adapt(model, [ink(take)], "D", jobs=1), again) == ["D"]


def test_yes_is_heard_in_every_format(shared):
    files = sorted((shared / "formats/audio/transcoded").iterdir())
    assert {answer.label for answer in Model.load("commands").recognize(files)} == {"yes"}


@pytest.mark.parametrize(
    ("name", "corpus", "least"),
    [
        ("commands", "speech-commands/test", 0.94),
        ("pen-digits", "pendigits/pendigits-orig.tes", 0.985),
        ("hangul", "hangul/syllables.jsonl", 0.9),
    ],
)
def test_accuracy_on_a_sample_of_real_data(shared, name, corpus, least):
    whole = load_corpus(shared / "corpora" / corpus)
    part = whole.subset(np.random.default_rng(0).permutation(len(whole))[:400].tolist())
    assert evaluate(Model.load(name), part).accuracy >= least
