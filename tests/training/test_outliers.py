"""One odd recording changes nothing in the model, and is named."""

import numpy as np
import pytest
import soxr

from recognizer import Audio, InputError, Recipe, adapt, load_corpus, train
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.demo import synthetic_speech, write_speech

RECIPE = Recipe.of("classic", codebook=16, iterations=2)
CORPUS = synthetic_speech(4, 1)
WORD, LABEL = CORPUS.samples[0], CORPUS.labels[0]
HISS = np.random.default_rng(0).normal(size=WORD.rate)


def at(rate, audio=WORD):
    return Audio(soxr.resample(audio.samples, audio.rate, rate), rate)


ODD = {
    "low rate": (at(4000), "its rate is 4,000 Hz"),
    "slightly low rate": (at(WORD.rate - 1000), "its rate is"),
    "uncut": (Audio(np.tile(WORD.samples, 12), WORD.rate), "it lasts"),
    "zeros": (Audio(0 * HISS, WORD.rate), "it is silent"),
    "offset": (Audio(0 * HISS + 0.2, WORD.rate), "it is silent"),
    "room noise": (Audio(np.pad(0.002 * HISS, 4000), WORD.rate), "it is silent"),
}


def saved(model, folder):
    model.save(folder / "model.hmm")
    return (folder / "model.hmm").read_bytes()


def trained(samples=(), labels=(), recipe=RECIPE, **options):
    return train([*samples, *CORPUS.samples], [*labels, *CORPUS.labels], recipe, jobs=1, **options)


@pytest.fixture(scope="module")
def clean():
    return trained()


@pytest.mark.parametrize("kind", ODD)
def test_an_odd_recording_is_named_and_changes_nothing(kind, clean, tmp_path, caplog):
    odd, cause = ODD[kind]
    assert saved(trained([odd], [LABEL]), tmp_path) == saved(clean, tmp_path)
    assert f"left out sample 0: {cause}" in caplog.text


@pytest.mark.parametrize("kind", ["low rate", "uncut", "zeros"])
def test_nor_does_it_change_an_adapted_model(kind, clean, tmp_path):
    samples, labels = list(CORPUS.samples[:6]), list(CORPUS.labels[:6])
    expected = saved(adapt(clean, samples, labels, jobs=1), tmp_path)
    adapted = adapt(clean, [*samples, ODD[kind][0]], [*labels, LABEL], jobs=1)
    assert saved(adapted, tmp_path) == expected


def test_an_odd_file_is_named_from_the_cache_too(tmp_path, caplog):
    folder = write_speech(CORPUS, tmp_path)
    (folder / LABEL / "blank.wav").write_bytes(wav_bytes(ODD["zeros"][0]))
    corpus = load_corpus(folder)
    for _ in range(2):
        assert train(corpus.samples, corpus.labels, RECIPE, jobs=1).counts.sum() == len(CORPUS)
    assert caplog.text.count("blank.wav: it is silent") == 2


@pytest.mark.parametrize(
    ("samples", "label", "rate"),
    [
        ([Audio(WORD.samples / 30, WORD.rate)], LABEL, WORD.rate),
        ([Audio(np.pad(WORD.samples, 10 * WORD.rate), WORD.rate)], LABEL, WORD.rate),
        ([Audio(0.002 * np.sin(np.arange(WORD.rate // 4) / 5), WORD.rate)], LABEL, WORD.rate),
        ([at(48_000)], LABEL, WORD.rate),
        ([at(4000)] * 6, LABEL, 4000),
        ([at(4000)] * 3, "by telephone", 4000),
        ([ODD["room noise"][0]] * 3, "hush", WORD.rate),
        ([Audio(np.tile(WORD.samples, 8), WORD.rate)], "a long phrase", WORD.rate),
    ],
)
def test_what_is_only_unusual_is_kept(samples, label, rate):
    model = trained(samples, [label] * len(samples))
    assert (model.counts.sum(), model.recipe.rate) == (len(CORPUS) + len(samples), rate)


def test_a_low_rate_that_was_asked_for_keeps_every_recording():
    assert (
        trained([at(4000)], [LABEL], Recipe.of(RECIPE, rate=4000)).counts.sum() == len(CORPUS) + 1
    )


def test_a_class_is_never_lost_unasked(clean):
    with pytest.raises(InputError, match="sample 0: it is silent, and 'new' has no better sample"):
        trained([ODD["zeros"][0]], ["new"])
    assert trained([ODD["zeros"][0]], ["new"], skip_unusable=True).labels == clean.labels
