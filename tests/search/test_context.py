from types import SimpleNamespace

import numpy as np
import pytest

from recognizer.search.beam import Segment
from recognizer.search.context import StringVerifier
from recognizer_features.pretrained.frontend import SILENCE

# Log odds alone, amid talk and at most: sure, good, weak, poor, and like a thing to reject.
WORDS = {
    "S": (9, 3, np.inf),
    "g": (2, -3, np.inf),
    "w": (-1, -6, np.inf),
    "p": (-9, -9, np.inf),
    "r": (-5, 3, -5),
}
FRAMES = 20  # of each word, each pause (".") and each piece of other talk ("~")


class Given(StringVerifier):
    def _log_odds(self, evidence):
        return WORDS[evidence.word]


def decisions(scene, every=FRAMES):
    """Each word's confidence, and the frame at which it was given."""
    frames = np.zeros((len(scene) * FRAMES, SILENCE + 1))
    frames[:, SILENCE] = np.repeat([part == "." for part in scene], FRAMES)
    verifier, found = Given(None, lambda start, stop: frames[start:stop]), []
    for start in range(0, len(frames), FRAMES):
        stop, part = start + FRAMES, scene[start // FRAMES]
        if part in WORDS:
            evidence = SimpleNamespace(word=part, posteriors=np.ones((1, 1)))
            found += [(each, stop) for each in verifier.add(Segment(0, start, stop), evidence)]
        for now in range(start + every, stop + 1, every):
            found += [(each, now) for each in verifier.advance(now, last=now == len(frames))]
    return [each.confidences[0] for each, _ in found], [now for _, now in found]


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
        (".gggpggg.", "gggggg"),
        (".SrS.", "SS"),
        (".g.w.g.", "gg"),
    ],
)
def test_a_word_needs_less_among_taught_words_and_more_amid_other_talk(scene, kept):
    confidences, _ = decisions(scene)
    said = [part for part in scene if part in WORDS]
    assert "".join(w for w, each in zip(said, confidences, strict=True) if each >= 0.5) == kept
    assert decisions(scene, every=1)[0] == confidences


def test_a_word_between_pauses_has_the_confidence_of_a_lone_one():
    assert decisions(".g.")[0] == pytest.approx([1 / (1 + np.exp(-2))])


def test_speech_that_never_pauses_is_given_out_as_it_goes():
    confidences, times = decisions("g" * 30)
    assert len(confidences) == 30
    assert (np.array(times) / FRAMES - np.arange(1, 31)).max() <= 5
