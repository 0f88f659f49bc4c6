import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from recognizer.web.resampling import ResampleStream

RATES = st.sampled_from([8000, 11025, 16000, 22050, 44100, 47999, 48000, 96000])


@given(RATES, st.sampled_from([8000, 16000]), st.integers(1, 80_000), st.integers(0, 30))
def test_it_gives_what_soxr_gives_however_the_input_is_cut(rate, new_rate, length, cuts):
    rng = np.random.default_rng(length)
    noise = rng.normal(0, 1, length).astype(np.float32)
    *chunks, last = np.split(noise, np.sort(rng.integers(0, length + 1, cuts)))
    stream = ResampleStream(rate, new_rate, 1)
    ours = np.concatenate([*map(stream.resample_chunk, chunks), stream.resample_chunk(last, True)])
    theirs = soxr.resample(noise, rate, new_rate)
    assert (ours.dtype, len(ours)) == (theirs.dtype, len(theirs))
    # Between its stages, soxr drops what rings before the first sample.
    np.testing.assert_allclose(ours[8:], theirs[8:], atol=0.007)


@pytest.mark.parametrize(("hertz", "gain"), [(50, 1), (7000, 1), (8100, 0), (20_000, 0)])
def test_speech_passes_whole_and_nothing_folds_back(hertz, gain):
    def tone(rate):
        return np.sin(2 * np.pi * hertz * np.arange(rate) / rate)

    ours = ResampleStream(44_100, 16_000, 1).resample_chunk(tone(44_100), True)
    np.testing.assert_allclose(ours[200:-200], gain * tone(16_000)[200:-200], atol=1e-5)
