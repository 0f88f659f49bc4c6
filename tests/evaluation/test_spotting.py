from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.corpus import Interval
from recognizer.evaluation.report.relative_paths import Places
from recognizer.evaluation.spotting import pair_by_time


@pytest.mark.parametrize(
    ("labelled", "found", "pairs"),
    [
        ([("a", 0, 1), ("a", 1, 2)], [("a", 1.1, 2.2), ("a", 0.2, 1.2)], {0: 1, 1: 0}),
        ([("a", 0, 1)], [("a", 0, 0.2), ("a", 0.3, 1)], {0: 1}),
        ([("a", 0, 1), ("a", 1, 2)], [("a", 0.2, 2)], {1: 0}),
        ([("a", 0, 1)], [("b", 0, 1), ("a", 0.9, 2)], {}),
        ([("a", 0, 0.2)], [("a", 0, 1)], {0: 0}),
        ([], [("a", 0, 1)], {}),
    ],
)
def test_a_label_is_paired_with_the_one_detection_that_fits_it_best(labelled, found, pairs):
    assert (
        pair_by_time(*([Interval(*each) for each in side] for side in (labelled, found))) == pairs
    )


WORDS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 12), st.integers(1, 4))).map(
    lambda rows: [Interval(label, start, start + length) for label, start, length in rows]
)


@given(WORDS, WORDS)
def test_pairs_fit_and_leave_none_that_would(labelled, found):
    def fit(a, b):
        within = any(x.start <= (y.start + y.end) / 2 <= x.end for x, y in ((a, b), (b, a)))
        return within and a.label == b.label

    pairs = pair_by_time(labelled, found)
    assert len(set(pairs.values())) == len(pairs)
    assert all(fit(labelled[a], found[b]) for a, b in pairs.items())
    spare = [word for place, word in enumerate(found) if place not in pairs.values()]
    assert not any(fit(a, b) for i, a in enumerate(labelled) if i not in pairs for b in spare)


@pytest.mark.parametrize(
    ("searched", "roots", "names"),
    [
        (["ann/field"], ["field"], ["x/a.wav"]),
        (["ann/trip/one", "ann/trip/two"], ["trip"], ["one/x/a.wav", "two/x/a.wav"]),
        (
            ["ann/field", "disk/field"],
            ["field", "field (2)"],
            ["field/x/a.wav", "field (2)/x/a.wav"],
        ),
        (["ann"], ["~"], ["x/a.wav"]),
    ],
)
def test_names_never_hold_the_users(tmp_path, monkeypatch, searched, roots, names):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "ann"))
    folders = [tmp_path / each for each in searched]
    for folder in folders:
        folder.mkdir(parents=True)
    files = [Path(folder, "x/a.wav") for folder in folders]
    places = Places(files, folders)
    assert (places.roots, [*map(places.name, files)]) == (roots, names)
