import json
from dataclasses import replace

import numpy as np
import pytest
import soxr
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from recognizer import Audio, Corpus
from recognizer.cli import main
from recognizer.demo import synthetic_speech
from recognizer.evaluation import suspects
from recognizer.evaluation.suspects import find_suspects
from scripts.measurements.synthetic_sounds import synthetic_sound
from tests.corpus.making import tone, wav_bytes, write


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["check", *map(str, arguments)])
    return stopped.value.code, capsys.readouterr().out


def test_each_kind_of_problem_is_found_and_good_files_are_not_blamed(tmp_path, capsys):
    files = {f"yes/{n}.wav": tone(300 + 37 * n) for n in range(3)} | {
        "yes/slow.wav": wav_bytes(tone(rate=8000, seconds=1), 8000),
        "yes/silent.wav": np.full(4000, 0.2),
        "yes/clipped.wav": 0.5 * tone(level=3).clip(-1, 1),
        "yes/broken.wav": wav_bytes(tone())[:30],
        "yes/z-copy.wav": np.outer(tone(300), [1, 1]),
        "Yes!/a.wav": tone(999),
    }
    for name, content in files.items():
        write(tmp_path / name, content)
    status, output = run(capsys, tmp_path, "--json", "--quick")
    report = json.loads(output)
    assert status == 1
    assert (report["classes"], report["rates"]) == ({"Yes!": 1, "yes": 7}, {"8000": 1, "16000": 7})
    assert report["lengths"] == {"least": 0.25, "median": 0.25, "most": 1, "total": 2.75}
    blamed = {
        "unusable": "broken.wav",
        "clipped": "clipped.wav",
        "silent": "silent.wav",
        "duplicate": "z-copy.wav: the same as",
        "too-few": "'Yes!'",
        "similar-labels": "'Yes!' and 'yes'",
    }
    assert [problem["kind"] for problem in report["problems"]] == list(blamed)
    assert all(blamed[problem["kind"]] in problem["message"] for problem in report["problems"])


def test_a_wrong_label_is_found_and_labels_stay_text(tmp_path, capsys):
    rng = np.random.default_rng(0)
    shapes = {"[red]L": [[0, 0], [0, 9], [6, 9]], "\x1b[2JZ": [[0, 0], [9, 0], [0, 9], [9, 9]]}
    records = [
        {"label": label, "strokes": [rng.normal(shape, 0.4).tolist()]}
        for label, shape in shapes.items()
        for _ in range(12)
    ]
    records[20]["label"] = "[red]L"
    status, output = run(capsys, write(tmp_path / "ink", "\n".join(map(json.dumps, records))))
    assert status == 0
    assert "[red]L (13)" in output and "\x1b" not in output
    assert "worst first: 1\n" in output and "ink:21: labelled '[red]L'" in output


def test_what_only_training_would_refuse_is_listed_with_the_counts(tmp_path, capsys):
    page = write(tmp_path / "page", json.dumps({"label": "a", "strokes": [[[0, 0]]] * 501}))
    status, output = run(capsys, page, "--quick")
    assert status == 1 and "page: the ink is over the limit of 500 strokes" in output
    for number in range(6):
        header = "p,r" if number == 5 else "p,q"
        write(
            tmp_path / "tables" / "ab"[number // 3] / f"{number}.csv", f"{header}\n{number},1\n2,3"
        )
    status, output = run(capsys, tmp_path / "tables", "--features", "raw")
    assert status == 1 and "Samples   6" in output and "5.csv: this is a table of p, r" in output


@pytest.mark.parametrize("kind", ["words", "sounds", "words at 6 kHz"])
def test_a_recording_in_the_wrong_class_is_found(kind):
    corpus = synthetic_speech(speakers=3, takes=4)
    if kind == "sounds":
        names = ["hiss", "pop", "whistle"] * 24
        sounds = [synthetic_sound(name, 0, take) for take, name in enumerate(names)]
        corpus = replace(corpus, samples=tuple(sounds), labels=tuple(names))
    elif kind != "words":
        slow = [Audio(soxr.resample(x.samples, x.rate, 6000), 6000) for x in corpus.samples]
        corpus = replace(corpus, samples=tuple(slow))
    right, wrong, *rest = corpus.labels
    worst, *_ = find_suspects(replace(corpus, labels=(wrong, wrong, *rest)), jobs=1)
    assert worst[1:] == (corpus.sources[0], wrong, right)
    assert find_suspects(corpus, jobs=1) == []


def test_the_regression_scores_each_sample_as_a_fit_without_it_would():
    rng = np.random.default_rng(0)
    vectors, labels = rng.normal(size=(30, 8)), rng.choice([*"abc"], 30)
    corpus = Corpus((), tuple(labels), (), tuple(map(str, range(30))))
    targets = labels[:, None] == [*"abc"]
    ridge = Ridge(suspects.RIDGE, fit_intercept=False)
    scores = cross_val_predict(ridge, vectors, 1.0 * targets, cv=LeaveOneOut())
    fits = scores[targets] - scores.max(axis=1)
    expected = {str(at): fit for at, fit in enumerate(fits) if fit < -suspects.LEAD}
    found = {each.source: each.fit for each in suspects.by_regression(corpus, vectors)}
    assert expected and found == pytest.approx(expected)
