import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from recognizer.demo.speech import synthetic_speech
from recognizer_features.audio import AudioFrontEnd, levinson, split_frames
from recognizer_features.base.errors import InputError, UsageError
from recognizer_features.samples import Audio

RATE = 16000


@pytest.fixture(scope="module", params=["mfcc", "lpc", "autocorrelation"])
def frontend(request):
    return AudioFrontEnd.build(RATE, request.param)


@pytest.fixture(scope="module")
def word():
    return synthetic_speech(1, 1).samples[0]


def test_padding_with_zeros_changes_only_the_times(frontend, word):
    padded = Audio(np.pad(word.samples, (4321, 777)), RATE)
    np.testing.assert_array_equal(frontend.extract(padded), frontend.extract(word))
    np.testing.assert_allclose(frontend.locate(padded), frontend.locate(word) + 4321 / RATE)


@pytest.mark.parametrize(("gain", "offset"), [(0.1, 0), (1e-25, 0), (1e25, 0), (1, 0.2)])
def test_level_and_offset_change_nothing(frontend, word, gain, offset):
    changed = frontend.extract(Audio(word.samples * gain + offset, RATE))
    np.testing.assert_allclose(changed, frontend.extract(word), rtol=0.01, atol=0.01)


def test_other_rates_are_resampled(word):
    frontend = AudioFrontEnd.build(RATE)
    higher = frontend.extract(Audio(soxr.resample(word.samples, RATE, 48000), 48000))
    assert np.abs(higher - frontend.extract(word)).mean() < 0.05


def test_narrow_audio_is_refused_unless_training_heard_such(word):
    narrow = Audio(word.samples[::2], 8000)
    with pytest.raises(InputError, match=r"sampled at 8000 Hz .* at least 12000 Hz"):
        AudioFrontEnd.build(RATE).extract(narrow)
    assert AudioFrontEnd.build(RATE, telephone=True).extract(narrow).shape[1] == 39


@given(
    samples=arrays(np.float32, st.integers(1, 3000), elements=st.floats(-1, 1, width=32)),
    rate=st.sampled_from([16000, 44100]),
    trim=st.booleans(),
)
def test_any_recording_gives_finite_frames(frontend, samples, rate, trim):
    frontend, clip = replace(frontend, trim=trim), Audio(samples, rate)
    plain = frontend.extract(clip)
    assert len(frontend.locate(clip)) == len(plain)
    for frames in (plain, frontend.variant(clip, np.random.default_rng(len(samples)))):
        start, stop = frontend.span(frames)
        assert 0 <= start < stop <= len(frames)
        assert frames.dtype == np.float32
        assert frames.shape[1] >= sum(frontend.streams)
        assert np.isfinite(frames).all()


def test_frames_can_be_analysed_in_any_chunks(frontend, word):
    frames = split_frames(word.samples, frontend.window, frontend.hop)
    powers = np.concatenate([frontend.analyse(chunk) for chunk in np.array_split(frames, 7)])
    np.testing.assert_allclose(frontend.describe(powers), frontend.extract(word), 0.01, 0.01)


def test_trimming_finds_a_tone_in_noise(frontend):
    samples = np.random.default_rng(0).normal(0, 0.01, 2 * RATE)
    samples[RATE : RATE * 3 // 2] += 0.5 * np.sin(0.4 * np.arange(RATE // 2))
    times = replace(frontend, trim=True).locate(Audio(samples, RATE))
    np.testing.assert_allclose(times[[0, -1]], [1, 1.5], atol=0.04)


def test_variants_follow_their_seed_and_some_add_silence(frontend):
    trimmed = Audio(np.sin(0.3 * np.arange(RATE // 4)), RATE)
    variants = [frontend.variant(trimmed, np.random.default_rng(seed)) for seed in range(12)]
    np.testing.assert_array_equal(frontend.variant(trimmed, np.random.default_rng(3)), variants[3])
    assert len({variant.tobytes() for variant in variants}) == 12
    assert max(len(each) - np.diff(frontend.span(each))[0] for each in variants) > 20


def test_autocorrelation_frames_have_unit_residual(word):
    frontend = AudioFrontEnd.build(RATE, "autocorrelation", order=10)
    assert frontend.streams == (11,)
    np.testing.assert_allclose(levinson(frontend.extract(word)[:, :11])[1], 1, atol=0.01)


def test_mean_removal_cancels_a_microphone(word):
    tinted = Audio(np.convolve(word.samples, [1, 0.6], "same"), RATE)
    gaps = []
    for share in (0, 1):
        frontend = AudioFrontEnd.build(RATE, mean_removal=share, floor_db=100)
        gaps.append(np.abs(frontend.extract(tinted) - frontend.extract(word))[:, 1].mean())
    assert gaps[1] < gaps[0] / 2


def test_unknown_features_are_refused():
    with pytest.raises(UsageError, match="not 'chain'"):
        AudioFrontEnd.build(RATE, "chain")


def test_extraction_does_not_import_librosa():
    code = """if True:
        import sys, numpy as np
        from recognizer_features.audio import AudioFrontEnd
        from recognizer_features.samples import Audio
        filters = np.ones((129, 24), np.float32)
        frontend = AudioFrontEnd(8000, "mfcc", filters, 200, 80, 0.97, 12, 60, 0, True, True, False)
        frontend.extract(Audio(np.arange(4000.0), 16000))
        sys.exit(bool({"librosa", "scipy"} & sys.modules.keys()))
    """
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
