"""Lines of symbols, read by a model of single ones. All drawings here are synthetic."""

import json

import numpy as np
import pytest

from recognizer import (
    Corpus,
    Grammar,
    Ink,
    InputError,
    Model,
    StrokeStream,
    UsageError,
    train,
    transcribe,
)
from recognizer.cli import main
from recognizer.evaluation.word_errors import evaluate_strings, holds_strings
from recognizer.hangul.synthesis import synthetic_syllables
from tests.test_ink_behaviour import draw

TURN = np.linspace(0, 2 * np.pi, 13)
RING = np.column_stack([1 - np.sin(TURN), -1 - np.cos(TURN)])
# The baseline is at y = 0, and a capital is 20 high.
LETTERS = {
    "O": [9 * RING],
    "o": [5 * RING],
    "l": [[[0, -20], [0, 0]]],
    "i": [[[0, -10], [0, 0]], [[0, -16], [0.2, -16]]],
    "T": [[[7, -20], [7, 0]], [[0, -20], [14, -20]]],
    "Z": [[[0, -20], [14, -20], [0, 0], [14, 0]]],
    "v": [[[0, -10], [5, 0], [10, -10]]],
    ".": [[[0, 0], [0.2, 0]]],
}


def written(text, gap=5.0, scale=1.0, seed=1):
    """Each symbol's strokes."""
    rng, x, symbols = np.random.default_rng(seed), 0.0, []
    for letter in text:
        strokes = draw([np.array(each, float) for each in LETTERS[letter]], rng).strokes
        symbols.append([scale * (stroke + np.array([x, 0])) for stroke in strokes])
        x += max(stroke[:, 0].max() for stroke in strokes) + gap
    return symbols


def line(text, **options):
    return Ink([stroke for symbol in written(text, **options) for stroke in symbol])


def read(model, ink, *arguments, **options):
    return transcribe(model, ink, *arguments, **options).alternatives[0].label.replace(" ", "")


@pytest.fixture(scope="module")
def model():
    labels = [*LETTERS] * 4
    return train([line(each, seed=seed + 9) for seed, each in enumerate(labels)], labels, jobs=1)


def test_each_symbol_names_its_strokes(model):
    found = transcribe(model, line("ZiTv"))
    assert found.label == "Z i T v"
    assert [word.strokes for word in found.words] == [(0,), (1, 2), (3, 4), (5,)]
    assert found.confidence == min(word.confidence for word in found.words)


def test_symbols_may_overlap(model):
    assert read(model, line("ZvTZ", gap=-1.5)) == "ZvTZ"


def test_a_bar_and_a_dot_may_come_last(model):
    (stem, bar), (short, dot), (z,), (v,) = written("TiZv")
    found = transcribe(model, Ink([stem, short, z, v, dot, bar]))
    assert [(word.label, word.strokes) for word in found.words] == [
        ("T", (0, 5)),
        ("i", (1, 4)),
        ("Z", (2,)),
        ("v", (3,)),
    ]


@pytest.mark.parametrize("scale", [0.01, 1, 40])
def test_size_beside_the_others_tells_small_letters_from_capitals(model, scale):
    assert read(model, line("OoZoO", scale=scale)) == "OoZoO"


def test_height_on_the_line_tells_a_full_stop_from_a_stray(model):
    assert read(model, line("ZZ.")) == "ZZ."
    for place in ([38, -27], [200, 0]):
        found = transcribe(model, Ink([*line("ZZ").strokes, [place]]))
        assert (found.label, [word.strokes for word in found.words]) == ("Z Z", [(0,), (1,)])


# 100 high and at most 60 wide, with the baseline at y = 100.
DIGITS = {
    "0": [(30, 50) * RING + (0, 100)],
    "1": [[[30, 0], [29, 100]]],
    "2": [[[5, 22], [18, 3], [42, 2], [55, 22], [40, 55], [3, 100], [60, 100]]],
    "5": [[[8, 0], [4, 42], [35, 36], [56, 58], [48, 90], [24, 100], [2, 92]], [[16, 0], [62, 0]]],
    "7": [[[0, 0], [60, 0], [22, 100]]],
}
MARKS = {
    "comma": [[[82, 92], [82, 104], [74, 124]]],
    "raised point": [[[80, 50], [81, 51]]],
    "colon": [[[80, 35], [81, 36]], [[80, 80], [81, 81]]],
    "short minus": [[[-30, 50], [-17, 50]]],
    "apostrophe": [[[81, -6], [79, 14]]],
    "small plus": [[[-45, 50], [-15, 50]], [[-30, 35], [-30, 65]]],
}


