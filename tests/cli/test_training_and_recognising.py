import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from recognizer import Model, __version__
from recognizer.demo import WORDS, synthetic_ink, synthetic_speech, write_ink, write_speech
from recognizer.model.summary import describe_recipe


@pytest.fixture
def files(tmp_path):
    write_speech(synthetic_speech(2, 1), tmp_path / "words")
    write_ink(synthetic_ink(2, 1), tmp_path / "shapes.jsonl")
    return tmp_path


def test_the_version_is_the_newest_in_the_changelog(run):
    assert run("--version").out == f"hmm-recognizer {__version__}\n"
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    assert changelog.split("\n## ")[1].split()[0] == __version__


@pytest.mark.parametrize("starter", ["commands", "pen-digits", "hangul"])
def test_a_recipe_is_described_without_the_options_that_it_has_no_use_for(starter):
    assert "None" not in " ".join(describe_recipe(Model.load(starter)))


def test_train_then_recognize(run):
    printed = run("train words -o out/words.hmm --recipe classic --emission gmm --states 5")
    assert "Learned 6 classes from 12 samples" in printed.out
    assert Model.load("out/words.hmm").recipe.states == 5

    Path("empty.wav").touch()
    clips = [str(min(Path("words", word).iterdir())) for word in WORDS[:2]]
    arguments = clips[0], "missing.wav", "empty.wav", clips[1]
    printed = run("recognize out/words.hmm --json --top 2", *arguments, status=1)
    answers = [json.loads(line) for line in printed.out.splitlines()]
    assert [answer["source"] for answer in answers] == list(arguments)
    assert [answer.get("label") for answer in answers] == [WORDS[0], None, None, WORDS[1]]
    assert answers[0]["alternatives"][0] == {
        "label": WORDS[0],
        "confidence": answers[0]["confidence"],
    }
    assert len(answers[0]["alternatives"]) == 2
    assert [set(answer) for answer in answers[1:3]] == [{"source", "error"}] * 2
    assert len(printed.err.splitlines()) == 2


def test_all_unusable_files_are_listed_and_the_old_model_stays(run):
    run("train words -o words.hmm --recipe classic")
    before = Path("words.hmm").read_bytes()
    folder = Path("words", WORDS[0])
    (folder / "empty.wav").touch()
    (folder / "cut.wav").write_bytes(max(folder.iterdir()).read_bytes()[:30])
    errors = run("train words -o words.hmm --recipe classic", status=1).err.splitlines()
    assert sorted(Path(line.split(": ")[1]).name for line in errors) == ["cut.wav", "empty.wav"]
    assert Path("words.hmm").read_bytes() == before

    printed = run("train words -o words.hmm --recipe classic --skip-unusable")
    assert printed.err.count("warning: skipped") == 2
    assert Path("words.hmm").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("train nowhere -o m.hmm", 1, "nowhere: no such file"),
        ("train words -o shapes.jsonl", 1, "shapes.jsonl: this file may be your own work"),
        ("train words -o words", 1, "words: this is a folder or"),
        ("train words -o m.hmm --states many", 2, "--states cannot be 'many'"),
        ("train words -o m.hmm --recipe fancy", 2, "the recipe must be auto, classic,"),
        ("train words -o m.hmm --features chain", 2, "--features chain does not read audio"),
        ("recognize shapes.jsonl shapes.jsonl", 1, "shapes.jsonl: this is not a model file"),
        ("recognize m.hmm shapes.jsonl", 1, "m.hmm: no such file"),
    ],
)
def test_a_mistake_gets_one_line(run, line, status, cause):
    printed = run(line, status=status)
    (error,) = printed.err.splitlines()
    assert cause in error
    assert not Path("m.hmm").exists()


def test_adapt_adds_a_class_whose_label_stays_text(run):
    run("train shapes.jsonl -o shapes.hmm")
    label, strokes = "[red]\x1b[2J", [[[0, 0], [9, 0], [0, 5], [9, 5], [0, 9], [9, 9]]]
    Path("new.jsonl").write_text(json.dumps({"label": label, "strokes": strokes}))
    assert "New classes: [red]\\x1b[2J" in run("adapt shapes.hmm new.jsonl -o shapes.hmm").out
    assert "[red]\\x1b[2J" in run("recognize shapes.hmm new.jsonl").out
    assert json.loads(run("recognize shapes.hmm new.jsonl --json").out)["label"] == label


def modules_after(line, **variables):
    script = (
        "import sys, contextlib, recognizer.cli\n"
        "with contextlib.suppress(SystemExit): recognizer.cli.main()\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, *shlex.split(line)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split()), done


def test_help_and_recognition_leave_the_slow_libraries_alone(run):
    run("train words -o words.hmm --recipe classic")
    slow = {
        "numba",
        "sklearn",
        "librosa",
        "matplotlib",
        "scipy.signal",
        "scipy.stats",
        "scipy.optimize",
    }
    assert not modules_after("--help")[0] & {"numpy", *slow}
    modules, done = modules_after(f"recognize words.hmm {min(Path('words').glob('*/*'))}")
    assert f": {WORDS[0]} " in done.stdout
    assert not modules & slow


def test_one_drawing_needs_no_compiler(run):
    Path("seven.json").write_text('{"strokes": [[[10, 10], [90, 10], [40, 140]]]}')
    modules, done = modules_after("recognize pen-digits seven.json")
    assert ": 7 " in done.stdout and "numba" not in modules
    assert "numba" not in modules_after("recognize hangul seven.json")[0]


def test_a_threshold_that_is_no_number_is_wrong_usage(run):
    assert "nan" in run("recognize commands any.wav --threshold nan", status=2).err
