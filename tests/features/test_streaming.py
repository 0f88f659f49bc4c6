"""What every streaming front end must keep to."""

from itertools import pairwise

import numpy as np
import pytest

from recognizer_features.audio import AudioFrontEnd
from recognizer_features.frontend import MEMORY_SECONDS, StreamingFrontEnd
from recognizer_features.ink import InkFrontEnd
from recognizer_features.raw import RawFrontEnd
from recognizer_features.samples import Audio

RATE = 22_050


def beep(seconds=2.0):
    """Faint noise, with a tone from 0.8 to 1.2 s."""
    time = np.arange(round(seconds * RATE)) / RATE
    tone = np.sin(2 * np.pi * 900 * time) * (np.abs(time - 1) < 0.2)
    return (0.3 * tone + np.random.default_rng(0).normal(0, 1e-3, len(time))).astype(np.float32)


def streamed(stream, whole, cuts=()):
    chunks = (whole[start:stop] for start, stop in pairwise([0, *cuts, len(whole)]))
    return np.concatenate([*map(stream.push, chunks), stream.finish()])


@pytest.fixture(params=["mfcc", "lpc", "autocorrelation", "raw"])
def case(request):
    """A front end, two seconds of its input, and the rate of that."""
    if request.param == "raw":
        return RawFrontEnd(3), np.random.default_rng(0).normal(size=(200, 3)), None
    return AudioFrontEnd.build(16_000, request.param), beep(), RATE


def test_frames_come_at_the_frame_rate_and_do_not_depend_on_the_chunks(case):
    frontend, whole, rate = case
    assert isinstance(frontend, StreamingFrontEnd)
    frames = streamed(frontend.stream(rate), whole)
    assert len(frames) == pytest.approx(2 * frontend.frame_rate, abs=2)
    for count in (3, 300):
        cuts = np.sort(np.random.default_rng(count).integers(len(whole), size=count))
        np.testing.assert_array_equal(streamed(frontend.stream(rate), whole, cuts), frames)


def test_a_stream_with_no_input_gives_no_frames(case):
    frontend, whole, rate = case
    assert not len(streamed(frontend.stream(rate), whole[:0]))


def test_ink_does_not_stream():
    assert not isinstance(InkFrontEnd(), StreamingFrontEnd)


@pytest.mark.parametrize("trim", [False, True])
def test_isolated_frames_are_those_of_the_same_sound_cut_out(trim):
    frontend, whole = AudioFrontEnd.build(RATE, mean_removal=0.4, trim=trim), beep()
    stream = frontend.stream(RATE)
    isolated = stream.isolate(streamed(stream, whole)[60:140], 60)
    cut = whole[60 * frontend.hop : 139 * frontend.hop + frontend.window]
    np.testing.assert_allclose(isolated, frontend.extract(Audio(cut, RATE)), atol=1e-3)


def test_levels_rise_where_the_sound_does():
    frontend = AudioFrontEnd.build(16_000)
    stream = frontend.stream(RATE)
    loud = np.flatnonzero(stream.levels(0, len(streamed(stream, beep()))) > 12)
    times = [frontend.boundary(loud[0]), frontend.boundary(loud[-1] + 1)]
    assert times == pytest.approx([0.8, 1.2], abs=0.02)


def test_a_stream_forgets_old_sound():
    stream, second = AudioFrontEnd.build(8000).stream(RATE), beep(1.0)
    for _ in range(MEMORY_SECONDS + 5):
        stream.push(second)
    assert len(stream._powers) < 100 * (MEMORY_SECONDS + 2)
