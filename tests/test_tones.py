"""Pitch tracking and words that differ by tone, on voices whose pitch is known by construction."""

import logging
import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soxr
from scipy.signal import lfilter

from recognizer import Audio, Model, PretrainedFrontEnd, adapt, spot, train
from recognizer.corpus import load_corpus
from recognizer.demo.speech import RATE, synthetic_speech
from recognizer.modalities.speech.tonal_pairs import closest_pair
from recognizer_features.pretrained import pitch
from recognizer_features.pretrained.background import steps_of
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import DIMS, normalised
from recognizer_features.pretrained.tones import without_tones

PLAIN = PretrainedFrontEnd.load()
TONED = replace(PLAIN, tones=True)
VOWELS = {"a": (750, 1200, 2600), "i": (300, 2200, 3000), "u": (330, 800, 2400)}
TONES = {"level": (0, 0), "rising": (-2, -1, 4), "dipping": (0, -4, 1), "falling": (4, 1, -4)}


def semitones_of(contour, hertz, seconds):
    places = np.linspace(0, len(contour) - 1, int(seconds * RATE))
    return 12 * np.log2(hertz) + np.interp(places, range(len(contour)), contour)


def vowel(contour, hertz=120, seconds=0.4, formants=VOWELS["a"], lowest=1):
    """Harmonics from the `lowest` on, through resonators."""
    phase = 2 * np.pi * np.cumsum(2 ** (semitones_of(contour, hertz, seconds) / 12)) / RATE
    sound = sum(np.sin(k * phase) / k for k in range(lowest, int(5000 / hertz)))
    for formant in formants:
        pole = 0.98 * np.exp(2j * np.pi * formant / RATE)
        sound = lfilter([1], np.poly([pole, pole.conjugate()]), sound)
    return (0.1 * sound / sound.std()).astype(np.float32)


def word(contour, hertz=120, seconds=0.4, vowels="iau"):
    """The `vowels` glide into each other, since the network takes a steady one for a hum."""
    sounds = np.array([vowel(contour, hertz, seconds, VOWELS[each]) for each in vowels])
    places = np.linspace(0, len(vowels) - 1, sounds.shape[1])
    sound = (sounds * (1 - np.abs(places - np.c_[: len(vowels)])).clip(0)).sum(axis=0)
    return Audio(np.pad(sound * np.hanning(len(sound)) ** 0.3, 2000).astype(np.float32), RATE)


def tracked(samples):
    return pitch.track(pitch.correlations(samples)[0])


@pytest.mark.parametrize("hertz", [80, 130, 240, 420])
@pytest.mark.parametrize("tone", TONES)
@pytest.mark.parametrize(("lowest", "noise"), [(1, 0), (2, 0), (1, 0.05)])
def test_the_tracker_finds_the_pitch_that_was_synthesised(hertz, tone, lowest, noise):
    sound = vowel(TONES[tone], hertz, lowest=lowest)
    found, voicing = tracked(sound + np.random.default_rng(0).normal(0, noise, len(sound)))
    centres = (np.arange(len(found)) + pitch.REACH) * pitch.HOP + pitch.WINDOW // 2
    np.testing.assert_allclose(found, semitones_of(TONES[tone], hertz, 0.4)[centres], atol=0.4)
    assert voicing.mean() > 0.5


def test_a_moment_of_period_doubling_is_no_octave_leap():
    sound = vowel((0, 0), 200)
    sound[3000:3500] += vowel((0, 0), 100)[3000:3500]
    np.testing.assert_allclose(tracked(sound)[0], 12 * np.log2(200), atol=0.4)


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_noise_are_unvoiced(level):
    assert tracked(np.random.default_rng(0).normal(0, level, RATE))[1].mean() < 0.05


