"""The commands that measure and show: evaluate, crossval, compare, inspect and demo."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from scipy.stats import binomtest

from recognizer import Recipe, UsageError, load_corpus, train
from recognizer.api import training
from recognizer.cli.compare import variants
from recognizer.demo import SHAPES, synthetic_ink, synthetic_speech, write_ink, write_speech


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measuring")
    write_ink(synthetic_ink(3, 2), folder / "train.jsonl")
    write_ink(synthetic_ink(2, 2, seed=1), folder / "test.jsonl")
    write_speech(synthetic_speech(2, 1), folder / "words")
    for name, source in {"ink.hmm": "train.jsonl", "words.hmm": "words"}.items():
        corpus = load_corpus(folder / source)
        train(corpus.samples, corpus.labels, "classic", jobs=1).save(folder / name)
    return folder


def test_evaluate_agrees_with_recognize_and_prints_only_json(run, tmp_path):
    answers = map(json.loads, run("recognize ink.hmm test.jsonl --json").out.splitlines())
    best = [answer["alternatives"][0]["label"] for answer in answers]
    right = sum(map(str.__eq__, best, load_corpus("test.jsonl").labels))
    printed = run("evaluate ink.hmm test.jsonl --json --report", tmp_path)
    figures = json.loads(printed.out)
    assert (figures["samples"], figures["accuracy"]) == (24, right / 24)
    assert figures["labels"] == list(SHAPES)
    assert figures == json.loads((tmp_path / "report.json").read_text())
    assert "warning" not in printed.err


def test_evaluate_names_what_makes_the_figure_misleading(run, tmp_path):
    seen = synthetic_ink(1, 1)
    path = write_ink(replace(seen, labels=("[red]", *seen.labels[1:])), tmp_path / "seen.jsonl")
    printed = run("evaluate ink.hmm", path)
    assert "6 of 6 test samples were in the training set" in printed.err
    assert "'[red]' (1)" in printed.err
    assert "83.3%" in printed.out


def test_a_recording_that_cannot_be_decoded_counts_as_wrong(run, tmp_path):
    write_speech(synthetic_speech(1, 1), tmp_path)
    broken = tmp_path / "asi" / "s01_1.wav"
    broken.write_bytes(broken.read_bytes()[:44])
    printed = run("evaluate words.hmm --json", tmp_path)
    figures = json.loads(printed.out)
    assert (figures["samples"], figures["unscored"], figures["accuracy"]) == (6, 1, 5 / 6)
    assert str(broken) in printed.err


def test_the_threshold_changes_rejections_and_not_accuracy(run):
    command = "evaluate ink.hmm test.jsonl --reject train.jsonl --json --threshold"
    lax, strict = (json.loads(run(command, threshold).out) for threshold in (0, 1))
    assert (lax["rejected"], lax["rejects"]) == (0, {"train.jsonl": {"samples": 36, "rejected": 0}})
    assert strict["rejected"] > 0
    assert strict["accuracy"] == lax["accuracy"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("evaluate ink.hmm words", 1, "the model reads ink"),
        ("evaluate ink.hmm test.jsonl --report ink.hmm/report", 1, "ink.hmm: not a folder"),
        ("crossval words --by speaker", 1, "no speaker is named"),
        ("compare train.jsonl --test test.jsonl --vary states=3,many", 2, "--states cannot be"),
        ("compare train.jsonl --test test.jsonl --vary features=chain,lpc", 2, "does not read ink"),
        ("compare train.jsonl --test words --vary states=3,4", 1, "the training set is ink"),
        ("inspect ink.hmm words/asi/s01_1.wav", 1, "s01_1.wav: this is audio"),
        ("inspect ink.hmm test.jsonl --sample 25", 1, "the file holds 24"),
        ("inspect ink.hmm test.jsonl -o ink.hmm", 2, ".png"),
    ],
)
def test_what_cannot_work_is_refused_in_one_line(run, line, status, message):
    (error,) = run(line, status=status).err.splitlines()
    assert message in error


def test_crossval_tests_every_writer(run):
    figures = json.loads(run("crossval train.jsonl --by writer --recipe classic --json").out)
    assert list(figures["speakers"]) == ["w01", "w02", "w03"]
    assert list(map(sum, figures["confusion"])) == [6] * 6
    assert figures["accuracy"] > 0.8


@pytest.mark.parametrize(
    "command", ["crossval --folds 2", "compare --test test.jsonl --vary states=3"]
)
def test_training_is_given_all_that_train_gives_it(run, tmp_path, monkeypatch, command):
    records = map(json.loads, Path("train.jsonl").read_text().splitlines())
    marked = tmp_path / "marked.jsonl"
    marked.write_text("\n".join(json.dumps(each | {"boundaries": [5]}) for each in records))
    calls = []

    def train_here(*arguments, **options):
        calls.append(options)
        return train(*arguments, **options | {"scheduler": None})

    monkeypatch.setattr(training, "train", train_here)
    run(f"{command} --recipe classic --reject test.jsonl --scheduler there --seed 7", marked)
    given = calls[-1]
    assert (given["scheduler"], given["seed"], set(given["boundaries"])) == ("there", 7, {(5,)})
    assert None not in given["speakers"] and len(given["rejects"]) >= 12


def test_compare_pairs_each_variant_with_the_first(run, tmp_path):
    # Untrained models that all start alike can only guess.
    options = "--recipe classic --iterations 0 --states 4 --vary init=flat,segments --report"
    table = run(f"compare train.jsonl --test test.jsonl {options}", tmp_path).out
    first, second = json.loads((tmp_path / "report.json").read_text())["variants"]
    gained, lost = second["gained"], second["lost"]
    assert gained - lost == round(24 * (second["accuracy"] - first["accuracy"])) > 0
    assert second["p_value"] == pytest.approx(binomtest(gained, gained + lost).pvalue)
    assert f"+{gained} -{lost}" in table
    assert "init=segments" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_variants_are_every_combination_on_top_of_the_fixed_options():
    recipes = variants(Recipe(states=4), ["recipe=auto,classic", "--codebook=8, 16"])
    assert list(recipes.values()) == [
        Recipe.of(preset, states=4, codebook=size)
        for preset in ("auto", "classic")
        for size in (8, 16)
    ]


@pytest.mark.parametrize("varied", ["states", "states=", "colour=a,b", "=1", "recipe=auto,classic"])
def test_a_malformed_variation_is_wrong_usage(varied):
    with pytest.raises(UsageError):
        variants(Recipe.of("classic"), [varied])


def test_inspect_describes_a_model(run):
    text = run("inspect ink.hmm").out
    assert all(part in text for part in ("classic", "circle (6)", "Most similar pairs"))


@pytest.mark.parametrize(
    ("arguments", "label"),
    [("ink.hmm train.jsonl --sample 4", "circle"), ("words.hmm words/lumi/s01_1.wav", "lumi")],
)
def test_inspect_draws_the_best_two_classes(run, tmp_path, arguments, label):
    _, best, _, _ = run(f"inspect {arguments} -o", tmp_path / "a.png").out.splitlines()
    assert best.split()[0] == label
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_demo_learns_names_its_reports_and_suggests_commands_that_work(run, tmp_path):
    output = tmp_path / "my demo"
    text = run("demo --jobs 1 -o", output).out
    assert "synthetic" in text
    for kind in ("speech", "ink"):
        page = output / kind / "report" / "report.html"
        figures = json.loads(page.with_suffix(".json").read_text())
        assert str(page) in text
        assert figures["accuracy"] > 0.9
        assert figures["seen_in_training"] == 0
    for suggestion in text.splitlines()[-2:]:
        assert run("", *shlex.split(suggestion)[1:]).out


def test_the_demo_leaves_other_files_alone(run, tmp_path):
    mine = tmp_path / "ink" / "model.hmm"
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "choose another with -o" in run("demo -o", tmp_path, status=1).err
    assert mine.read_text() == "mine"


def test_strings_of_words_show_their_word_error_rate(run, tmp_path):
    # The recording holds the first word only, so one word of two is deleted.
    (tmp_path / "asi lumi").mkdir()
    (tmp_path / "asi lumi" / "a.wav").write_bytes(Path("words/asi/s01_1.wav").read_bytes())
    output = tmp_path.with_name("strings-report")
    first = run("evaluate words.hmm --threshold 0", tmp_path, "--report", output).out.split("\n")[0]
    assert first.split()[:4] == ["Word", "error", "rate", "50.0%"]
    assert "<dt>Word error rate</dt><dd>50.0%" in (output / "report.html").read_text("utf-8")
