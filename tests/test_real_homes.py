"""Listening with no options, on real voices and on talk that nothing was fitted to."""

import numpy as np
import pytest

from recognizer import Audio, load_corpus, load_sample, spot, spot_files, train
from recognizer.api.spotting import lowest_setting

RATE = 16_000
WAKE_WORDS = ("alexa", "computer", "smart mirror")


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


@pytest.fixture(scope="module")
def false_alarms(shared, model):
    """Each one's word and the lowest setting that gives it, and the hours of talk."""
    scans = list(spot_files(model, [shared / "corpora/background/speech"], 50, jobs=1))
    found = [(word.label, lowest_setting(word)) for scan in scans for word in scan.words]
    return found, sum(scan.seconds for scan in scans) / 3600


SHORT = pytest.mark.xfail(strict=True, reason="short words get about 1.2, as the manual says")


@pytest.mark.parametrize(
    ("long", "asked"),
    [
        (True, 0.5),
        (True, 5),
        (True, 50),
        pytest.param(False, 0.5, marks=SHORT),
        (False, 5),
        (False, 50),
    ],
)
def test_false_alarms_come_about_as_often_as_was_asked(model, false_alarms, long, asked):
    (found, hours), words = false_alarms, [w for w in model.labels if (w in WAKE_WORDS) == long]
    count = sum(word in words and setting <= asked for word, setting in found)
    assert asked / 2 <= count / hours / len(words) <= 2 * asked


def test_short_commands_are_heard_between_pauses(shared, model):
    test, rng = load_corpus(shared / "corpora/speech-commands/test"), np.random.default_rng(0)
    right = []
    for sample, label in zip(test.samples[::3], test.labels[::3], strict=True):
        sound = np.pad(load_sample(sample).samples, RATE // 2)
        sound += rng.normal(0, 0.002 * sound.max(), len(sound))
        right.append([word.label for word in spot(model, Audio(sound, RATE))] == [label])
    assert np.mean(right) >= 0.8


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
