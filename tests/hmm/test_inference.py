import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln, logsumexp

from recognizer.errors import InputError
from recognizer.hmm.compose import chain, either, optional
from recognizer.hmm.graph import OUTSIDE, Graph, GraphPack
from recognizer.hmm.inference import (
    Scores,
    align,
    best_paths,
    log_likelihood_table,
    log_likelihoods,
)
from recognizer.hmm.sampling import sample_path
from recognizer.hmm.topology import ergodic, from_matrix, left_right
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.hmm.trellis import Trellis
from recognizer_features.base.compiled import interpreted
from tests.oracles import every_path, random_graph, random_model, random_scores, total_of_paths

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(1, 4), st.sampled_from([0.5, 5.0, 500.0]), st.booleans())
def test_alignment_equals_enumeration_of_every_path(seed, states, spread, best_path):
    rng = np.random.default_rng(seed)
    graph, transitions = random_model(rng, states, 3)
    scores = random_scores(rng, 3, rng.integers(1, 6, 3), spread)
    importance = rng.normal(size=3)
    options = {"best_path": best_path, "stretch": False}

    totals, occupancy = [], np.zeros(scores.values.shape)
    arc_counts = np.zeros(len(graph.bias))
    for weight, start, stop in zip(importance, scores.offsets, scores.offsets[1:], strict=False):
        paths = sorted(every_path(graph, transitions, scores.values[:, start:stop]), reverse=True)
        if best_path and len(paths) > 1 and np.isclose(paths[0][0], paths[1][0], rtol=1e-12):
            return  # two best paths: either answer is right
        paths = paths[:1] if best_path else paths
        totals.append(logsumexp([-np.inf, *(path[0] for path in paths)]))
        for log_probability, visited, arcs in paths:
            share = weight * np.exp(log_probability - totals[-1])
            occupancy[graph.densities[list(visited)], range(start, stop)] += share
            np.add.at(arc_counts, list(arcs), share)

    alignment = align(graph, transitions, scores, weights=importance, **options)
    np.testing.assert_allclose(alignment.log_likelihoods, totals, rtol=1e-10)
    np.testing.assert_allclose(
        log_likelihoods(graph, transitions, scores, **options), totals, 1e-10
    )
    np.testing.assert_allclose(alignment.occupancy, occupancy, atol=1e-6)
    np.testing.assert_allclose(alignment.arc_counts, arc_counts, atol=1e-8)


@given(seeds, st.booleans())
def test_the_kernels_give_the_same_as_plain_python(seed, best_path):
    rng = np.random.default_rng(seed)
    problem = *random_model(rng, 5, 3), random_scores(rng, 3, [1, 9, 20])
    with interpreted():
        plain = align(*problem, best_path=best_path)
    compiled = align(*problem, best_path=best_path)
    np.testing.assert_allclose(plain.log_likelihoods, compiled.log_likelihoods, rtol=1e-6)
    np.testing.assert_allclose(plain.occupancy.sum(axis=1), compiled.occupancy.sum(axis=1), 1e-4)


@given(seeds, st.integers(1, 6), st.booleans())
def test_the_array_trellis_gives_what_the_kernels_do(seed, states, best_path):
    rng, table = np.random.default_rng(seed), TransitionBuilder()
    graphs = GraphPack.of([random_graph(rng, size, 3, table) for size in (states, 2, 4)])
    transitions, scores = table.build(), random_scores(rng, 3, [1, 9, 20])
    which, entries = rng.integers(0, 3, (3, 2)), rng.normal(size=(3, 21))

    def results():
        totals = log_likelihood_table(graphs, transitions, scores, which, best_path)
        paths = best_paths(graphs, transitions, scores, which)
        swept = Trellis(graphs, transitions, scores).sweep(which[:, 0], np.arange(3), entries)
        return totals, swept, paths.sums(scores.values[paths.rows, paths.frames])

    with interpreted():
        plain = results()
    for ours, theirs in zip(plain, results(), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)


