from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.core.sequences import Sequences
from recognizer.emissions import Categoricals
from recognizer.errors import InputError
from recognizer.hmm.compose import either, optional
from recognizer.hmm.graph import OUTSIDE
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.inference import log_likelihoods
from recognizer.hmm.spellings import Spellings
from recognizer.hmm.topology import ergodic, left_right
from recognizer.hmm.transitions import TransitionBuilder
from recognizer.search.nbest import NetworkSearch

DENSITIES, ALPHABET = 7, 4
seeds = st.integers(0, 2**32 - 1)


def random_models(rng):
    """Spellings of 1 to 4 units of every shape, one of which may take no frames."""
    table = TransitionBuilder()

    def states(count):
        return rng.integers(DENSITIES, size=count)

    units = [
        left_right(states(1), table),
        left_right(states(3), table, jump=2),
        ergodic(states(2), table),
        either([left_right(states(2), table), left_right(states(1), table)]),
        optional(left_right(states(1), table)),
    ]
    rows = {tuple(rng.integers(len(units), size=rng.integers(1, 5))) for _ in range(25)}
    graphs = ClassGraphs(Spellings.of("abcde", units, sorted(rows, key=lambda row: row[::-1])))
    transitions = table.build()
    transitions = transitions.normalise(rng.random(len(transitions.groups)) + 0.05)
    tables = rng.dirichlet(np.ones(ALPHABET), (DENSITIES, 1))
    return HmmSet(graphs, transitions, Categoricals(tables, tables[0], 0.0))


def random_sequence(rng, frames):
    return Sequences.pack([rng.integers(ALPHABET, size=(frames, 1))])


def candidates(hmms, sequences, best):
    scores = hmms.emissions.score(sequences, np.arange(len(hmms.emissions)))
    return NetworkSearch(best).candidates(hmms, scores)


def one_by_one(hmms, sequence):
    scores = hmms.emissions.score(sequence, np.arange(DENSITIES))
    return np.concatenate(
        [
            log_likelihoods(hmms.graphs[c], hmms.transitions, scores, best_path=True, stretch=False)
            for c in range(len(hmms.graphs))
        ]
    )


def best_of_all_paths(hmms, units, symbols, state=OUTSIDE):
    """By recursion over every path, with neither a trellis nor a composed graph."""
    if not units:
        return -np.inf if symbols else 0.0
    graph, best = units[0], -np.inf
    arcs = zip(graph.sources, graph.targets, graph.weights(hmms.transitions), strict=True)
    for source, target, weight in arcs:
        if source == state and target == OUTSIDE:
            best = max(best, weight + best_of_all_paths(hmms, units[1:], symbols))
        elif source == state and symbols:
            weight += np.log(hmms.emissions.probabilities[graph.densities[target], 0, symbols[0]])
            best = max(best, weight + best_of_all_paths(hmms, units, symbols[1:], target))
    return best


@pytest.mark.parametrize("seed", range(4))
def test_the_order_is_that_of_enumerating_every_path(seed):
    rng = np.random.default_rng(seed)
    hmms, sequence = random_models(rng), random_sequence(rng, 4)
    words, symbols = hmms.graphs.words, sequence.frames.ravel().tolist()
    spelled = ([words.units[unit] for unit in words.spelling(c)] for c in range(len(words)))
    expected = np.array([best_of_all_paths(hmms, units, symbols) for units in spelled])
    (found,) = candidates(hmms, sequence, 6)
    np.testing.assert_allclose(expected[found], np.sort(expected)[::-1][:6], rtol=1e-5)


@given(seeds, st.integers(1, 30))
def test_the_candidates_are_the_true_n_best_in_order(seed, best):
    rng = np.random.default_rng(seed)
    hmms = random_models(rng)
    batch = [random_sequence(rng, frames) for frames in (1, 9, 5)]
    found = candidates(hmms, Sequences.pack(each.frames for each in batch), best)
    for classes, sequence in zip(found, batch, strict=True):
        expected = one_by_one(hmms, sequence)
        assert len(set(classes)) == min(best, len(expected))
        np.testing.assert_allclose(expected[classes], np.sort(expected)[::-1][:best])


def test_a_density_that_the_model_lacks_is_refused_before_the_kernel_runs():
    hmms = random_models(np.random.default_rng(0))
    damaged = replace(hmms, emissions=hmms.emissions.select(np.arange(1)))
    with pytest.raises(InputError, match="density"):
        candidates(damaged, random_sequence(np.random.default_rng(0), 5), 3)
