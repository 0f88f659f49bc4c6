import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer_features.base.errors import InputError, UsageError
from recognizer_features.ink import InkFrontEnd
from recognizer_features.ink.maps import DIMS, direction_maps
from recognizer_features.ink.trace import MAX_STEPS, MAX_STROKES, Trace
from recognizer_features.ink.variation import reordered
from recognizer_features.samples import Ink

FOUR = [[[53, 0], [0, 61], [87, 64]], [[59, 11], [62, 100]]]
FRONT_ENDS = [InkFrontEnd(), InkFrontEnd("chain"), InkFrontEnd("chain", squaring=0.5)]

coordinates = st.one_of(st.integers(-3, 3), st.floats(allow_nan=False, allow_infinity=False))
strokes = st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=6)
drawings = st.lists(strokes, min_size=1, max_size=4).map(Ink)


def codes(drawing, step=0.25):
    return InkFrontEnd("chain", step).extract(Ink(drawing)).ravel().tolist()


def denser(stroke, times):
    stroke = np.asarray(stroke, float)
    stops = np.linspace(0, len(stroke) - 1, times * (len(stroke) - 1) + 1)
    return np.column_stack([np.interp(stops, range(len(stroke)), axis) for axis in stroke.T])


@pytest.mark.parametrize("code", range(8))
@pytest.mark.parametrize("off", [-20, 0, 20])
def test_codes_run_anticlockwise_from_the_right(code, off):
    angle = np.radians(45 * code + off)
    assert set(codes([[[0, 0], [np.cos(angle), -np.sin(angle)]]])) == {code}


def test_a_lifted_pen_adds_eight():
    assert codes([[[0, 0], [0, 8]], [[8, 8], [8, 0]]], 0.5) == [6, 6, 8, 8, 2, 2]


def test_trajectory_of_a_circle():
    angles = np.linspace(0, 2 * np.pi, 721)
    circle = Ink([np.column_stack([np.cos(angles), np.sin(angles)])])
    frames = InkFrontEnd(step=np.pi / 36).extract(circle)
    middles, turn = np.radians(np.arange(5, 360, 10)), np.radians(20)
    places = 0.5 * np.cos(np.radians(5)) * np.column_stack([np.cos(middles), np.sin(middles)])
    tangents = np.column_stack([-np.sin(middles), np.cos(middles)])
    np.testing.assert_allclose(frames[:, :4], np.hstack([places, tangents]), atol=1e-4)
    np.testing.assert_allclose(frames[1:-1, 4:], [[np.cos(turn), np.sin(turn), 0]] * 34, atol=1e-4)


@pytest.mark.parametrize("frontend", FRONT_ENDS)
@pytest.mark.parametrize(
    "change",
    [
        lambda stroke: np.array(stroke) * 1.8 + [400, -70],
        lambda stroke: np.array(stroke) * 1e-200,
        lambda stroke: denser(stroke, 3),
        lambda stroke: np.repeat(stroke, 4, axis=0),
    ],
    ids=["scaled", "tiny", "denser", "repeated"],
)
def test_the_tablet_leaves_no_mark(frontend, change):
    changed = frontend.extract(Ink([change(stroke) for stroke in FOUR]))
    np.testing.assert_allclose(changed, frontend.extract(Ink(FOUR)), atol=1e-5)


def test_slips_are_dropped_and_real_hooks_kept():
    assert set(codes([[[1, 3], [0, 0], [0, 100], [-1, 97]]], 0.02)) == {6}
    assert codes([[[0, 0], [0, 100], [-8, 92]]], 0.05)[-2:] == [3, 3]


def test_a_dot_keeps_a_frame_of_its_own():
    frames = InkFrontEnd(step=0.5).extract(Ink([[[0, 5], [0, 10]], [[0, 0]]]))
    assert frames[:, 6].tolist() == [0, 1, 1, 0]
    assert frames[-1, :4].tolist() == [0, -0.5, 0, 0]


@given(drawings, st.sampled_from(FRONT_ENDS))
def test_any_ink_gives_finite_frames(ink, frontend):
    frames = frontend.extract(ink)
    for each in (frames, frontend.variant(ink, np.random.default_rng(0))):
        assert len(each) and each.shape[1:] == frontend.streams and np.isfinite(each).all()
        assert not frontend.alphabet or 0 <= each.min() <= each.max() < frontend.alphabet
    assert frontend.locate(ink).shape == (len(frames), 2)
    (maps,) = direction_maps([Trace.of(ink)])
    assert maps.shape == (DIMS,) and np.linalg.norm(maps) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("frontend", FRONT_ENDS)
def test_frames_are_located_on_the_ink(frontend):
    x, y = frontend.locate(Ink([[[100, 50], [120, 150]]])).T
    np.testing.assert_allclose(y - 50, 5 * (x - 100))
    assert 50 < y[0] < 56 and 144 < y[-1] < 150


def test_a_long_scribble_has_a_bounded_number_of_frames():
    scribble = Ink([np.random.default_rng(0).random((20_000, 2))])
    assert len(InkFrontEnd().extract(scribble)) == MAX_STEPS


def test_refusals_name_the_cause():
    with pytest.raises(InputError, match="no points"):
        Ink([[]])
    with pytest.raises(InputError, match=f"limit for a sample is {MAX_STROKES}"):
        InkFrontEnd().extract(Ink([[[0, 0]]] * (MAX_STROKES + 1)))
    with pytest.raises(UsageError, match="mfcc"):
        InkFrontEnd("mfcc")
    with pytest.raises(UsageError, match="step"):
        InkFrontEnd(step=0)


def test_variants_follow_the_seed_and_leave_the_sample_alone():
    ink = Ink(FOUR)
    first, again, other = (InkFrontEnd().variant(ink, np.random.default_rng(s)) for s in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert [stroke.tolist() for stroke in ink.strokes] == FOUR


def test_reordering_reaches_every_single_change():
    rng, trace = np.random.default_rng(0), Trace.of(Ink([[[0, 0], [1, 0]], [[2, 0], [3, 0]]]))
    seen = {tuple(reordered(trace, rng).points[:, 0]) for _ in range(50)}
    assert seen == {(2, 3, 0, 1), (1, 0, 2, 3), (0, 1, 3, 2)}


def test_maps_ignore_stroke_order_and_notice_direction_less_than_shape():
    def maps(drawing):
        return direction_maps([Trace.of(Ink(drawing))])[0]

    np.testing.assert_allclose(maps(FOUR[::-1]), maps(FOUR), atol=1e-5)
    backwards = maps([stroke[::-1] for stroke in FOUR]) @ maps(FOUR)
    assert maps([[[0, 0], [9, 9]], [[9, 0], [0, 9]]]) @ maps(FOUR) < backwards < 0.9


@given(st.lists(drawings, min_size=2, max_size=5))
def test_a_drawing_has_the_same_maps_in_any_company(inks):
    traces = [Trace.of(ink) for ink in inks]
    alone = [direction_maps([trace])[0] for trace in traces]
    np.testing.assert_allclose(direction_maps(traces * 40), alone * 40, atol=1e-6)
