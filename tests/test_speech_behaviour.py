"""Recordings as people really make them, imitated with synthetic voices."""

import numpy as np
import pytest
import soxr

from recognizer.api.training import train
from recognizer.demo.speech import RATE, synthetic_speech
from recognizer.modalities.planning import complete
from recognizer.modalities.survey import Survey
from recognizer.model import Model
from recognizer.recipe import Recipe
from recognizer_features.samples import Audio

RECIPES = {
    "classic": Recipe.of("classic", codebook=32),
    "pretrained": Recipe.of(copies=6),
    "mixtures": Recipe.of(features="mfcc", copies=6),
    "hybrid": Recipe.of(emission="hybrid", copies=6, epochs=6, held_out=0),
}

# What each must turn out to be, whatever the defaults become.
KINDS = {
    "classic": ("mfcc", "discrete"),
    "pretrained": ("pretrained", "vmf"),
    "mixtures": ("mfcc", "gmm"),
    "hybrid": ("mfcc", "hybrid"),
}
each_front_end = pytest.mark.parametrize("features", ["pretrained", "mfcc"])


@pytest.fixture(scope="module")
def corpus():
    return synthetic_speech(5, 1)


@pytest.fixture(scope="module")
def takes():
    """Second takes of two of the voices."""
    both = synthetic_speech(2, 2)
    return both.subset([at for at, name in enumerate(both.sources) if name.endswith("_2.wav")])


@pytest.fixture(scope="module", params=RECIPES)
def model(request, corpus):
    model = train(corpus.samples, corpus.labels, RECIPES[request.param], jobs=1)
    assert (model.recipe.features, model.recipe.emission) == KINDS[request.param]
    return model


def best(model, samples):
    return tuple(each.alternatives[0].label for each in model.recognize(list(samples), jobs=1))


def padded(clip):
    return Audio(np.pad(clip.samples, (RATE, RATE // 3)), RATE)


def resampled(clip, rate):
    return Audio(soxr.resample(clip.samples, RATE, rate), rate)


def trimmed(clip):
    loud = np.flatnonzero(np.abs(clip.samples) > 0.01)
    return Audio(clip.samples[loud[0] : loud[-1]], RATE)


CHANGES = {
    "plain": lambda clip: clip,
    "padded with zeros": padded,
    "20 dB down": lambda clip: Audio(clip.samples / 10, RATE),
    "offset": lambda clip: Audio(clip.samples + 0.3, RATE),
    "offset, then padded": lambda clip: padded(Audio(clip.samples + 0.3, RATE)),
    "padded, then offset": lambda clip: Audio(padded(clip).samples + 0.3, RATE),
    "48 kHz": lambda clip: resampled(clip, 48000),
    "trimmed": trimmed,
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_label_survives(model, takes, change):
    assert best(model, map(CHANGES[change], takes.samples)) == takes.labels


def test_telephone_audio_is_recognised_or_refused(model, takes):
    narrow = [resampled(clip, 8000) for clip in takes.samples]
    if model.recipe.copies:
        assert best(model, narrow) == takes.labels
    else:
        assert all("8000 Hz" in each.error for each in model.recognize(narrow))


def test_training_clips_padded_with_zeros_teach_the_same(corpus, takes):
    plain = train(corpus.samples, corpus.labels, RECIPES["classic"], jobs=1)
    other = train([padded(c) for c in corpus.samples], corpus.labels, RECIPES["classic"], jobs=1)
    assert best(other, takes.samples) == best(plain, takes.samples) == takes.labels


@each_front_end
def test_a_model_of_trimmed_clips_copes_with_noise_around_the_word(corpus, takes, features):
    clips = [trimmed(clip) for clip in corpus.samples]
    model = train(clips, corpus.labels, Recipe.of(features=features), jobs=1)
    rng, noisy = np.random.default_rng(0), []
    for clip in map(trimmed, takes.samples):
        samples = np.pad(clip.samples, RATE * 3 // 4)
        noisy.append(Audio(samples + rng.normal(0, clip.samples.std() / 10, len(samples)), RATE))
    assert best(model, noisy) == takes.labels


@each_front_end
def test_phrases_that_differ_only_in_their_last_sound_are_told_apart(features):
    """Like "turn on" and "turn off", with three takes of each."""
    voice = synthetic_speech(1, 8)

    def said(word):
        return [
            trimmed(c).samples
            for c, w in zip(voice.samples, voice.labels, strict=True)
            if w == word
        ]

    endings = {"on": said("nofu"), "off": said("falo")}
    rows = [
        (Audio(np.concatenate([start, ends[take][: RATE // 10]]), RATE), label)
        for take, start in enumerate(said("lumi"))
        for label, ends in endings.items()
    ]
    samples, labels = zip(*rows, strict=True)
    model = train(samples[:6], labels[:6], Recipe.of(features=features), jobs=1)
    assert best(model, samples[6:]) == labels[6:]


def test_a_saved_model_gives_the_same_confidences(model, takes, tmp_path):
    model.save(tmp_path / "words.hmm")
    loaded = Model.load(tmp_path / "words.hmm")
    assert loaded.recognize(takes.samples) == model.recognize(takes.samples)


def test_a_hybrid_is_the_same_with_one_job_and_two(corpus, tmp_path):
    recipe = Recipe.of(emission="hybrid", copies=1, epochs=1, iterations=2)
    for jobs in (1, 2):
        train(corpus.samples, corpus.labels, recipe, jobs=jobs).save(tmp_path / f"{jobs}.hmm")
    assert (tmp_path / "1.hmm").read_bytes() == (tmp_path / "2.hmm").read_bytes()


def planned(classes, each, rates=(16000,), **options):
    survey = Survey("audio", [], np.full(classes, each), 0, np.array(rates))
    return complete(Recipe.of(features="mfcc", **options), survey)[0]


def test_networks_come_with_enough_samples_and_their_work_is_bounded():
    assert planned(40, 3).emission == planned(500, 1).emission == "gmm"
    for each in (50, 350, 2000):
        recipe = planned(10, each)
        assert recipe.emission == "hybrid"
        assert 10_000 < recipe.epochs * (recipe.copies + 1) * 10 * each < 125_000


def test_the_rate_is_the_lowest_that_the_corpus_has_and_at_most_16_khz():
    assert planned(2, 2, rates=(48000, 44100)).rate == 16000
    assert planned(2, 2, rates=(48000, 8000)).rate == 8000
    assert planned(2, 2, rate=22050).rate == 22050
