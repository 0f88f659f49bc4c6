"""Telling the samples of one table apart."""

import pytest

from recognizer.corpus import load_corpus, load_sample, read_samples
from recognizer.errors import InputError
from tests.corpus.making import points, write


def table(tmp_path, title, value):
    rows = [f"v,{value(take, at)},{at}.5,{take}.5\n" for take in range(3) for at in range(4)]
    return write(tmp_path / "a.csv", f"label,{title},x,y\n{''.join(rows)}")


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    ("title", "value"),
    [
        *[(title, lambda take, at: take) for title in ("trial", "Sample No.", "gesture_id", "rep")],
        ("session,trial", lambda take, at: f"{take // 2},{take % 2}"),
        ("sample_no,trial", lambda take, at: f"{4 * take + at},{take}"),
        ("time_ms", lambda take, at: 10 * at + take),
        ("Time", lambda take, at: f"0:0{at}.0"),
        ("frame", lambda take, at: at),
    ],
)
def test_numbering_divides_samples_and_is_no_feature(tmp_path, title, value, raw):
    samples = load_corpus(table(tmp_path, title, value), raw=raw).samples
    found = [sample.tolist() if raw else points(sample)[0] for sample in samples]
    assert found == [[[at + 0.5, take + 0.5] for at in range(4)] for take in range(3)]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("title", ["essai", "id"])
def test_numbering_under_another_name_is_refused(tmp_path, raw, title):
    with pytest.raises(InputError, match=rf"'{title}'.*'sample'"):
        load_corpus(table(tmp_path, title, lambda take, at: take + 1), raw=raw)


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("t,stroke,x,y\n0,0,1,1\n9,0,2,2\n0,1,3,3\n9,1,4,4\n", [2, 2]),
        ("t,x,y\n0,1,1\n10,2,2\n30,3,3\n20,4,4\n", [4]),
        ("label,x,y\né,1,1\né,2,2\ne\u0301,3,3\ne\u0301,4,4\n", [4]),
        ("T,x,y\n0,1,1\n9,2,2\n5,3,3\n1,4,4\n0,5,5\n", [5]),
        ("pressure,x,y\n1,1,1\n1,2,2\n2,3,3\n2,4,4\n", [4]),
    ],
)
def test_what_does_not_divide_a_drawing(tmp_path, text, lengths):
    assert [*map(len, load_sample(write(tmp_path / "a", text)).strokes)] == lengths


def test_a_clock_divides_drawings_whose_strokes_are_numbered(tmp_path):
    text = "t,stroke,x,y\n" + 2 * "0,0,1,1\n5,0,2,2\n9,1,3,3\n"
    assert [len(ink.strokes) for _, ink in read_samples(write(tmp_path / "a", text))] == [2, 2]
