"""Choosing the number of states, and the Bayesian mixture against a sum over every path."""

from functools import cache
from itertools import pairwise, product
from math import log, pi

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import gammaln, log_softmax, logsumexp

from recognizer import HMM, Recognizer
from recognizer.core.sequences import Sequences
from recognizer.demo import synthetic_ink, synthetic_speech
from recognizer.training.start.marginal_likelihood import log_mixture
from recognizer.training.start.order import least, likelihood_penalty, mixture_penalty
from scripts.experiments.chains import FAMILIES, simulate

METHODS = ("penalized-ml", "mixture", "bic", "held-out")
each_method = pytest.mark.parametrize("method", METHODS)
each_family = pytest.mark.parametrize("emission", FAMILIES.values())


def log_predictive(emission, value, earlier, everything):
    """Of one frame, after the `earlier` ones of its state: the textbook conjugate results."""
    count = len(earlier)
    if emission == "discrete":
        return log((earlier.count(value) + 0.5) / (count + len(set(everything)) / 2))
    if emission == "poisson":
        shape, rate = np.mean(everything) + sum(earlier), 1 + count
        return stats.nbinom.logpmf(value, shape, rate / (rate + 1))
    centre, spread = np.mean(everything), np.var(everything)
    offsets, weight, shape = np.array(earlier) - centre, 1 + count, 2 + count / 2
    rate = (spread + offsets @ offsets - offsets.sum() ** 2 / weight) / 2
    scale = np.sqrt(rate * (weight + 1) / (shape * weight))
    return stats.t.logpdf(value, 2 * shape, centre + offsets.sum() / weight, scale)


def exact_log_mixture(emission, values, graph):
    """Each path's probability is a product of predictions from its own past."""
    arcs = list(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True))
    known, totals = {}, []
    for path in product(range(len(graph)), repeat=len(values)):
        moves = list(pairwise([-1, *path, -1]))
        if not set(moves) <= set(arcs):
            continue
        total = 0.0
        for step, move in enumerate(moves):
            left = sum(each[0] == move[0] for each in moves[:step])
            ways = sum(each[0] == move[0] for each in arcs)
            total += log((moves[:step].count(move) + 0.5) / (left + ways / 2))
        for step, value in enumerate(values):
            key = value, tuple(values[at] for at in range(step) if path[at] == path[step])
            if key not in known:
                known[key] = log_predictive(emission, *key, values)
            total += known[key]
        totals.append(total)
    return logsumexp(totals)


def both_mixtures(emission, values, states, topology, interchangeable):
    frames = np.array(values, int if emission == "discrete" else float)[:, None]
    model = HMM(states, emission=emission, topology=topology)
    hmms = model.fit([frames[:, 0] if emission == "discrete" else frames]).hmms
    packed = Sequences.pack([frames])
    approximate = log_mixture(
        hmms, packed, hmms.emissions.conjugate_prior(packed.frames), interchangeable
    )
    return approximate, exact_log_mixture(emission, values, model.graph)


APART = {
    "gmm": [0.1, -0.2, 0.0, 0.3, -0.1, 9.8, 10.1, 10.0, 10.3, 9.9],
    "poisson": [2, 1, 3, 2, 1, 30, 33, 28, 31, 35],
    "discrete": [0, 0, 0, 0, 0, 1, 1, 1, 1, 1],
}


@each_family
def test_the_mixture_is_exact_with_one_state(emission):
    approximate, exact = both_mixtures(emission, APART[emission], 1, "ergodic", True)
    assert approximate == pytest.approx(exact, abs=1e-3)


@each_family
@pytest.mark.parametrize("topology", ["linear", "ergodic"])
def test_the_mixture_is_close_when_the_states_are_apart(emission, topology):
    approximate, exact = both_mixtures(
        emission, APART[emission], 2, topology, topology == "ergodic"
    )
    assert -1e-3 < exact - approximate < 1


@each_family
@pytest.mark.parametrize(("states", "topology"), [(2, "ergodic"), (3, "ergodic"), (3, "bakis")])
def test_around_one_labelling_the_mixture_is_a_lower_bound(emission, states, topology):
    for seed in range(3):
        values = simulate(emission, 2, 6, np.random.default_rng(seed)).ravel().tolist()
        approximate, exact = both_mixtures(emission, values, states, topology, False)
        assert -1e-3 < exact - approximate < 2 * states


def test_penalties_are_equations_13_and_14():
    frames = np.array(APART["gmm"])[:, None]
    family, n = HMM(1).fit([frames]).hmms.emissions.conjugate_prior(frames), 1000
    # With d = 2 and b = 3, the terms of orders 1 and 2 are 5/2 and 9/2 times log n.
    assert mixture_penalty(n, 3, family, None) == pytest.approx((7 + 12) * log(n))
    normaliser = log(2 * np.sqrt(2 * pi))
    c = 7 / (12 * n) + log(2) + log(pi) + 38 / (12 * n)
    d = 3 * normaliser - 2 * log(2) - 3 * log(2 * pi)
    assert likelihood_penalty(n, 2, family, None) == pytest.approx((7 + 6) * log(n) + c + d)


@given(st.integers(1, 400), st.integers(1, 400))
def test_the_search_finds_the_bottom_of_any_valley_in_few_fits(bottom, room):
    tried = []
    assert least(lambda k: tried.append(k) or abs(k - bottom), room) == min(bottom, room)
    assert len(tried) == len(set(tried)) < 32
    assert max(tried) <= min(room, 3 * bottom + 3)


