import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from recognizer_features import audio
from recognizer_features.audio import augment
from recognizer_features.audio.prediction import lag_filters


def resonant(count, seed=0):
    noise = np.random.default_rng(seed).normal(size=count)
    return lfilter([1], [1, -1.2, 0.8], noise).astype(np.float32)


@pytest.mark.parametrize(("rate", "size", "bands"), [(8000, 256, 24), (16000, 512, 32)])
def test_mfcc_agrees_with_librosa(rate, size, bands):
    samples, hop = resonant(rate // 2), rate // 100
    powers = librosa.feature.melspectrogram(
        y=samples,
        sr=rate,
        n_fft=size,
        hop_length=hop,
        window=np.hamming(size),
        center=False,
        n_mels=bands,
        htk=True,
    )
    in_decibels = librosa.feature.mfcc(S=librosa.power_to_db(powers, top_db=None), n_mfcc=13)
    ours = audio.mfcc(audio.split_frames(samples, size, hop), audio.mel_filters(rate, size, bands))
    np.testing.assert_allclose(ours * 10 / np.log(10), in_decibels.T, atol=1e-3)


@pytest.mark.parametrize("reach", [1, 2, 4])
def test_deltas_agree_with_librosa(reach):
    frames = np.random.default_rng(0).normal(size=(20, 3))
    expected = librosa.feature.delta(frames, width=2 * reach + 1, axis=0, mode="nearest")
    np.testing.assert_allclose(audio.deltas(frames, reach), expected, atol=1e-12)


def test_one_frame_has_no_slope():
    assert audio.deltas(np.array([[3.0, -1.0]])).tolist() == [[0, 0]]


@given(st.integers(1, 20), st.integers(0, 1000))
def test_lpc_agrees_with_the_toeplitz_solver(order, seed):
    frame = resonant(200, seed).astype(float)
    lags = np.correlate(frame, frame, "full")[199 : 200 + order]
    expected = solve_toeplitz(lags[:-1], -lags[1:])
    np.testing.assert_allclose(audio.lpc(frame[None], order)[0], [1, *expected], atol=1e-6)
    np.testing.assert_allclose(audio.levinson(lags[None])[1], lags[0] + expected @ lags[1:], 1e-6)


@pytest.mark.parametrize("frame", [0.1 * np.sin(0.1 * np.arange(100)), np.zeros(100), np.ones(100)])
def test_degenerate_frames_give_stable_filters(frame):
    filters = audio.lpc(frame[None], 16)
    assert np.abs(np.roots(filters[0])).max() < 1
    assert np.isfinite(audio.lpc_cepstra(filters, 12)).all()


@pytest.mark.parametrize("order", [4, 16])
def test_lpc_cepstra_are_those_of_the_all_pole_spectrum(order):
    filters = audio.lpc(resonant(400)[None], order)
    expected = 2 * np.fft.irfft(-np.log(np.abs(np.fft.rfft(filters[0], 4096))))[1:13]
    np.testing.assert_allclose(audio.lpc_cepstra(filters, 12, lifter=False)[0], expected, atol=1e-9)
    lifter = 1 + 6 * np.sin(np.pi * np.arange(1, 13) / 12)
    np.testing.assert_allclose(audio.lpc_cepstra(filters, 12)[0], expected * lifter, atol=1e-9)


def test_lags_from_the_spectrum_are_the_autocorrelation():
    frames = audio.split_frames(resonant(1000), 200, 80)
    expected = audio.autocorrelation(frames * np.hamming(200), 12)
    found = audio.power_spectra(frames, 256) @ lag_filters(256, 12)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_warp_moves_a_tone():
    heard = augment.warped(np.eye(129, dtype=np.float32), 1.1)
    assert heard[50].argmax() == 55
    assert heard[128].argmax() == 128


def test_an_echo_decays_exponentially_after_the_sound():
    impulse = np.zeros((40, 1), np.float32)
    impulse[5] = 1
    echo = augment.reverberated(impulse, np.random.default_rng(0))[:, 0]
    assert echo[:7].tolist() == [0, 0, 0, 0, 0, 1, 0]
    np.testing.assert_allclose(echo[8:] / echo[7:-1], echo[8] / echo[7], 1e-4)
    assert echo[8] < echo[7] < 1


def levels(*runs):
    decibels = np.concatenate([np.full(count, float(level)) for level, count in runs])
    return decibels + np.random.default_rng(0).normal(0, 0.7, len(decibels))


@pytest.mark.parametrize("floor", [-70, -35, -14])
def test_the_endpointer_follows_the_noise_floor(floor):
    assert audio.find_speech(levels((floor, 50), (0, 30), (floor, 70))) == (48, 82)


def test_the_endpointer_keeps_a_pause_and_drops_a_click():
    decibels = levels((-50, 9), (2, 2), (-50, 39), (0, 20), (-50, 40), (-4, 20), (-50, 30))
    assert audio.find_speech(decibels) == (48, 132)


def test_the_endpointer_leaves_a_trimmed_word_whole():
    assert audio.find_speech(-30 * np.linspace(-1, 1, 40) ** 2) == (0, 40)
