import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.hmm.graph import GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.topology import ergodic, left_right
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.search.beam import BeamSearch, build_network
from recognizer.search.grammar import Grammar
from tests.search.sentences import language

LABELS = ("a", "b", "c")
DENSITIES = 7
GRAMMARS = [
    "public <s> = (/3/ a | /1/ b) [c] (a | b | c);",
    "public <s> = a* (b | a c)+;",
    "public <s> = a [b] | (/1/ a | /9/ c) b | c <s>;",  # "a b" has two parses
]


def _models():
    table = TransitionBuilder()
    graphs = [
        left_right(np.array([0, 1]), table),
        left_right(np.array([2, 3, 4]), table, jump=2),
        ergodic(np.array([5, 6]), table),
    ]
    return HmmSet(ClassGraphs(GraphPack.of(graphs)), table.build(), range(DENSITIES))


HMMS = _models()


def span_scores(scores):
    """{(label, start, stop): best score}, by plain Viterbi on dense matrices."""
    spans = {}
    for index, label in enumerate(LABELS):
        graph = HMMS.graphs.words[index]
        moves = np.full((len(graph) + 1,) * 2, -np.inf)
        moves[graph.sources, graph.targets] = graph.weights(HMMS.transitions)
        for start in range(len(scores)):
            arriving = moves[-1]
            for frame in range(start, len(scores)):
                here = arriving[:-1] + scores[frame, graph.densities]
                arriving = (here[:, None] + moves[:-1]).max(axis=0)
                spans[label, start, frame + 1] = arriving[-1]
    return spans


def exhaustive(grammar, scores, word_cost):
    """The score of every sentence, each worked out by itself, best first."""
    spans, frames = span_scores(scores), range(len(scores) + 1)
    paused = np.concatenate([[0], scores[:, -1].cumsum()])
    totals = {}
    for said, weight in {(): 0.0, **language(grammar, len(scores))}.items():
        best = paused
        for label in said:
            ends = [
                max([-np.inf, *(best[a] + spans[label, a, b] for a in range(b))]) for b in frames
            ]
            best = np.maximum.accumulate(ends - paused) + paused
        totals[said] = best[-1] + weight - word_cost * len(said)
    return sorted(((t, said) for said, t in totals.items() if t > -np.inf), reverse=True)


def run(grammar, scores, block=3, word_cost=0.0, **options):
    """The last column of `scores` is the filler's."""
    graphs = [HMMS.graphs.words[label] for label in range(len(LABELS))]
    network = build_network(grammar, graphs, HMMS.transitions, word_cost=word_cost)
    search = BeamSearch(network, **options)
    blocks = (scores[at : at + block] for at in range(0, len(scores), block))
    return search, [word for each in blocks for word in search.advance(each[:, :-1], each[:, -1])]


def best_path(search, settled):
    score, rest = search.sentences(unsettled=True)[0]
    return score, settled + rest


def noise(frames, seed):
    return np.random.default_rng(seed).normal(0, 3, (frames, DENSITIES + 1))


@given(
    st.sampled_from([None, *GRAMMARS]), st.integers(0, 999), st.integers(1, 6), st.integers(2, 9)
)
def test_the_n_best_are_those_of_scoring_every_sentence(text, seed, frames, top):
    grammar = Grammar.parse(text, LABELS) if text else Grammar.loop(LABELS)
    scores = noise(frames + bool(text), seed)
    expected = exhaustive(grammar, scores, word_cost=0.5)
    found = run(grammar, scores, top=top, word_cost=0.5)[0].sentences()[:top]
    assert [path.score for path in found] == pytest.approx([total for total, _ in expected[:top]])
    strings = [tuple(LABELS[segment.label] for segment in path.segments) for path in found]
    assert len(set(strings)) == len(strings)
    true_scores = {said: total for total, said in expected}
    assert [true_scores[said] for said in strings] == pytest.approx([path.score for path in found])


@given(st.sampled_from(GRAMMARS), st.integers(0, 999))
def test_the_times_of_a_path_account_for_its_score(text, seed):
    grammar, scores = Grammar.parse(text, LABELS), noise(7, seed)
    spans, weights = span_scores(scores), language(grammar, len(scores))
    for path in run(grammar, scores, top=3)[0].sentences()[:3]:
        total = scores[:, -1].sum()
        for label, start, stop in path.segments:
            total += spans[LABELS[label], start, stop] - scores[start:stop, -1].sum()
        said = tuple(LABELS[segment.label] for segment in path.segments)
        assert total + weights.get(said, 0.0) == pytest.approx(path.score)