@each_family
@each_method
@pytest.mark.parametrize("order", [2, 3, 4])
def test_the_true_order_of_an_ergodic_chain_is_found(emission, method, order):
    chain = simulate(emission, order, 2000, np.random.default_rng(1))
    model = HMM(method, emission=emission, topology="ergodic", iterations=0).fit([chain])
    assert model.states == order


@each_method
def test_noise_has_one_state(method):
    noise = np.random.default_rng(0).normal(size=(1000, 2))
    assert HMM(method, topology="ergodic", iterations=0).fit([noise]).states == 1


def steps(rng, count):
    levels = np.repeat(6.0 * (np.arange(count) % 3), rng.geometric(0.5, count) + 4)
    return rng.normal(levels)[:, None]


@pytest.mark.parametrize("method", ["penalized-ml", "mixture"])
def test_each_class_gets_its_own_number_of_left_right_states(method):
    rng = np.random.default_rng(0)
    counts = [2, 5] * 15
    estimator = Recognizer(recipe="classic", emission="gmm", states=method)
    model = estimator.fit([steps(rng, count) for count in counts], counts).model_
    assert [len(model.classifier.hmms.graphs[target]) for target in range(2)] == [2, 5]
    assert all(stage.name != "order" for stage in model.history)


@each_family
@each_method
@pytest.mark.parametrize("topology", ["linear", "ergodic"])
@pytest.mark.parametrize("length", [1, 20])
def test_one_constant_sequence_gets_one_state(emission, method, topology, length):
    sequence = np.zeros(length, int) if emission == "discrete" else np.zeros((length, 2))
    assert HMM(method, emission=emission, topology=topology).fit([sequence]).states == 1


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (synthetic_speech, {"states": "mixture", "emission": "hybrid", "epochs": 2}),
        (synthetic_speech, {"states": "held-out", "emission": "discrete", "codebook": 16}),
        (synthetic_speech, {"states": "bic", "emission": "autoregressive"}),
        (synthetic_ink, {"states": "penalized-ml", "topology": "parallel", "styles": 2}),
        (synthetic_ink, {"states": "bic", "emission": "full", "topology": "bakis"}),
        (synthetic_ink, {"states": "mixture", "emission": "semicontinuous", "codebook": 16}),
    ],
)
def test_estimated_orders_serve_speech_and_ink(make, options):
    corpus = make(2, 2)
    estimator = Recognizer(copies=1, held_out=0, **options).fit(corpus.samples, corpus.labels)
    assert estimator.score(corpus.samples, corpus.labels) > 0.9


def papers_mixture(emission, values, states):
    """Eq. 4 as it is printed: a silent first state, all equally likely, and no end."""
    totals = []
    for path in product(range(states), repeat=len(values) + 1):
        moves, total = list(pairwise(path)), -log(states)
        for step, (move, value) in enumerate(zip(moves, values, strict=True)):
            left = sum(each[0] == move[0] for each in moves[:step])
            total += log((moves[:step].count(move) + 0.5) / (left + states / 2))
            earlier = tuple(values[at] for at in range(step) if moves[at][1] == move[1])
            total += cached_predictive(emission, value, earlier, tuple(values))
        totals.append(total)
    return logsumexp(totals)


def papers_likelihood(counts, states):
    """The supremum of eq. 10 for Poisson states, by a general optimiser on a sum over all paths."""
    paths = np.array(list(product(range(states), repeat=len(counts) + 1)))

    def cost(free):
        moves = log_softmax(free[states:].reshape(states, states), axis=1)
        emitted = counts * free[paths[:, 1:]] - np.exp(free[paths[:, 1:]])
        return -logsumexp((moves[paths[:, :-1], paths[:, 1:]] + emitted).sum(axis=1))

    guess = np.r_[np.log(np.quantile(counts, np.linspace(0.2, 0.8, states))), [0] * states**2]
    best = optimize.minimize(cost, guess, method="L-BFGS-B")
    return -best.fun - log(states) - gammaln(np.add(counts, 1)).sum()


cached_predictive = cache(log_predictive)
# Counts, by the orders that the two exact estimators give them. Eq. 13 grows with the rates.
SMALL = {(1, 1): [5, 7, 4, 6, 5, 8], (1, 2): [2, 1, 3, 60, 66, 57]}


@pytest.mark.parametrize("orders", SMALL)
def test_both_estimators_agree_with_the_papers_exact_forms(orders):
    counts = SMALL[orders]
    frames, n = np.array(counts, float)[:, None], len(counts)
    by_likelihood, by_mixture = [], []
    for states in (1, 2, 3):
        model = HMM(states, emission="poisson", topology="ergodic").fit([frames])
        family = model.hmms.emissions.conjugate_prior(frames)
        supremum, mixture = (
            papers_likelihood(counts, states),
            papers_mixture("poisson", counts, states),
        )
        assert mixture <= supremum  # the first inequality of Theorem 1
        # The gaps are mostly what it costs to end, which the paper's chains do not.
        assert 0 < supremum - model.score(frames) < 4
        assert (
            0
            < mixture - log_mixture(model.hmms, Sequences.pack([frames]), family, True)
            < 3 + 2 * states
        )
        by_likelihood.append(likelihood_penalty(n, states, family, None) - supremum)
        by_mixture.append(mixture_penalty(n, states, family, None) - mixture)
    chosen = (HMM(m, emission="poisson", topology="ergodic").fit([frames]) for m in METHODS[:2])
    exact = np.argmin([by_likelihood, by_mixture], axis=1) + 1
    assert tuple(model.states for model in chosen) == tuple(exact) == orders
