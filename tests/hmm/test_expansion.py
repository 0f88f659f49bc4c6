"""Each richer kind of model against its own definition, summed over every path of plain states."""

from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from recognizer import HMM
from recognizer.errors import UsageError
from recognizer.hmm.compose import either
from recognizer.hmm.durations import fit_family
from recognizer.hmm.expansion import (
    explicit_durations,
    state_pairs,
    sub_states,
    transition_durations,
)
from recognizer.hmm.graph import OUTSIDE
from recognizer.hmm.inference import Scores, align, best_paths, log_likelihoods
from recognizer.hmm.topology import ergodic, left_right
from recognizer.hmm.transitions import TransitionBuilder

STATES, FRAMES, LONGEST = 3, 7, 3
PATHS = list(product(range(STATES), repeat=FRAMES))
TOPOLOGIES = {
    "linear": lambda table: left_right(np.arange(STATES), table),
    "bakis": lambda table: left_right(np.arange(STATES), table, jump=2),
    "ergodic": lambda table: ergodic(np.arange(STATES), table),
    "parallel": lambda table: either(
        [left_right(np.arange(2), table), left_right(np.array([2]), table)], table.add(np.ones(2))
    ),
}
BUILDERS = {
    "hsmm": lambda *plain: explicit_durations(*plain, LONGEST).graph,
    "hsmm on transitions": lambda *plain: transition_durations(*plain, LONGEST).graph,
    "variable": lambda *plain: sub_states(*plain, LONGEST, loops=False),
    "expanded": lambda *plain: sub_states(*plain, 3, loops=True),
    "pairs": lambda *plain: state_pairs(*plain, second_order=False),
    "second order": lambda *plain: state_pairs(*plain, second_order=True),
}


def shuffled(transitions, seed):
    return transitions.normalise(np.random.default_rng(seed).random(len(transitions.groups)) + 0.1)


def random_scores(densities=STATES):
    values = np.random.default_rng(1).normal(size=(densities, FRAMES)).astype("f4")
    return Scores(values, np.arange(densities), np.array([0, FRAMES]))


def matrix(graph, transitions):
    """Probabilities from node to node, with OUTSIDE last."""
    moves = np.zeros((len(graph) + 1, len(graph) + 1))
    np.add.at(moves, (graph.sources, graph.targets), np.exp(graph.weights(transitions)))
    return moves


def runs(path):
    """Each stay's state, its length and the state that follows."""
    stays = [(state, len(list(run))) for state, run in groupby(path)] + [(OUTSIDE, 0)]
    return [(state, length, after) for (state, length), (after, _) in pairwise(stays)]


def assert_sums_over_paths(graph, transitions, probability, *, one_route=True):
    scores, frames = random_scores(), np.arange(FRAMES)
    joint = np.array([probability(p) * np.exp(scores.values[p, frames].sum()) for p in PATHS])
    alignment = align(graph, transitions, scores, stretch=False)
    assert alignment.log_likelihoods[0] == pytest.approx(np.log(joint.sum()), abs=1e-5)
    posteriors = [joint @ (np.array(PATHS) == state) / joint.sum() for state in range(STATES)]
    assert alignment.occupancy == pytest.approx(np.array(posteriors), abs=1e-5)
    if one_route:
        best = best_paths(graph.pack, transitions, scores, np.zeros((1, 1), int))
        assert tuple(graph.densities[best.states]) == PATHS[joint.argmax()]


@pytest.fixture(params=TOPOLOGIES)
def plain(request):
    """A graph, its arcs' probabilities, and a table to go on from."""
    table = TransitionBuilder()
    graph = TOPOLOGIES[request.param](table)
    transitions = shuffled(table.build(), 0)
    return graph, np.exp(graph.weights(transitions)), TransitionBuilder(transitions)


@pytest.mark.parametrize("kind", BUILDERS)
def test_a_richer_model_starts_as_the_plain_one_and_stays_stochastic(plain, kind):
    graph, transitions = BUILDERS[kind](*plain), plain[2].build()
    expected = log_likelihoods(plain[0], transitions, random_scores())
    assert log_likelihoods(graph, transitions, random_scores()) == pytest.approx(expected)
    assert matrix(graph, shuffled(transitions, 2)).sum(axis=1) == pytest.approx(1)


