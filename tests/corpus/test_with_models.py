"""What is read from one kind of file is recognised by a model trained on another."""

import json

import numpy as np
import pytest

from recognizer.api.training import adapt, train
from recognizer.cli import main
from recognizer.corpus import load_corpus, read_samples
from recognizer.model import Model
from recognizer.recipe import Recipe
from tests.corpus.making import tone, wav_bytes, write

QUICK = Recipe.of(emission="gmm", mixtures=2, copies=0, held_out=0)


def best(model, samples):
    return [answer.alternatives[0].label for answer in model.recognize(samples, jobs=1)]


def test_unipen_digits_recognise_digits_from_a_browser_canvas(shared, tmp_path):
    corpus = load_corpus(shared / "corpora" / "pendigits" / "pendigits-orig.tra")
    model = train(corpus.samples[::10], corpus.labels[::10], QUICK, jobs=1)
    canvas = {
        "2": [[20, 30], [35, 10], [60, 10], [72, 30], [60, 60], [20, 105], [80, 105]],
        "6": [[65, 10], [35, 40], [20, 80], [35, 105], [60, 102], [68, 80], [50, 66], [24, 82]],
        "3": [[25, 18], [50, 8], [68, 25], [42, 52], [70, 68], [68, 95], [45, 108], [20, 98]],
    }
    pads = [[{"points": [{"x": x, "y": y} for x, y in stroke]}] for stroke in canvas.values()]
    path = write(tmp_path / "pad.jsonl", "\n".join(map(json.dumps, pads)))
    assert best(model, [ink for _, ink in read_samples(path)]) == list(canvas)


def test_a_corpus_of_mixed_rates_trains(tmp_path):
    def melody(pitches, rate):
        notes = [tone(pitch, 0.15, rate) for pitch in pitches]
        return wav_bytes(np.pad(np.concatenate(notes), rate // 10), rate)

    tunes = {"falling": (1800, 900, 400), "rising": (400, 900, 1800)}
    for label, pitches in tunes.items():
        for rate in (8000, 16000, 44100):
            write(tmp_path / "tunes" / label / f"{rate}.wav", melody(pitches, rate))
    corpus = load_corpus(tmp_path / "tunes")
    model = train(corpus.samples, corpus.labels, QUICK, jobs=1)
    clips = [write(tmp_path / label, melody(pitches, 48000)) for label, pitches in tunes.items()]
    assert best(model, clips) == list(tunes)


def test_every_transcoding_is_recognised_by_a_model_of_other_voices(shared):
    corpus = load_corpus(shared / "corpora" / "speech-commands" / "train")
    some = corpus.subset(range(0, len(corpus), len(corpus) // 240))
    model = train(some.samples, some.labels, Recipe.of(QUICK, copies=2), jobs=1)
    files = sorted((shared / "formats" / "audio" / "transcoded").iterdir())
    assert best(model, files) == ["yes"] * len(files)


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    printed = capsys.readouterr()
    assert stop.value.code == 0, printed.err
    return printed.out


def test_a_model_reads_files_with_the_y_axis_that_it_was_trained_with(tmp_path, capsys):
    def rows(label, take):
        heights = {"vee": (9, 0, 9), "hat": (0, 9, 0)}[label]  # with y up
        return "".join(
            f"{take},{label},{5 * x},{y + take * x / 9}\n" for x, y in enumerate(heights)
        )

    head = "sample,label,x,y\n"
    table = "".join(rows(label, take) for label in ("vee", "hat") for take in range(4))
    corpus = load_corpus(write(tmp_path / "all.csv", head + table), y_axis="up")
    train(corpus.samples, corpus.labels, QUICK, jobs=1).save(file := tmp_path / "m.hmm")
    tablet = write(tmp_path / "vee.csv", head + rows("vee", 1))
    canvas = write(tmp_path / "vee.json", "[[[0, 0], [5, 9], [10, 0]]]")
    assert best(Model.load(file), [tablet, canvas]) == ["vee", "vee"]
    assert best(adapt(Model.load(file), [tablet], ["vee"], jobs=1), [tablet]) == ["vee"]
    assert json.loads(command(capsys, "evaluate", file, tablet, "--json"))["accuracy"] == 1
    for options, label in (([], "vee"), (["--y-axis", "down"], "hat")):
        answer = json.loads(command(capsys, "recognize", file, tablet, "--json", *options))
        assert answer["alternatives"][0]["label"] == label


def test_another_spelling_of_a_models_class_is_that_class(tmp_path, capsys):
    for name, pitch in {"Low": 400, "HIGH ": 1800}.items():
        for take in range(2):
            write(tmp_path / "new" / name / f"{take}.wav", np.pad(tone(pitch + 9 * take), 1600))
    corpus = load_corpus(tmp_path / "new")
    model = train(corpus.samples, [label.lower() for label in corpus.labels], QUICK, jobs=1)
    assert adapt(model, corpus.samples, corpus.labels, jobs=1).labels == ("high", "low")
    model.save(tmp_path / "m.hmm")
    report = command(capsys, "evaluate", tmp_path / "m.hmm", tmp_path / "new", "--json")
    assert json.loads(report)["accuracy"] == 1