def test_the_columns_can_be_taken_away_again():
    sample = word(TONES["rising"])
    toned, plain = TONED.extract(sample), PLAIN.extract(sample)
    assert (toned.shape, toned.dtype) == ((len(plain), *TONED.streams), np.float32)
    np.testing.assert_allclose(np.linalg.norm(toned, axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(toned[:, SILENCE], plain[:, SILENCE])
    np.testing.assert_allclose(without_tones(toned.mean(axis=0)), plain.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(steps_of(toned), steps_of(plain), atol=1e-6)
    assert pickle.loads(pickle.dumps(TONED)).tones


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_chunks_change_nothing(rate):
    samples = soxr.resample(np.tile(word(TONES["dipping"]).samples, 9), RATE, rate)
    cuts = [0, 0, 1, *np.sort(np.random.default_rng(0).integers(1, len(samples), 150)), None]
    stream, whole = TONED.stream(rate), TONED.extract(Audio(samples, rate))
    pushed = [stream.push(samples[start:stop]) for start, stop in pairwise(cuts)]
    np.testing.assert_allclose(
        np.vstack([*pushed, stream.finish()])[: len(whole)], whole, atol=1e-4
    )


def test_a_single_sample_gives_a_finite_frame():
    assert np.isfinite(TONED.extract(Audio(np.ones(1, np.float32), RATE))).all()


@pytest.mark.parametrize(("hertz", "gain", "offset"), [(120, 1e-3, 0), (120, 9, 0.3), (260, 1, 0)])
def test_the_columns_ignore_gain_and_the_speakers_own_pitch(hertz, gain, offset):
    other = Audio(word(TONES["falling"], hertz).samples * gain + offset, RATE)
    codes = [normalised(TONED.extract(each)[:, DIMS:]) for each in (word(TONES["falling"]), other)]
    assert np.vecdot(*codes)[8:24].min() > 0.98


@pytest.mark.parametrize(
    "contours", [TONES, {"high-low": (2, 2, 2, -2, -2, -2), "low-high": (-2, -2, -2, 2, 2, 2)}]
)
def test_one_take_of_each_tone_serves_strangers(contours, caplog, tmp_path):
    with caplog.at_level(logging.INFO, "recognizer"):
        train([word(each) for each in contours.values()], list(contours)).save(tmp_path / "model")
    assert "differ by tone" in caplog.text
    model = Model.load(tmp_path / "model")
    for hertz, seconds, width in (90, 0.5, 1.4), (230, 0.35, 0.7):
        said = [word(np.multiply(each, width), hertz, seconds) for each in contours.values()]
        assert [model.labels[best] for best in model.weigh(said).best] == list(contours)


def test_a_model_with_tone_columns_spots():
    takes = [word(TONES["rising"]), word(TONES["falling"])]
    model = train(takes, ["rising", "falling"])
    assert len(list(spot(model, Audio(np.pad(takes[0].samples, RATE), RATE)))) == 1


def test_other_sounds_or_mere_intonation_are_no_tonal_pair():
    rising, falling = word(TONES["rising"]), word(TONES["falling"])
    assert closest_pair([rising, falling], "ab").tonal
    assert not closest_pair([rising, falling, falling, rising], "aabb").tonal
    assert not closest_pair([rising, word(TONES["falling"], vowels="uia")], "ab").tonal
    assert closest_pair([rising], "a") is None


def test_adapting_says_when_a_new_word_may_need_tones(caplog):
    corpus = synthetic_speech(1, 1)
    model = train([word(TONES["rising"]), corpus.samples[0]], ["rising", corpus.labels[0]])
    assert not model.pipeline.frontend.tones
    adapt(model, [word(TONES["falling"]), corpus.samples[2]], ["falling", corpus.labels[2]])
    (warning,) = (message for message in caplog.messages if "train anew" in message)
    assert warning.startswith("'falling' sounds like 'rising'")


@pytest.mark.parametrize("name", ["fsdd/train.csv", "wake-words/teach"])
def test_ordinary_corpora_get_no_tone_columns(shared, name):
    corpus = load_corpus(shared / "corpora" / name)
    assert not closest_pair(corpus.samples, corpus.labels).tonal
