"""What lies around a hypothesis, with a calibrator that is worked out by hand."""

import numpy as np
import pytest
from scipy.special import logsumexp

from recognizer.search.context import Decider
from recognizer.search.verification import Hypothesis, Verification
from recognizer_features.pretrained.frontend import SILENCE
from tests.search.made_up import calibrator

# Log odds against talk and against another word, and the most: sure, good, weak, poor, and like a
# thing to reject.
WORDS = {
    "S": (6, 9, np.inf),
    "g": (-3, 3, np.inf),
    "w": (-5.5, -0.5, np.inf),
    "p": (-15, -9, np.inf),
    "r": (6, 9, -5),
}
FRAMES = 24  # of each word, each pause (".") and each piece of other talk ("~")
KNOWN = Verification(None, None, dict.fromkeys(WORDS, 5 / 8), None, 0.5, calibrator(fluency=3.0))


def decisions(scene, every=FRAMES, **options):
    """Each word with its log odds, and the frame at which it was given."""
    frames = np.zeros((len(scene) * FRAMES, SILENCE + 1))
    frames[:, SILENCE] = np.repeat([part == "." for part in scene], FRAMES)
    decider = Decider(KNOWN, lambda start, stop: frames[start:stop], lambda *_: 0.0, **options)
    found = []
    for now in range(every, len(frames) + 1, every):
        start = (now - 1) // FRAMES * FRAMES
        next_start = start if (part := scene[start // FRAMES]) in WORDS else now
        if part in WORDS and now == start + FRAMES:
            *odds, limit = WORDS[part]
            detected, next_start = np.array([*odds, 40, 40]), now
            decider.add(Hypothesis(part, start, now, 0, None, None, detected, limit, None))
        decided = decider.advance(now, next_start, ended=now == len(frames))
        found += [(each.word, log_odds, frame) for each, log_odds, _, frame in decided]
    return found


@pytest.mark.parametrize(
    ("scene", "kept"),
    [
        (".g.w.", "g"),
        (".www.", "www"),
        ("www", "www"),
        ("~~~.www.~~~", "www"),
        (".~www~.", ""),
        (".~g~.", ""),
        (".g~~~~", ""),
        ("~~~S~~~g~~~S~", "SS"),
        (".SgS.", "SgS"),
        (".SSpSS.", "SSSS"),
        (".SrS.", "SS"),
        (".g.w.g.", "gg"),
    ],
)
def test_a_word_needs_less_among_taught_words_and_more_amid_other_talk(scene, kept):
    for options in {}, {"every": 1}, {"every": 1, "eager": True}:
        assert "".join(word for word, _, _ in decisions(scene, least=0, **options)) == kept


def test_the_odds_against_a_word_are_the_sum_of_its_detectors():
    ((_, log_odds, _),) = decisions(".g.")
    assert log_odds == pytest.approx(-logsumexp([-(-3 + 5), -3]))


def test_eagerness_gives_a_sure_word_at_once_and_a_doubtful_one_after_its_pause():
    (_, _, sure), (_, _, good) = decisions(".S.g.", every=1, least=0, eager=True)
    assert sure == 2 * FRAMES
    assert 4 * FRAMES < good <= 4 * FRAMES + 14


def test_speech_that_never_pauses_is_given_out_as_it_goes():
    times = np.array([now for _, _, now in decisions("g" * 30)])
    assert len(times) == 30
    assert (times / FRAMES - np.arange(1, 31)).max() <= 5
