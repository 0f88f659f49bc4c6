"""Listening with no options, on real voices and on talk that nothing was fitted to."""

import numpy as np
import pytest

from recognizer import Audio, load_corpus, load_sample, spot, spot_files, train

RATE = 16_000


@pytest.fixture(scope="module")
def model(shared):
    """Three wake words and eight commands, from five takes each."""
    files = [
        file
        for folder, step in [("wake-words/teach", 1), ("speech-commands/train", 70)]
        for word in sorted((shared / "corpora" / folder).iterdir())
        for file in sorted(word.iterdir())[::step][:5]
    ]
    return train(files, [file.parent.name for file in files], jobs=1)


@pytest.mark.parametrize("asked", [0.5, 5, 50])
def test_false_alarms_come_about_as_often_as_was_asked(shared, model, asked):
    talk = sorted((shared / "corpora/background/speech").iterdir())[:: 1 if asked < 1 else 4]
    scans = list(spot_files(model, talk, asked, jobs=1))
    word_hours = len(model.labels) * sum(scan.seconds for scan in scans) / 3600
    assert asked / 2 <= sum(len(scan.words) for scan in scans) / word_hours <= 2 * asked


def test_short_commands_are_heard_between_pauses(shared, model):
    test, rng = load_corpus(shared / "corpora/speech-commands/test"), np.random.default_rng(0)
    right = []
    for sample, label in zip(test.samples[::10], test.labels[::10], strict=True):
        sound = np.pad(load_sample(sample).samples, RATE // 2)
        sound += rng.normal(0, 0.002 * sound.max(), len(sound))
        right.append([word.label for word in spot(model, Audio(sound, RATE))] == [label])
    assert np.mean(right) >= 0.85


def test_a_wake_word_is_heard_in_the_middle_of_a_sentence(shared, model):
    heard = spot(model, shared / "inputs/listening/mid-sentence.flac")
    assert [word.label for word in heard] == ["computer"]


def test_each_tone_is_heard_once_in_a_stream(shared):
    taught, said = (load_corpus(shared / "inputs/listening" / n) for n in ("tones", "tones-test"))
    model = train(taught.samples, taught.labels)
    heard = [[word.label for word in spot(model, clip)] for clip in said.samples]
    assert max(map(len, heard)) == 1
    assert (
        np.mean([each == [label] for each, label in zip(heard, said.labels, strict=True)]) >= 0.95
    )


@pytest.mark.parametrize(
    ("taught", "said", "expected"),
    [("prefix", "kitchen-light-off", ["kitchen light off"]), ("nabu", "okay-google", [])],
)
def test_only_the_whole_phrase_fires(shared, taught, said, expected):
    corpus = load_corpus(shared / "inputs/listening" / taught)
    model, path = train(corpus.samples, corpus.labels), shared / f"inputs/listening/{said}.flac"
    assert [word.label for word in spot(model, path)] == expected
    assert [answer.label for answer in model.recognize([path]) if answer.label] == expected
