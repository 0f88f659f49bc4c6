from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.evaluation.word_errors import holds_strings, word_errors
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.raw import RawFrontEnd


@pytest.mark.parametrize(
    ("truth", "heard", "expected"),
    [
        ("a b c", "a b c", (3, 0, 0, 0)),
        ("a b c", "", (3, 0, 3, 0)),
        ("", "a b", (0, 0, 0, 2)),
        ("a b c d", "a x c d e", (4, 1, 0, 1)),
        ("a b", "b c", (2, 0, 1, 1)),
    ],
)
def test_counts(truth, heard, expected):
    assert word_errors(truth.split(), heard.split()) == expected


@cache
def _tallies(truth, heard):
    """(substitutions, deletions, insertions) of every alignment."""
    if not truth or not heard:
        return {(0, len(truth), len(heard))}
    return (
        {(s + (truth[0] != heard[0]), d, i) for s, d, i in _tallies(truth[1:], heard[1:])}
        | {(s, d + 1, i) for s, d, i in _tallies(truth[1:], heard)}
        | {(s, d, i + 1) for s, d, i in _tallies(truth, heard[1:])}
    )


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_the_counts_are_the_least_of_all_alignments(truth, heard):
    best = min(_tallies(truth, heard), key=lambda counts: (sum(counts), counts[0]))
    assert word_errors(list(truth), list(heard))[1:] == best


@pytest.mark.parametrize(
    ("label", "expected"),
    [("zoom in", False), ("zoom out", False), ("maybe", False), ("yes zoom in", True)],
)
def test_a_label_with_a_space_need_not_be_a_string(label, expected):
    model = SimpleNamespace(
        pipeline=FeaturePipeline(RawFrontEnd(1)), labels=("yes", "no", "zoom in")
    )
    assert holds_strings(model, ["yes", label]) == expected


def test_a_missing_class_made_of_parts_of_others_is_no_string():
    model = SimpleNamespace(
        pipeline=FeaturePipeline(RawFrontEnd(1)), labels=("turn on", "switch off")
    )
    assert not holds_strings(model, ["turn on", "turn off"])