def number(text, x=0, y=0):
    places = [np.array([x + 100 * at, y]) for at in range(len(text))]
    return [stroke + to for each, to in zip(text, places, strict=True) for stroke in DIGITS[each]]


@pytest.fixture(scope="module")
def digits():
    return Model.load("pen-digits")


@pytest.mark.parametrize("scale", [0.01, 30])
@pytest.mark.parametrize("mark", MARKS)
def test_a_number_is_not_accepted_without_a_mark_that_the_model_cannot_read(digits, mark, scale):
    two, seven = number("27")
    for strokes in ([two, *MARKS[mark], seven], [*MARKS[mark], two, seven]):
        assert transcribe(digits, Ink([scale * np.array(s) for s in strokes])).label is None


SIGNS = {
    "point": ("2 . 7", [[78, 98], [80, 100]]),
    "point that nearly touches": ("2 . 7", [[68, 99], [69, 100]]),
    "point under the bar of a 7": ("2 . 7", [[108, 99], [109, 100]]),
    "blot": ("2 . 7", 8 * RING + (72, 102)),
    "minus": ("- 2 7", [[-45, 50], [-12, 51]]),
    "long minus": ("- 2 7", [[-80, 50], [-20, 48]]),
}


@pytest.mark.parametrize("when", range(3))
@pytest.mark.parametrize("sign", SIGNS)
def test_a_point_or_a_sign_goes_where_it_sits_whenever_it_is_written(digits, sign, when):
    (label, stroke), strokes = SIGNS[sign], number("27")
    strokes.insert(when, stroke)
    assert transcribe(digits, Ink(strokes)).label == label


def test_a_late_point_goes_before_a_digit_of_two_strokes(digits):
    assert read(digits, Ink([*number("7520"), [[103, 100]]])) == "7.520"


def test_size_and_place_tell_marks_and_cases_apart_in_latin():
    latin, (two, seven) = Model.load("latin"), number("27")
    marks = {".": [[80, 98], [81, 100]], ",": [[82, 92], [82, 104], [74, 120]]}
    for label, mark in {**marks, "-": [[66, 52], [102, 52]]}.items():
        assert read(latin, Ink([two, seven, mark])) == f"2{label}7"
    vee = np.array([[0, -100], [35, 0], [70, -100]])
    for label, scale in {"V": 1, "v": 0.55}.items():
        assert read(latin, Ink([two, seven, scale * vee + (200, 100)])) == f"27{label}"