def test_explicit_durations_sum_over_all_segmentations(plain):
    graph, stays = explicit_durations(*plain, LONGEST)
    transitions = shuffled(plain[2].build(), 2)
    nodes, durations = matrix(graph, transitions), transitions.probabilities[stays]
    firsts = [*range(0, len(graph), LONGEST + 1), OUTSIDE]

    def stay(state, length):
        if length <= LONGEST:
            return durations[state, length - 1]
        loop = nodes[firsts[state] + LONGEST, firsts[state] + LONGEST]
        return (1 - durations[state].sum()) * loop ** (length - LONGEST - 1) * (1 - loop)

    def probability(path):
        steps = [stay(s, d) * nodes[firsts[s] + 1, firsts[after]] for s, d, after in runs(path)]
        return nodes[OUTSIDE, firsts[path[0]]] * np.prod(steps)

    assert_sums_over_paths(graph, transitions, probability)


def test_variable_transitions_depend_on_the_time_spent(plain):
    graph = BUILDERS["variable"](*plain)
    transitions = shuffled(plain[2].build(), 2)
    nodes = matrix(graph, transitions)

    def probability(path):
        route = [s * LONGEST + min(t, LONGEST - 1) for s, d, _ in runs(path) for t in range(d)]
        return np.prod([nodes[step] for step in pairwise([OUTSIDE, *route, OUTSIDE])])

    assert_sums_over_paths(graph, transitions, probability)


def test_an_expanded_state_has_a_phase_type_duration(plain):
    graph = BUILDERS["expanded"](*plain)
    transitions = shuffled(plain[2].build(), 2)
    nodes, firsts = matrix(graph, transitions), [0, 3, 6, OUTSIDE]

    def stay(state, length, after):
        own = slice(3 * state, 3 * state + 3)
        return np.linalg.matrix_power(nodes[own, own], length - 1)[0] @ nodes[own, firsts[after]]

    def probability(path):
        return nodes[OUTSIDE, firsts[path[0]]] * np.prod([stay(*run) for run in runs(path)])

    assert_sums_over_paths(graph, transitions, probability, one_route=False)


@pytest.mark.parametrize("second_order", [False, True])
def test_only_a_second_order_chain_remembers_the_state_before(plain, second_order):
    graph = state_pairs(*plain, second_order=second_order)
    transitions = shuffled(plain[2].build(), 2)
    nodes = matrix(graph, transitions)
    arcs = zip(plain[0].sources.tolist(), plain[0].targets.tolist(), strict=True)
    node = {pair: n for n, pair in enumerate(arc for arc in arcs if arc[1] != OUTSIDE)}

    def probability(path):
        route = [node.get(pair) for pair in pairwise([OUTSIDE, *path])]
        if None in route:
            return 0.0
        return np.prod([nodes[step] for step in pairwise([OUTSIDE, *route, OUTSIDE])])

    assert_sums_over_paths(graph, transitions, probability)
    assert np.allclose(nodes[node[0, 1]], nodes[node[1, 1]]) != second_order


def test_explicit_durations_add_arcs_in_k_plus_d_and_not_k_times_d():
    table = TransitionBuilder()
    graph = ergodic(np.arange(20), table)
    plain = graph, np.exp(graph.weights(table.build())), table
    assert len(explicit_durations(*plain, 50).graph.bias) == 20 * (2 * 20 + 2 * 50) + 20
    with pytest.raises(UsageError, match="the limit is 100,000"):
        sub_states(*plain, 1000, loops=False)


def test_a_graph_without_loops_is_left_as_it_is():
    table = TransitionBuilder()
    graph = left_right(np.arange(1), table)
    graph = replace(graph, sources=np.array([OUTSIDE, 0]), targets=np.array([0, OUTSIDE]))
    timed = explicit_durations(graph, np.ones(2), table, LONGEST)
    assert matrix(timed.graph, table.build()).tolist() == [[0, 1], [1, 0]]