def test_a_long_sequence_with_countless_equal_paths_has_the_closed_form_score():
    table = TransitionBuilder()
    graph, frames = left_right(np.arange(60), table), 5000
    scores = Scores(np.full((60, frames), -700, np.float32), np.arange(60), np.array([0, frames]))
    paths = gammaln(frames) - gammaln(60) - gammaln(frames - 59)
    alignment = align(graph, table.build(), scores)
    assert alignment.log_likelihoods[0] == pytest.approx(
        paths + frames * (np.log(0.5) - 700), 1e-12
    )
    np.testing.assert_allclose(alignment.occupancy.sum(axis=0), 1, atol=1e-5)


def test_countless_paths_through_hundreds_of_connected_states_do_not_overflow():
    table, states, frames = TransitionBuilder(), 600, 120
    moves = np.ones((states, states))
    graph = from_matrix(moves[0], moves, None, table)
    scores = Scores(np.zeros((states, frames), np.float32), np.arange(states), np.r_[0, frames])
    assert log_likelihoods(graph, table.build(), scores)[0] == pytest.approx(0, abs=1e-8)


@given(seeds, st.booleans())
def test_graphs_side_by_side_score_as_each_does_alone(seed, best_path):
    rng, table = np.random.default_rng(seed), TransitionBuilder()
    graphs = [random_graph(rng, 3, 9, table), ergodic(np.arange(4), table)]
    graphs += [left_right(np.arange(count), table, jump=jump) for count, jump in [(9, 1), (7, 3)]]
    graphs = [graphs[at] for at in rng.permutation(4)]
    transitions, scores = table.build(), random_scores(rng, 9, rng.integers(1, 14, 400))
    which = np.tile(np.arange(4), (400, 1))
    together = log_likelihood_table(GraphPack.of(graphs), transitions, scores, which, best_path)
    for at in rng.integers(0, 400, 3):
        start, stop = scores.offsets[at : at + 2]
        own = Scores(scores.values[:, start:stop].copy(), scores.densities, np.r_[0, stop - start])
        alone = [log_likelihoods(g, transitions, own, best_path=best_path)[0] for g in graphs]
        np.testing.assert_allclose(together[at], alone, rtol=1e-10)


@given(seeds)
def test_best_paths_are_those_of_enumeration(seed):
    rng, table = np.random.default_rng(seed), TransitionBuilder()
    graphs = [random_graph(rng, states, 3, table) for states in (2, 3)]
    transitions, scores = table.build(), random_scores(rng, 3, [5, 4])
    which = np.array([[1, 0], [0, 1]])
    paths = best_paths(GraphPack.of(graphs), transitions, scores, which)
    for owner, (row, column) in enumerate(np.ndindex(2, 2)):
        graph, (start, stop) = graphs[which[row, column]], scores.offsets[row : row + 2]
        every = list(every_path(graph, transitions, scores.values[:, start:stop]))
        own = paths.where(paths.owners == owner)
        best = max((total for total, _, _ in every), default=None)
        equals = [states for total, states, _ in every if np.isclose(total, best, rtol=1e-12)]
        assert tuple(own.states) in (equals or [()])
        assert own.rows.tolist() == graph.densities[own.states].tolist()
        assert own.frames.tolist() == list(range(start, stop) if every else ())


def test_the_final_state_is_reached_however_badly_it_fits():
    table = TransitionBuilder()
    graph = left_right(np.arange(3), table)
    values = np.repeat(np.float32([[0], [-1e4], [-1e6]]), 8, axis=1)
    alignment = align(graph, table.build(), Scores(values, np.arange(3), np.array([0, 8])))
    assert alignment.occupancy.argmax(axis=0).tolist() == [0, 0, 0, 0, 0, 0, 1, 2]
    assert alignment.log_likelihoods[0] == pytest.approx(-1e4 - 1e6 + 8 * np.log(0.5))


