import numpy as np
import pytest

from recognizer.search.grammar import Grammar
from recognizer.search.sentences import SentenceFinder

LABELS = ("go", "left", "up", "stop")


def found(rule, script):
    """`script` has words of a tenth of a second each, and numbers: pauses in tenths."""
    finder = SentenceFinder(Grammar.parse(f"public <s> = {rule};", LABELS), frame_rate=10)
    groups, now = [], 0
    for item in script.split():
        if item.isdigit():
            now += int(item)
            continue
        groups.append(finder.release(now))
        finder.add(item, LABELS.index(item), now, now + 1)
        now += 1
    return [" ".join(group) for group in [*groups, finder.release(now + 99)] if group]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("go left", ["go left"]),
        ("go 90 left", ["go left"]),
        ("go 110 left", []),
        ("up 110 up stop", ["up stop"]),
        ("up go left", []),
        ("up 10 go left", []),
        ("up 20 go left", ["go left"]),
        ("go left up", []),
        ("go left 5 up", ["go left"]),
        ("go left 5 up up stop", ["go left", "up up stop"]),
        ("left 10 left 10 go left", []),
    ],
)
def test_sentences_are_given_out_whole_and_only_apart_from_stray_words(script, expected):
    assert found("go left | up+ stop", script) == expected


def test_a_sentence_may_go_on_after_it_was_given_out():
    assert found("go left [up stop]", "go left 8 up 8 stop") == ["go left", "up stop"]


def test_a_long_past_does_not_make_going_on_less_likely_than_starting_anew():
    grammar = Grammar.parse("public <s> = (go (/3/ left | /1/ up))+;", LABELS)
    finder = SentenceFinder(grammar, frame_rate=10)
    for frame, label in enumerate([0, 2] * 50 + [0]):
        finder.add(label, label, frame, frame + 1)
    assert np.exp(finder.expected(102)) == pytest.approx([0, 1, 1 / 3, 0])
    assert np.exp(finder.expected(130)) == pytest.approx([1, 1, 1 / 3, 0])