def family_member(family, parameters, longest):
    lengths, values = np.arange(1, longest + 1), np.exp(parameters)
    if family == "gamma":
        logs = stats.gamma.logpdf(lengths, values[0], scale=values[1])
    else:
        logs = stats.poisson.logpmf(lengths - 1, values[0])
    return np.exp(logs - np.logaddexp.reduce(logs))


@given(
    st.sampled_from(["gamma", "poisson"]), st.floats(0, 5), st.floats(-3, 2), st.integers(2, 300)
)
def test_a_member_of_a_family_is_its_own_fit(family, first, second, longest):
    shares = family_member(family, [first, second], longest)
    assert fit_family(shares[None], family)[0] == pytest.approx(shares, abs=1e-4)


@pytest.mark.parametrize("family", ["gamma", "poisson"])
def test_no_member_of_a_family_is_likelier_than_the_fit(family):
    shares = np.array([0, 1, 7, 3, 0, 2, 4, 1]) / 18
    best = optimize.minimize(lambda p: -shares @ np.log(family_member(family, p, 8)), [1, 0])
    assert shares @ np.log(fit_family(shares[None], family)[0]) == pytest.approx(-best.fun, 1e-7)


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_each_transition_may_have_its_own_durations(topology):
    table = TransitionBuilder()
    graph = TOPOLOGIES[topology](table)
    old = shuffled(table.build(), 0)
    moves, table = matrix(graph, old), TransitionBuilder(old)
    timed = transition_durations(graph, np.exp(graph.weights(old)), table, FRAMES)
    fresh, stays = table.build(), timed.stays
    # Only the stays change, so that each transition's differ and its probability is the old one.
    counts = fresh.probabilities.copy()
    counts[stays] = shuffled(fresh, 1).probabilities[stays]
    trained = fresh.normalise(counts)
    arcs = zip(graph.sources.tolist(), graph.targets.tolist(), strict=True)
    leaving = sorted((arc for arc in arcs if arc[0] not in (OUTSIDE, arc[1])), key=lambda a: a[0])
    durations = dict(zip(leaving, trained.probabilities[stays], strict=True))

    def probability(path):
        total = moves[OUTSIDE, path[0]]
        for state, length, after in runs(path):
            if (state, after) not in durations:
                return 0
            total *= moves[state, after] / (1 - moves[state, state])
            total *= durations[state, after][length - 1]
        return total

    assert_sums_over_paths(timed.graph, trained, probability)


@pytest.mark.parametrize("order", [3, 4])
def test_a_chain_of_any_order_counts_what_follows_each_history(order):
    """The symbols give the states away, so the likelihood is that of the n-gram frequencies."""
    rng, symbols = np.random.default_rng(0), [0, 1, 1, 0]
    while len(symbols) < 3000:
        symbols.append(int(symbols[-order] ^ (rng.random() < 0.1)))
    frames = rng.normal(20.0 * np.array(symbols))[:, None]
    gains = []
    for chosen in (order - 1, order):
        model = HMM(2, topology="ergodic", order=chosen).fit([frames])
        grams = Counter(zip(*(symbols[n:] for n in range(chosen + 1)), strict=False))
        contexts = Counter(gram[:-1] for gram in grams.elements())
        chain = sum(n * np.log(n / contexts[gram[:-1]]) for gram, n in grams.items())
        means, deviations = np.sort(model.means[:, 0]), np.sqrt(model.variances.mean())
        emitted = stats.norm.logpdf(frames[:, 0], means[symbols], deviations).sum()
        gains.append(model.score(frames) - emitted)
        assert gains[-1] == pytest.approx(chain, abs=15)  # the ends, and the prior
    assert gains[1] > gains[0] + 900


@pytest.mark.parametrize("jump", [1, 2, 3, 9])
def test_a_move_may_advance_by_any_number_of_states_up_to_the_jump(jump):
    rng = np.random.default_rng(0)
    samples = [rng.normal(np.arange(12.0) * (-1) ** n)[:, None] for n in range(8)]
    options = {"topology": "parallel", "styles": 2, "jump": jump, "mixtures": 1}
    moves = HMM(5, iterations=1, **options).fit(samples).transition_matrix
    rows, columns = np.indices((10, 10))
    within = (rows // 5 == columns // 5) & (rows <= columns) & (columns <= rows + jump)
    assert ((moves > 0) == within).all()
