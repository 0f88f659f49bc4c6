"""The keyword search against enumeration, and the spotter on made-up frames."""

from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.search.keywords import Costs, Keywords, KeywordSearch
from recognizer.search.spotting import Spotter
from recognizer.search.verification import Verification, content
from tests.search.made_up import calibrator

DIMS = 160


def directions(rng, count, dims=DIMS):
    vectors = content(rng.normal(size=(count, dims)).astype(np.float32))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def path_score(word, steps, entries, costs):
    """Each state's gain where it is entered, less the cost of every other step that it holds."""
    cosines = steps @ word.T
    gains = cosines - costs.flattening * np.sign(cosines) * cosines**2
    total = gains[entries, np.arange(len(word))].sum()
    for state, (here, then) in enumerate(pairwise(entries)):
        for gain in gains[here + 1 : then, state]:
            total -= max(costs.stay_share * (costs.fit_to_stay - gain), costs.least_stay)
        total -= costs.skip * (here == then)
    return total / len(word)


@given(st.integers(0, 1000), st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(3, 7))
def test_scores_and_paths_are_the_best_of_all_paths(seed, lengths, count):
    rng = np.random.default_rng(seed)
    costs, steps = Costs(*rng.uniform(0, 0.5, 5).tolist()), directions(rng, count, 4)
    words = Keywords.of([directions(rng, n, 4) for n in lengths], costs)
    scores = KeywordSearch(words).advance(steps)
    for word, length in enumerate(lengths):
        best = np.full(count, -np.inf)
        for entries in combinations_with_replacement(range(count), length):
            if max(Counter(entries).values()) <= 2:
                score = path_score(words[word], steps, list(entries), costs)
                best[entries[-1]] = max(best[entries[-1]], score)
        possible = np.isfinite(best)
        np.testing.assert_allclose(scores[possible, word], best[possible], atol=1e-5)
        assert (scores[~possible, word] < -1e6).all()
        match = words.only([word]).match(steps)
        assert match.score == pytest.approx(best.max(), abs=1e-5)
        traced = path_score(words[word], steps, match.steps, costs)
        assert traced == pytest.approx(best.max(), abs=1e-5)


def test_lanes_are_searched_and_traced_as_if_each_were_alone():
    rng = np.random.default_rng(0)
    words, lanes = Keywords.of([directions(rng, 5), directions(rng, 3)]), directions(rng, 60)
    lanes, together = lanes.reshape(20, 3, DIMS), KeywordSearch(words, (3,), memory=20)
    scores = together.advance(lanes)
    for lane in range(3):
        alone = KeywordSearch(words, memory=20)
        np.testing.assert_allclose(scores[:, lane], alone.advance(lanes[:, lane]), 1e-5, 1e-6)
        np.testing.assert_array_equal(together.path(1, 17, lane), alone.path(1, 17))


RNG = np.random.default_rng(1)
TURN, ON, OFF, LONG, LOUDER = (directions(RNG, count) for count in (8, 6, 6, 18, 10))
WORDS = [np.vstack([TURN, ON]), np.vstack([TURN, OFF]), OFF, LONG, np.vstack([TURN, ON, LOUDER])]
ONES = np.ones(len(WORDS))
KNOWN = Verification(Keywords.of(WORDS), np.arange(5), 0.3 * ONES, 0.02 * ONES, 0.5, calibrator())
TALK = directions(np.random.default_rng(2), 60)


def pause(steps):
    return np.eye(DIMS, dtype=np.float32)[[0] * steps]


def spotted(*parts, cuts=(), verification=KNOWN, around=TALK, setting=0.5):
    frames = np.vstack([around[:30], *parts, around[30:]]).repeat(2, axis=0)
    spotter = Spotter(verification, None, setting)
    found = [each for chunk in np.split(frames, sorted(cuts)) for each in spotter.push(chunk)]
    return [(each.word, each.start // 2 - 30, each.stop // 2 - 30) for each, *_ in found]


@given(st.lists(st.integers(0, 300), max_size=40))
def test_each_word_fires_once_where_it_is_said_whatever_the_chunks(cuts):
    found = spotted(LONG, LONG, WORDS[1].repeat(2, axis=0), OFF, cuts=cuts)
    assert [word for word, _, _ in found] == [3, 3, 1, 2]
    times = [(0, 18), (18, 36), (36, 64), (64, 70)]
    np.testing.assert_allclose([each[1:] for each in found], times, atol=1)


def test_a_phrase_beats_the_word_that_it_ends_in_and_the_phrase_that_begins_alike():
    assert spotted(TURN, OFF) == [(1, 0, 14)]
    assert spotted(OFF) == [(2, 0, 6)]


@pytest.mark.parametrize("around", [TALK, pause(60)], ids=["talk", "silence"])
def test_a_phrase_that_begins_another_waits_for_it(around):
    assert spotted(TURN, ON, around=around) == [(0, 0, 14)]
    for gap in range(6):
        assert spotted(TURN, ON, pause(gap), LOUDER, around=around) == [(4, 0, 24 + gap)]


def test_a_word_is_not_ended_again_by_its_last_sounds_long_after():
    idle = replace(KNOWN, keywords=Keywords.of(WORDS, Costs(stay_share=0.05)))
    assert spotted(LONG, pause(60), LONG[-2:], verification=idle) == [(3, 0, 18)]


def test_a_slow_word_is_heard_to_its_end_and_once():
    ((word, _, stop),) = spotted(LONG[:14].repeat(2, axis=0), LONG[14:].repeat(5, axis=0))
    assert word == 3 and stop > 40


def test_a_clear_word_is_given_at_the_step_that_ends_it():
    spotter = Spotter(KNOWN, None, 0.5)
    assert not spotter.push(np.vstack([TALK, LONG[:-1]]).repeat(2, axis=0))
    assert len(spotter.push(LONG[-1:].repeat(2, axis=0))) == 1


@pytest.mark.parametrize(
    "parts", [[LONG[:9]], [LONG[9:]], [LONG[:9], LONG[:9]], [LONG[:6], LOUDER[:6], LONG[12:]]]
)
def test_every_part_of_a_phrase_must_be_there(parts):
    assert spotted(*parts) == spotted(*parts, around=pause(60)) == []


def test_a_word_that_talk_often_comes_near_counts_only_between_pauses():
    common = replace(KNOWN, levels=0.7 * ONES)  # and a perfect match scores 0.65
    assert spotted(OFF, verification=common, around=pause(60)) == [(2, 0, 6)]
    assert spotted(OFF, verification=common) == spotted(pause(20), OFF, verification=common) == []


def test_a_counterexample_silences_what_is_nearer_to_it_than_to_the_word():
    alike = LONG + 0.8 * directions(np.random.default_rng(3), 18)
    warned = replace(KNOWN, counterexamples=(alike,), resembled=(3,))
    assert spotted(alike) == spotted(LONG, verification=warned) == [(3, 0, 18)]
    assert spotted(alike, verification=warned) == []
    between = LONG + 0.43 * directions(np.random.default_rng(3), 18)
    assert spotted(between, setting=1000) == [(3, 0, 18)]
    assert spotted(between, verification=warned, setting=1000) == []
