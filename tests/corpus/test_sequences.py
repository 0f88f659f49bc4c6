import pickle

import numpy as np
import pytest

from recognizer import Model, train
from recognizer.corpus import limits, load_corpus, load_sample, read_samples
from recognizer.errors import InputError
from tests.corpus.making import write

FRAMES = [[1.5, -2], [3, 4.25], [5, 6]]


def test_integers_are_symbols_and_other_numbers_are_frames():
    assert load_sample([3, 0, 1]).tolist() == [3, 0, 1]
    assert load_sample([3.0, 0.5]).tolist() == [[3], [0.5]]
    assert load_sample([[1, 2], [3, 4]]).dtype == np.float64


@pytest.mark.parametrize(
    "bad", [[], [1, -1], [[1.0], [np.nan]], [[1, 2], [3]], ["a"], None, np.zeros((2, 2, 2))]
)
def test_other_arrays_are_refused(bad):
    with pytest.raises(InputError):
        load_sample(bad)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n3,4.25\n5,6\n",
        "1.5 -2\n3   4.25\n5e0 6\n",
        "Run 7\n1,5;-2\n3;4,25\n5;6\n",
        "Time (s),x,y,note\ns,m,kg,\n0,1.5,-2,ok\n1,3,4.25,\n2,5,6,fine\n",
        "Unnamed: 0,time_ms,seconds_elapsed,x,y\n0,0,0,1.5,-2\n1,9,0.01,3,4.25\n2,19,0.02,5,6\n",
        ",0,1\n0,1.5,-2\n1,3,4.25\n2,5,6\n",
        "0,1\n1.5,-2\n3,4.25\n5.0,6\n",
    ],
)
def test_tables_of_frames(tmp_path, text):
    [(_, frames)] = read_samples(write(tmp_path / "a.csv", text), raw=True)
    assert frames.tolist() == FRAMES


def test_one_table_can_hold_labelled_sequences_of_symbols(tmp_path):
    path = write(tmp_path / "a.csv", "sample,label,key\n1,a,0\n1,a,2\n2,a,1\n2,a,1\n")
    corpus = load_corpus(path, raw=True)
    assert [sample.tolist() for sample in corpus.samples] == [[0, 2], [1, 1]]
    assert corpus.labels == ("a", "a")


def test_a_corpus_of_npy_files_and_tables_with_columns_in_any_order(tmp_path):
    write(tmp_path / "a" / "1.csv", "p,q\n1.5,-2\n3,4.25\n5,6\n")
    write(tmp_path / "a" / "2.csv", "Q,P\n-2,1.5\n4.25,3\n6,5\n")
    np.save(tmp_path / "a" / "3.npy", np.array(FRAMES, dtype=">f4"))
    corpus = load_corpus(tmp_path, raw=True)
    train(corpus.samples, corpus.labels).save(tmp_path / "model.hmm")
    model = Model.load(tmp_path / "model.hmm")
    samples = [*corpus.samples, *pickle.loads(pickle.dumps(corpus.samples))]
    frames = [model.pipeline.frontend.extract(load_sample(sample)).tolist() for sample in samples]
    assert frames == [FRAMES] * 6
    write(tmp_path / "other.csv", "q,r\n1.5,-2\n3,4.25\n")
    (answer,) = model.recognize([read_samples(tmp_path / "other.csv", raw=True)[0][1]])
    assert answer.error == "the columns are q, r, and the model's are p, q"


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[1, 2], [np.nan, 0]]), "frame 2 holds a NaN"),
        (np.array([{}], dtype=object), "objects"),
        (np.ones((2, 3)), "3-value frames, and the rest is 2-value"),
    ],
)
def test_one_bad_array_in_a_corpus_is_named(tmp_path, array, cause):
    (tmp_path / "a").mkdir()
    for name, content in {"1": FRAMES, "2": FRAMES, "bad": array}.items():
        np.save(tmp_path / "a" / name, content)
    with pytest.raises(InputError, match=rf"bad\.npy: .*{cause}"):
        load_corpus(tmp_path, raw=True)


@pytest.mark.parametrize("raw", [False, True])
def test_a_sample_of_too_many_rows_is_refused_before_the_rest_is_parsed(tmp_path, monkeypatch, raw):
    monkeypatch.setattr(limits, "POINTS", 5)
    monkeypatch.setattr(limits, "FRAMES", 5)
    assert len(read_samples(write(tmp_path / "a", "x,y\n" + "1,2\n" * 5), raw=raw)) == 1
    # Parsing as far as this cell, which is too long for CSV, would give another message.
    text = "x,y\n" + "1,2\n" * 20_000 + "z" * 200_000
    with pytest.raises(InputError, match="from line 2 is over the limit of 5 rows"):
        read_samples(write(tmp_path / "a", text), raw=raw)


def test_a_column_with_spaces_between_thousands_is_not_taken_for_notes(tmp_path):
    path = write(tmp_path / "a.csv", "p;q\n1\xa0200,5;1\n1\u202f300,5;2\n")
    assert load_sample(path, raw=True).tolist() == [[1200.5, 1], [1300.5, 2]]
