import numpy as np
import pytest

from recognizer import Audio, Ink, Recipe, train
from recognizer.demo import synthetic_ink, synthetic_speech

RATE = 16000


@pytest.fixture(scope="module", params=[(4, 2, "auto"), (1, 1, "auto"), (4, 2, "classic")], ids=str)
def speech(request):
    """A model, and takes that it has not heard by the people that it has."""
    speakers, takes, preset = request.param
    corpus = synthetic_speech(speakers, takes + 2)
    taught = np.arange(len(corpus)) // 6 % (takes + 2) < takes
    known, new = corpus.subset(np.flatnonzero(taught)), corpus.subset(np.flatnonzero(~taught))
    return train(known.samples, known.labels, preset), new


def test_words_are_accepted(speech):
    model, new = speech
    answers = [answer.label for answer in model.recognize(new.samples)]
    assert np.mean(np.array(answers) == new.labels) >= 0.9


def test_tightly_cut_words_are_accepted(speech):
    model, new = speech
    loud = [np.flatnonzero(np.abs(w.samples) > 0.02 * w.samples.max()) for w in new.samples]
    cut = [np.pad(w.samples[at[0] : at[-1]], 4000) for w, at in zip(new.samples, loud, strict=True)]
    answers = [answer.label for answer in model.recognize([Audio(each, RATE) for each in cut])]
    assert np.mean(np.array(answers) == new.labels) >= 0.9


def test_silence_noise_clicks_and_scraps_are_rejected(speech):
    model, new = speech
    rng, word = np.random.default_rng(5), new.samples[0].samples
    middle = len(word) // 2
    sounds = {
        "digital silence": np.zeros(RATE),
        "hiss": rng.normal(0, 0.01, RATE),
        "room": np.convolve(rng.normal(0, 0.001, RATE), np.hanning(12)),
        "click": np.pad(rng.normal(0, 0.3, RATE // 50), RATE // 3),
        "click in a room": np.pad(rng.normal(0, 0.3, 320), 5000) + rng.normal(0, 1e-3, 10320),
        "knock": np.pad(rng.normal(0, 0.3, 6000) * np.exp(-np.arange(6000) / 600), 3000),
        "one frame": word[middle : middle + 400],
        "three frames": word[middle : middle + 720],
    }
    answers = model.recognize([Audio(sound, RATE) for sound in sounds.values()])
    assert {name: a.label for name, a in zip(sounds, answers, strict=True) if a.label} == {}
    assert all(len(answer.alternatives) == 5 for answer in answers)


def test_half_a_word_is_not_a_confident_answer(speech):
    model, new = speech
    halves = [Audio(word.samples[: len(word.samples) // 2], RATE) for word in new.samples]
    assert np.mean([answer.confidence < 0.5 for answer in model.recognize(halves)]) >= 0.9


def test_a_shape_that_was_never_taught_is_rejected():
    corpus = synthetic_ink(5, 2)
    taught = corpus.subset(i for i, label in enumerate(corpus.labels) if label != "zigzag")
    model, test = train(taught.samples, taught.labels), synthetic_ink(3, 2, seed=1)
    answers = np.array([answer.label for answer in model.recognize(test.samples)])
    expected = np.array([None if label == "zigzag" else label for label in test.labels])
    assert np.mean(answers == expected) >= 0.95
    assert model.recognize([Ink([[[3, 4]]])])[0].label is None


def test_the_users_examples_teach_what_to_reject():
    rng = np.random.default_rng(0)

    def ramps(slope, count, frames):
        return [
            np.linspace(-slope, slope, frames)[:, None] + rng.normal(0, 0.1, (frames, 1))
            for _ in range(count)
        ]

    samples, labels = ramps(1, 30, 24) + ramps(-1, 30, 24), ["up"] * 30 + ["down"] * 30
    plain, told = train(samples, labels), train(samples, labels, rejects=ramps(1, 20, 14))
    hurried = ramps(1, 20, 14)
    assert all(answer.label == "up" for answer in plain.recognize(hurried))
    assert all(answer.label is None for answer in told.recognize(hurried))
    assert all(answer.label == "up" for answer in told.recognize(ramps(1, 10, 24)))


def test_confidence_matches_accuracy_where_classes_overlap():
    rng = np.random.default_rng(0)

    def draw(count):
        labels = rng.integers(2, size=count)
        # One offset for the whole sample, so frames are far from independent.
        return [rng.normal(label, 0.6) + rng.normal(0, 0.3, (12, 1)) for label in labels], labels

    model = train(*draw(1500), Recipe.of(states=1, mixtures=1))
    samples, labels = draw(1500)
    best = [answer.alternatives[0] for answer in model.recognize(samples)]
    accuracy = np.mean([int(each.label) for each in best] == labels)
    assert 0.7 < accuracy < 0.85
    assert np.mean([each.confidence for each in best]) == pytest.approx(accuracy, abs=0.05)


def test_the_threshold_is_an_option():
    model = train([[0, 0, 1], [2, 2, 3]], ["a", "b"], Recipe.of(threshold=0))
    assert model.recognize([[7, 7]])[0].label is not None
    assert model.recognize([[7, 7]], threshold=0.9)[0].label is None