@given(st.sampled_from(GRAMMARS), st.integers(0, 999), st.sampled_from([4.0, 15.0, np.inf]))
def test_settled_words_are_final_and_do_not_depend_on_top(text, seed, beam):
    grammar, scores = Grammar.parse(text, LABELS), noise(90, seed)
    one, settled = run(grammar, scores, beam=beam, patience=20)
    many, also_settled = run(grammar, scores, beam=beam, patience=20, top=4)
    assert settled == also_settled
    expected = [best_path(one, settled)] if one.sentences() else []
    assert many.sentences()[:1] == expected


@pytest.mark.parametrize("rule", ["a | a b | a b c", "a b c | a b | a", "[a] [a | b] [a | b | c]"])
def test_a_lull_does_not_choose_between_parses_of_the_same_words(rule):
    scores = np.full((90, DENSITIES + 1), -9.0)
    scores[:, -1] = -1.0
    scores[0:4, :2] = scores[30:34, 2:5] = scores[60:64, 5:7] = 3.0
    _, settled = run(Grammar.parse(f"public <s> = {rule};", LABELS), scores, lull=10)
    assert settled == [(0, 0, 4), (1, 30, 34), (2, 60, 64)]


def test_a_wide_beam_loses_nothing_and_a_narrow_one_prunes():
    grammar, scores = Grammar.loop(LABELS), noise(300, 0)
    exact, wide, narrow = (best_path(*run(grammar, scores, beam=b)) for b in (np.inf, 30, 1))
    assert wide == exact
    assert narrow[0] < exact[0]


def test_a_tie_that_never_resolves_is_settled_after_the_patience():
    grammar = Grammar.parse("public <s> = a b | c b;", LABELS)
    scores = np.full((100, DENSITIES + 1), -9.0)
    scores[:4, [0, 1, 5, 6]] = scores[4:, -1] = 0.0
    assert run(grammar, scores)[1] == []
    assert [segment.start for segment in run(grammar, scores, patience=50)[1]] == [0]


def test_history_stays_bounded_and_forgetting_it_changes_nothing():
    grammar, scores = Grammar.parse(GRAMMARS[1], LABELS), noise(30_000, 1)
    search, settled = run(grammar, scores, block=100, beam=20)
    assert len(search._records) < 5000 < len(settled)
    remembering, _ = run(grammar, scores, block=100, beam=20, top=2)
    assert remembering.sentences()[0] == best_path(search, settled)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=3), st.integers(0, 999))
def test_a_chain_forces_its_words_at_their_best_times(said, seed):
    scores = noise(9, seed)
    spans, gains = span_scores(scores), scores[:, -1]
    expected = max(
        gains.sum()
        + sum(
            spans.get((LABELS[label], a, b), -np.inf) - gains[a:b].sum()
            for label, a, b in zip(said, cuts[::2], cuts[1::2], strict=True)
        )
        for cuts in itertools.combinations_with_replacement(range(10), 2 * len(said))
    )
    score, segments = best_path(*run(Grammar.chain(LABELS, said), scores))
    assert score == pytest.approx(expected)
    assert [segment.label for segment in segments] == said


def spoken(said):
    """Scores in which the words `said` are plain, with a short pause after each."""
    scores = np.full((len(said), 8, DENSITIES + 1), -9.0)
    scores[:, 5:, -1] = 0.0
    for word, label in zip(scores, said, strict=True):
        word[:5, HMMS.graphs.words[label].densities] = 0.0
    return scores.reshape(-1, DENSITIES + 1) + noise(8 * len(said), 0) / 30


def test_with_backoff_a_plain_word_is_found_though_the_grammar_lacks_it():
    grammar, scores = Grammar.parse("public <s> = a b;", LABELS), spoken([2, 0, 1])
    for network, expected in [(grammar, [0, 1]), (grammar.with_backoff(3.0), [2, 0, 1])]:
        assert [word.label for word in best_path(*run(network, scores))[1]] == expected


def test_thousands_of_sentences_keep_few_cells_active():
    rows = np.random.default_rng(0).integers(3, size=(2000, 9))
    sentences = " | ".join(" ".join(LABELS[label] for label in row) for row in rows)
    grammar, scores = Grammar.parse(f"public <s> = {sentences};", LABELS), spoken(rows[7])
    assert run(grammar, scores[:40], beam=1e3)[0]._beam.active.sum() > 500
    assert run(grammar, scores[:40], beam=1e3, most_active=30)[0]._beam.active.sum() <= 30
    _, segments = best_path(*run(grammar, scores, word_cost=1.0, beam=1e3, most_active=30))
    assert [word.label for word in segments] == rows[7].tolist()
