import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.hangul.descriptions import forms_of
from recognizer.hangul.syllables import FINALS, INITIALS, SYLLABLES, VOWELS, jamo_of
from recognizer.hangul.synthesis import draw, synthetic_syllables
from recognizer_features.ink.hangul import HangulFrontEnd
from recognizer_features.ink.trace import COS, LIFTED, SIN, Trace
from recognizer_features.samples import Ink

JAMO = sorted({*INITIALS, *VOWELS, *FINALS[1:]})
GA = [[[0, 2], [4, 2], [1, 8]], [[7, 0], [7, 10]], [[7, 5], [10, 5]]]


def test_syllables_come_apart_as_unicode_says():
    def names(letters):
        return [unicodedata.name(letter).split()[-1] for letter in letters]

    assert len(SYLLABLES) == 11172
    for syllable in SYLLABLES:
        assert names(jamo_of(syllable)) == names(unicodedata.normalize("NFD", syllable))


def test_the_school_forms_have_the_stroke_counts_that_schools_teach():
    taught = dict(zip("ㄱㄴㄷㄹㅁㅂㅅㅇㅋㅌㅍㅎㅃㅀㅏㅐㅖㅛㅞ", "1123342123438623435", strict=True))
    for jamo, strokes in taught.items():
        (form,) = forms_of(jamo, all_ways=False)
        lifts = sum(move.lifted for _, (way,) in form for move in way)
        assert len(form) + lifts == int(strokes), jamo


def test_no_two_jamo_are_written_alike():
    spelled = [form for jamo in JAMO for form in forms_of(jamo)]
    ways = [way for form in spelled if len(form) == 1 for way in form[0].ways]
    assert len(set(spelled)) == len(spelled)
    assert len(set(ways)) == len(ways)


def test_the_parts_of_a_jamo_have_different_boxes():
    # The network tells the parts' densities apart by their boxes.
    for jamo in JAMO:
        boxes = [part.box for form in forms_of(jamo) for part in form]
        assert len(set(boxes)) == len(boxes), jamo


def test_a_seed_gives_the_same_syllables_and_all_jamo_turn_up():
    corpus, again, other = (synthetic_syllables(400, seed) for seed in (1, 1, 2))
    assert corpus.labels == again.labels != other.labels
    np.testing.assert_array_equal(corpus.samples[-1].strokes[0], again.samples[-1].strokes[0])
    assert {jamo for label in corpus.labels for jamo in jamo_of(label)} == set(JAMO)


@given(st.sampled_from(SYLLABLES), st.integers(0, 2**32 - 1))
def test_frames_follow_the_gestures_and_only_lifts_leave_the_paper(syllable, seed):
    drawing = draw(syllable, np.random.default_rng(seed))
    numbers = drawing.gesture_of_frames(0.08)
    lifted = Trace.of(drawing.ink).path(0.08)[:, LIFTED] == 1
    assert numbers[0] >= 0
    assert all(a <= b for a, b in pairwise(numbers))
    moves = [drawing.gestures[number].move for number in numbers[lifted]]
    assert all(move is None or move.lifted for move in moves)


def test_frames_head_the_way_that_their_move_is_described():
    rng, agreement = np.random.default_rng(0), []
    for _ in range(30):
        drawing = draw("람", rng)
        path = Trace.of(drawing.ink).path(0.08)
        for row, number in zip(path, drawing.gesture_of_frames(0.08), strict=True):
            move = drawing.gestures[number].move
            if move and not move.lifted:
                agreement.append(
                    np.cos(np.angle(complex(row[COS], row[SIN]) / (move.end - move.start)))
                )
    assert np.mean(agreement) > 0.9


def test_frames_depend_on_neither_the_tablet_nor_a_stray_dot():
    frontend = HangulFrontEnd(0.08)
    frames = frontend.extract(Ink(GA))
    assert frames.shape[1] == sum(frontend.streams)
    moved = Ink([np.multiply(stroke, 64) - 512 for stroke in GA])
    np.testing.assert_allclose(frontend.extract(moved), frames, atol=1e-5)
    dotted = Ink([[[15, 9]], *GA])
    np.testing.assert_array_equal(frontend.extract(dotted), frames)
    np.testing.assert_array_equal(frontend.locate(dotted), frontend.locate(Ink(GA)))


@pytest.mark.parametrize("strokes", [[[[3, 3]]], [[[0, 0]], [[5, 5]]], [[[0, 0], [1e300, 0]]]])
def test_dots_and_lines_give_finite_frames(strokes):
    frames = HangulFrontEnd(0.08).extract(Ink(strokes))
    assert len(frames) and np.isfinite(frames).all()
