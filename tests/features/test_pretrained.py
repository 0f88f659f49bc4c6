"""The pretrained front end, on synthetic speech."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import correlate1d

from recognizer.demo.speech import RATE, synthetic_speech
from recognizer.errors import InputError
from recognizer_features.frontend import StreamingFrontEnd
from recognizer_features.pretrained import PretrainedFrontEnd, frontend
from recognizer_features.pretrained.background import Background
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import Block
from recognizer_features.samples import Audio

FRONTEND = PretrainedFrontEnd.load()
WORD = synthetic_speech(1, 1).samples[2].samples


def frames_of(samples, rate=RATE):
    return FRONTEND.extract(Audio(samples, rate))


def test_what_ships_is_at_most_8_mb():
    background = frontend.SHIPPED.with_name(f"background-{FRONTEND.edition}.npz")
    assert frontend.SHIPPED.stat().st_size + background.stat().st_size <= 8e6


def test_frames_are_unit_vectors_at_the_frame_rate():
    assert isinstance(FRONTEND, StreamingFrontEnd)
    frames = frames_of(np.resize(WORD, 3 * RATE))
    assert (frames.shape, frames.dtype) == ((150, *FRONTEND.streams), np.float32)
    np.testing.assert_allclose(np.linalg.norm(frames, axis=1), 1, atol=1e-5)


def test_a_block_is_a_depthwise_convolution_and_a_perceptron():
    rng = np.random.default_rng(0)
    taps, first, bias, second = (rng.normal(size=s) for s in [(5, 4), (4, 6), 6, (6, 4)])
    steps = rng.normal(size=(12, 4))
    mixed = np.stack([correlate1d(steps[:, c], taps[:, c])[2:-2] for c in range(4)], axis=1)
    hidden = mixed / np.linalg.norm(mixed, axis=1, keepdims=True) @ first + bias
    expected = steps[3:-1] + np.maximum(hidden, 0) ** 2 @ second
    np.testing.assert_allclose(Block(taps, 1, first, bias, second)(steps), expected)


@settings(max_examples=8)
@given(st.sampled_from([8000, 16000, 44100]), st.lists(st.floats(0, 1), max_size=30))
def test_the_chunks_change_nothing(rate, shares):
    samples = soxr.resample(WORD, RATE, rate)
    cuts = [0, *sorted(int(share * len(samples)) for share in shares), len(samples)]
    stream = FRONTEND.stream(rate)
    pushed = [stream.push(samples[start:stop]) for start, stop in pairwise(cuts)]
    whole = frames_of(samples, rate)
    frames = np.concatenate([*pushed, stream.finish()])
    assert 0 <= len(frames) - len(whole) <= 2
    np.testing.assert_allclose(frames[: len(whole)], whole, atol=1e-4)


def test_a_long_recording_is_the_same_whole_and_in_seconds():
    samples, stream = np.resize(WORD, 12 * RATE), FRONTEND.stream(RATE)
    pushed = [*map(stream.push, np.split(samples, 12)), stream.finish()]
    np.testing.assert_allclose(np.concatenate(pushed), frames_of(samples), atol=1e-4)


def test_no_frame_waits_for_more_than_300_ms():
    stream, given_out = FRONTEND.stream(RATE), 0
    for heard, chunk in enumerate(np.split(np.resize(WORD, RATE), 100), 1):
        given_out += len(stream.push(chunk))
        assert heard / 100 - FRONTEND.boundary(given_out) <= 0.3


@pytest.mark.parametrize("change", [lambda x: x / 1000, lambda x: 30 * x, lambda x: x + 0.25])
def test_gain_and_a_dc_offset_change_nothing(change):
    assert np.vecdot(frames_of(change(WORD)), frames_of(WORD)).min() > 0.999


def test_digital_silence_around_a_recording_changes_nothing():
    word = np.concatenate([[0], WORD, [0]])
    frames = frames_of(word)
    np.testing.assert_allclose(frames_of(np.pad(word, RATE))[50:][: len(frames)], frames, atol=1e-4)


@pytest.mark.parametrize("size", [1, 2, 639, 641])
@pytest.mark.parametrize("level", [0, 1e-30, 1, 1e30])
def test_any_input_gives_finite_frames_and_a_span(size, level):
    frames = frames_of(level * np.random.default_rng(0).normal(size=size).astype(np.float32))
    start, stop = FRONTEND.span(frames)
    assert np.isfinite(frames).all()
    assert 0 <= start < stop <= len(frames)


def test_the_span_leaves_out_noise_and_a_beep():
    beep = np.sin(2 * np.pi * 1000 * np.arange(RATE // 5) / RATE)
    sound = np.concatenate([beep, np.zeros(RATE - len(beep)), WORD, np.zeros(RATE)])
    frames = frames_of(sound + np.random.default_rng(0).normal(0, 0.003, len(sound)))
    expected = np.add(FRONTEND.span(frames_of(WORD)), 50)
    np.testing.assert_allclose(FRONTEND.span(frames), expected, atol=4)
    assert frames[:40, SILENCE].min() > 0.6


def test_less_than_8_khz_is_refused():
    with pytest.raises(InputError, match="at least 8000 Hz"):
        frames_of(WORD, 4000)


def test_the_weights_survive_a_file_and_a_worker(tmp_path):
    FRONTEND.save(tmp_path / "network.npz")
    sent = pickle.dumps(FRONTEND)
    assert len(sent) < 1.1 * frontend.SHIPPED.stat().st_size
    for copy in PretrainedFrontEnd.load(tmp_path / "network.npz"), pickle.loads(sent):
        np.testing.assert_array_equal(copy.extract(Audio(WORD, RATE)), frames_of(WORD))


def test_the_background_interleaves_the_codewords_of_its_parts():
    codebooks = np.arange(2 * 256 * 3, dtype=np.float32).reshape(2, 256, 3)
    (step,) = Background(np.array([[255, 1]], np.uint8), codebooks)[:1]
    np.testing.assert_array_equal(step[0::2], codebooks[0, 255])
    np.testing.assert_array_equal(step[1::2], codebooks[1, 1])