def turned(strokes, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return Ink([stroke @ np.array([[cos, sin], [-sin, cos]]) for stroke in strokes])


@pytest.mark.parametrize("gap", [5, 40, 150])
@pytest.mark.parametrize(
    ("upper", "lower", "indent"), [("27", "50", 0), ("27", "50", -90), ("1", "1", 0), ("0", "0", 0)]
)
def test_lines_are_read_from_the_top_whichever_was_written_first(digits, upper, lower, indent, gap):
    first, second = number(upper), number(lower, indent, 100 + gap)
    expected = [(label, at) for at, text in enumerate([upper, lower]) for label in text]
    for strokes in (first + second, second + first):
        found = transcribe(digits, Ink(strokes))
        assert [(word.label, word.line) for word in found.words] == expected
        assert found.label == " ".join(upper + lower)


@pytest.mark.parametrize("degrees", [-20, -8, 13, 20])
def test_slanted_lines_keep_their_points_and_their_order(digits, degrees):
    strokes = [*number("712501"), *number("20517", 0, 140), [[180, 99]], [[280, 239]]]
    assert transcribe(digits, turned(strokes, degrees)).label == " ".join("71.2501205.17")


@pytest.mark.parametrize("degrees", [-20, 20])
def test_size_still_tells_the_case_on_a_slant(model, degrees):
    assert read(model, turned(line("ZoOTov").strokes, degrees)) == "ZoOTov"


def test_a_grammar_runs_on_from_line_to_line(model):
    grammar = Grammar.parse("#JSGF V1.0; grammar g; public <s> = Z v T Z;", model.labels)
    lower = [stroke + np.array([0, 30]) for stroke in line("TZ").strokes]
    assert transcribe(model, Ink([*line("Zv").strokes, *lower]), grammar).label == "Z v T Z"


@pytest.mark.parametrize("text", ["00", "10", "20", "72", "2002"])
def test_digits_may_be_written_in_one_stroke(digits, text):
    found = transcribe(digits, Ink([np.vstack(number(text))]))
    assert found.label == " ".join(text)
    assert {word.strokes for word in found.words} == {(0,)}


def test_the_upstroke_of_a_1_is_no_joined_minus(digits):
    one = np.array([[-70, 78], [-30, 72], [5, 45], [30, 0], [29, 100]])
    assert transcribe(digits, Ink([one, *number("0", 70)])).label == "1 0"


def test_a_bar_may_run_on_into_the_next_symbol(digits):
    body, bar, ring = number("50")
    found = transcribe(digits, Ink([body, np.vstack([bar, ring])]))
    assert [(word.label, word.strokes) for word in found.words] == [("5", (0, 1)), ("0", (1,))]


@pytest.mark.parametrize("legs", [8, 14])
def test_a_wavy_symbol_is_read_whole_though_its_parts_are_symbols(legs):
    shapes = {"wave": [[[5 * at, 10 * (at % 2) - 10] for at in range(legs + 1)]]}
    shapes |= {name: LETTERS[name] for name in "vlO"}
    rng, labels = np.random.default_rng(0), [*shapes] * 3
    takes = [draw([np.array(each, float) for each in shapes[name]], rng) for name in labels]
    own = train(takes, labels, jobs=1)
    wave = draw([np.add(shapes["wave"][0], (25.0, 0))], rng)
    assert transcribe(own, Ink([*line("O").strokes, *wave.strokes])).label == "O wave"


def test_symbols_that_may_as_well_be_one_are_in_doubt_and_their_neighbour_is_not():
    def pair(gap, seed):
        return [stroke for symbol in written("ll", gap, seed=seed) for stroke in symbol]

    takes = [ink for seed in range(3) for ink in (line("l", seed=seed), line("Z", seed=seed))]
    own = train([*takes, Ink(pair(5, 2)), Ink(pair(9, 3))], [*"lZlZlZ", "pause", "pause"], jobs=1)
    inks = [Ink([written("Z")[0][0] - (40, 0), *pair(gap, 1)]) for gap in (3, 16)]
    found = [transcribe(own, ink) for ink in inks]
    near, apart = found
    assert near.confidence < 0.7
    assert (apart.label, apart.confidence > 0.9) == ("Z l l", True)
    assert min(each.words[0].confidence for each in found) > 0.9
    assert [transcribe(own, ink, top=4).words for ink in inks] == [each.words for each in found]


def test_any_model_reads_joined_symbols_in_either_direction_and_with_a_late_bar(model):
    (z,), (stem, bar), (ring,) = written("ZTO", gap=8)
    assert read(model, Ink([np.vstack([z, stem, ring]), bar])) == "ZTO"
    assert read(model, Ink([np.vstack([ring, stem]), bar]), right_to_left=True) == "OT"


@pytest.mark.parametrize("seed", range(4))
def test_any_ink_gives_an_answer_that_streaming_repeats(digits, seed):
    rng, stream = np.random.default_rng(seed), StrokeStream(digits)
    sizes = rng.choice([0, 3, 40], (6, 2))
    strokes = [rng.normal(rng.uniform(0, 200, 2), size, (rng.integers(1, 9), 2)) for size in sizes]
    *_, last = map(stream.add, strokes)
    whole = transcribe(digits, Ink(strokes))
    assert last.alternatives[0].label == whole.alternatives[0].label


def test_what_only_resembles_a_mark_or_a_second_line_is_accepted(digits):
    rings = [(25, 23) * RING + (105, y) for y in (46, 100)]
    sloping = [stroke for at in range(5) for stroke in number("2", 100 * at, 25 * at)]
    for label, strokes in [
        ("2 5 7", number("257")),  # the bar of the 5 does not touch it
        ("2 8", number("2") + rings),
        ("2 2 2 2 2", sloping),
        ("2 7", [*number("27"), [[60, 100]]]),  # the pen bounced
        ("2 7", [*number("27"), [[80, -60]], [[80, 190]], [[500, 100]]]),
    ]:
        assert transcribe(digits, Ink(strokes)).label == label


def test_right_to_left(model):
    ink = Ink([stroke for symbol in written("ZTv")[::-1] for stroke in symbol])
    assert (read(model, ink), read(model, ink, right_to_left=True)) == ("ZTv", "vTZ")


def test_a_stream_gives_what_the_whole_line_would_after_each_stroke_and_undo(model):
    stream, strokes = StrokeStream(model), line("ZTi").strokes
    found = [stream.add(stroke) for stroke in strokes]
    assert [found[at].label for at in (0, 1, 2, 4)] == ["Z", "Z l", "Z T", "Z T i"]
    assert found[-1].confidence == pytest.approx(transcribe(model, Ink(strokes)).confidence, 1e-3)
    assert [stream.undo().label for _ in range(6)][1:] == ["Z T", "Z l", "Z", None, None]
    assert stream.add(line("v").strokes[0]).label == "v"


def test_a_grammar_settles_doubt_and_refuses_what_is_no_sentence(model):
    grammar = Grammar.parse("#JSGF V1.0; grammar g; public <s> = o | Z v;", model.labels)
    assert transcribe(model, line("O"), grammar).label == "o"
    assert transcribe(model, line("Zv"), grammar).label == "Z v"
    for text in ("Z", "ZvT", "vZ"):
        assert transcribe(model, line(text), grammar).label is None
        assert read(model, line(text), grammar) == text


def test_alternatives_differ_and_come_best_first(model):
    labels, confidences = zip(*transcribe(model, line("Zov"), top=4).alternatives, strict=True)
    assert labels[0] == "Z o v"
    assert len(set(labels)) == 4
    assert list(confidences) == sorted(confidences, reverse=True)


def test_a_scribble_in_the_line_is_not_passed_over(model):
    scribble = np.random.default_rng(0).uniform((25, -20), (45, 0), (25, 2))
    assert transcribe(model, Ink([*line("Z").strokes, scribble])).label is None


def test_bad_input_is_refused_and_leaves_the_stream_as_it_was(model):
    stream = StrokeStream(model)
    stream.add(line("Z").strokes[0])
    with pytest.raises(InputError, match="NaN"):
        stream.add([[0, np.nan]])
    with pytest.raises(InputError, match="limit"):
        stream.read(Ink([[[at, 0]] for at in range(501)]))
    assert stream.add(line("Zv").strokes[1]).label == "Z v"
    assert transcribe(Model.load("pen-digits"), Ink([[[1, 1]], [[5, 1]]])).label is None
    with pytest.raises(UsageError, match="model of ink"):
        StrokeStream(train([[1, 2], [2, 1]], "ab"))


def test_word_errors_with_or_without_spaces_in_the_labels(model):
    corpus = Corpus((line("Zv"), line("TZv")), ("Z v", "TZZ"), (None, None), ("a", "b"))
    assert holds_strings(model, corpus.labels)
    assert evaluate_strings(model, corpus, jobs=1).word_errors == (5, 1, 0, 0)


def test_hangul_words_are_strings_of_syllables():
    corpus, strokes = synthetic_syllables(3, seed=5), []
    for at, ink in enumerate(corpus.samples):
        points = np.concatenate(ink.strokes)
        low, size = points.min(axis=0), np.ptp(points, axis=0).max()
        strokes += [(stroke - low) / size + (1.15 * at, 0) for stroke in ink.strokes]
    model = Model.load("hangul")
    singly = [each.alternatives[0].label for each in model.recognize(corpus.samples)]
    assert read(model, Ink(strokes)) == "".join(singly)
    below = [stroke + np.array([0, 1.3]) for stroke in strokes]
    assert read(model, Ink(strokes + below)) == 2 * "".join(singly)


def test_the_command_reads_a_number(tmp_path, capsys):
    strokes = [[[10, 10], [90, 10], [40, 140]], [[130, 10], [128, 140]]]
    (tmp_path / "a.json").write_text(json.dumps(strokes))
    for options in (["--connected", "--json"], ["--right-to-left"]):
        with pytest.raises(SystemExit):
            main(["recognize", "pen-digits", str(tmp_path / "a.json"), *options])
    answer, text, *rows = capsys.readouterr().out.splitlines()
    words = json.loads(answer)["words"]
    assert [(word["label"], word["strokes"]) for word in words] == [("7", [0]), ("1", [1])]
    assert text.endswith(": 1 7")
    assert rows[0].split()[:2] == ["strokes", "1"]


def test_the_command_shows_where_each_line_begins(tmp_path, capsys):
    strokes = [stroke.tolist() for stroke in number("27") + number("10", 0, 150)]
    (tmp_path / "a.json").write_text(json.dumps(strokes))
    with pytest.raises(SystemExit):
        main(["recognize", "pen-digits", str(tmp_path / "a.json"), "--connected"])
    text, *rows = capsys.readouterr().out.splitlines()
    assert text.endswith(": 2 7 1 0")
    assert [row.split()[:2] for row in rows] == [["line", number] for number in "0011"]
