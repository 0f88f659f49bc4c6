"""The keyword search against enumeration, and the spotter on made-up frames."""

from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.search import keywords
from recognizer.search.keywords import Keywords, KeywordSearch
from recognizer.search.spotting import Spotter
from recognizer.search.verification import Verification, content

DIMS = 160


def directions(rng, count, dims=DIMS):
    vectors = content(rng.normal(size=(count, dims)).astype(np.float32))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def path_score(word, steps, entries):
    """Each state's gain where it is entered, less the cost of every other step that it holds."""
    gains = keywords._gains(steps @ word.T)
    total = gains[entries, np.arange(len(word))].sum()
    for state, (here, then) in enumerate(pairwise(entries)):
        total -= keywords._stay_costs(gains[here + 1 : then, state]).sum()
        total -= keywords._SKIP_COST * (here == then)
    # No step here is silent, so all that is left of a pause is the one before the input.
    return total / len(word) + keywords._PAUSE_BONUS * max(
        1 - entries[0] / keywords._PAUSE_MEMORY, 0
    )


@given(st.integers(0, 1000), st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(3, 7))
def test_scores_and_paths_are_the_best_of_all_paths(seed, lengths, count):
    rng = np.random.default_rng(seed)
    words, steps = Keywords.of([directions(rng, n, 4) for n in lengths]), directions(rng, count, 4)
    scores = KeywordSearch(words).advance(steps)
    for word, length in enumerate(lengths):
        best = np.full(count, -np.inf)
        for entries in combinations_with_replacement(range(count), length):
            if max(Counter(entries).values()) <= 2:
                score = path_score(words[word], steps, list(entries))
                best[entries[-1]] = max(best[entries[-1]], score)
        possible = np.isfinite(best)
        np.testing.assert_allclose(scores[possible, word], best[possible], atol=1e-5)
        assert (scores[~possible, word] < -1e6).all()
        match = words.match(word, steps)
        assert match.score == pytest.approx(best.max(), abs=1e-5)
        assert path_score(words[word], steps, match.steps) == pytest.approx(best.max(), abs=1e-5)


def test_lanes_are_searched_as_if_each_were_alone():
    rng = np.random.default_rng(0)
    words, lanes = Keywords.of([directions(rng, 5), directions(rng, 3)]), directions(rng, 60)
    lanes = lanes.reshape(20, 3, DIMS)
    alone = [KeywordSearch(words).advance(lanes[:, lane]) for lane in range(3)]
    together = KeywordSearch(words, (3,)).advance(lanes)
    np.testing.assert_allclose(together, np.stack(alone, axis=1), rtol=1e-5, atol=1e-6)


RNG = np.random.default_rng(1)
TURN, ON, OFF, LONG = (directions(RNG, count) for count in (8, 6, 6, 18))
WORDS = [np.vstack([TURN, ON]), np.vstack([TURN, OFF]), OFF, LONG]
ONES = np.ones(len(WORDS))
KNOWN = Verification(Keywords.of(WORDS), np.arange(4), 0.3 * ONES, 0.02 * ONES, ONES, 0.0, 0.5)


def spotted(*parts, cuts=(), verification=KNOWN):
    talk = directions(np.random.default_rng(2), 30)
    frames = np.vstack([talk, *parts, talk]).repeat(2, axis=0)
    spotter = Spotter(verification, verification.thresholds(1.0))
    found = [each for chunk in np.split(frames, sorted(cuts)) for each in spotter.push(chunk)]
    return [(each.word, each.start // 2 - 30, each.stop // 2 - 30) for each in found]


@given(st.lists(st.integers(0, 300), max_size=40))
def test_each_word_fires_once_where_it_is_said_whatever_the_chunks(cuts):
    found = spotted(LONG, LONG, WORDS[0].repeat(2, axis=0), cuts=cuts)
    assert [word for word, _, _ in found] == [3, 3, 0]
    np.testing.assert_allclose([each[1:] for each in found], [(0, 18), (18, 36), (36, 64)], atol=1)


def test_a_phrase_beats_the_word_that_it_ends_in_and_the_phrase_that_begins_alike():
    assert spotted(TURN, OFF) == [(1, 0, 14)]
    assert spotted(OFF) == [(2, 0, 6)]


@pytest.mark.parametrize("parts", [[LONG[:9]], [LONG[9:]], [LONG[:9], LONG[:9]]])
def test_half_a_phrase_is_not_the_phrase(parts):
    assert spotted(*parts) == []


def test_a_counterexample_silences_what_is_nearer_to_it_than_to_the_word():
    alike = LONG + 0.8 * directions(np.random.default_rng(3), 18)
    warned = replace(KNOWN, counterexamples=(alike,), resembled=(3,))
    assert spotted(alike) == spotted(LONG, verification=warned) == [(3, 0, 18)]
    assert spotted(alike, verification=warned) == []


def test_thresholds_and_false_alarms_are_inverses():
    assert KNOWN.false_alarms(2, KNOWN.thresholds(0.5)[2]) == pytest.approx(0.5)