def test_a_short_sequence_is_stretched_and_keeps_its_own_weight():
    table = TransitionBuilder()
    graph, transitions = left_right(np.arange(4), table), table.build()
    scores = random_scores(np.random.default_rng(0), 4, [2])
    assert log_likelihoods(graph, transitions, scores, stretch=False)[0] == -np.inf
    alignment = align(graph, transitions, scores)
    emitted = scores.values[[0, 1, 2, 3], [0, 0, 1, 1]].sum() / 2
    assert alignment.log_likelihoods[0] == pytest.approx(emitted + 4 * np.log(0.5))
    assert alignment.occupancy.tolist() == [[0.5, 0], [0.5, 0], [0, 0.5], [0, 0.5]]
    path = best_paths(graph.pack, transitions, scores, np.zeros((1, 1), int))
    assert (path.frames.tolist(), path.weights.tolist()) == ([0, 0, 1, 1], [0.5] * 4)
    assert path.states_of(2).tolist() == [0, 2]


@given(seeds)
def test_composed_graphs_score_as_their_parts_do(seed):
    rng, table = np.random.default_rng(seed), TransitionBuilder()
    first, second, third = (random_graph(rng, 2, 3, table) for _ in range(3))
    choices = table.add(np.array([1.0, 3.0]))
    transitions, scores = table.build(), random_scores(rng, 3, [5])

    def part(graph, start, stop):
        return total_of_paths(graph, transitions, scores.values[:, start:stop])

    def choice(start):
        return np.logaddexp(*np.log([0.25, 0.75]) + [part(g, start, 5) for g in (second, third)])

    ways = [choice(0), *(part(first, 0, cut) + choice(cut) for cut in range(1, 5))]
    whole = chain([optional(first), either([second, third], choices)])
    unpacked = GraphPack.of([first, whole])[1]
    for graph in (whole, unpacked):
        score = log_likelihoods(graph, transitions, scores, stretch=False)[0]
        assert score == pytest.approx(logsumexp(ways) + np.log(0.5))


@pytest.mark.parametrize(
    ("build", "shortest"),
    [(left_right, 7), (lambda d, t: left_right(d, t, jump=2), 4), (ergodic, 1)],
)
def test_topologies_are_distributions(build, shortest):
    table = TransitionBuilder()
    graph = build(np.arange(7), table)
    leaving = np.bincount(graph.sources - OUTSIDE, np.exp(graph.weights(table.build())))
    np.testing.assert_allclose(leaving, 1)
    assert graph.shortest == shortest


def test_walks_of_a_given_length_are_drawn_with_their_true_probabilities():
    rng = np.random.default_rng(3)
    graph, transitions = random_model(rng, 3, 1)
    paths = {p[1]: np.exp(p[0]) for p in every_path(graph, transitions, np.zeros((1, 4)))}
    drawn = [tuple(sample_path(graph, transitions, rng, 4)) for _ in range(1500)]
    assert len(paths) > 2
    assert set(drawn) <= set(paths)
    for path, probability in paths.items():
        share = probability / sum(paths.values())
        assert drawn.count(path) / len(drawn) == pytest.approx(share, abs=0.04)


def test_an_arc_to_a_missing_state_never_reaches_the_kernel():
    graph = Graph(np.arange(1), np.array([OUTSIDE]), np.array([9]), np.zeros((1, 1), int), [0.0])
    with pytest.raises(InputError, match="names a state"):
        _ = graph.layout
    with pytest.raises(InputError, match="names a state"):
        log_likelihoods(
            graph, TransitionBuilder().build(), random_scores(np.random.default_rng(0), 1, [2])
        )


@pytest.mark.parametrize("place", [(0, 0), (1, 1), (2, 0), (2, 1)])
def test_offsets_that_leave_the_arrays_never_reach_the_kernel(place):
    table = TransitionBuilder()
    pack = GraphPack.of([left_right(np.arange(2), table)] * 2)
    pack.offsets[place] = 10**9
    with pytest.raises(InputError, match="do not add up"):
        _ = pack.shortest
