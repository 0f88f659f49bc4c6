"""Decoding by pairs and triples, against a sum over every path."""

from collections import Counter

import numpy as np
import pytest

from recognizer import HMM
from recognizer.hmm.tuples import likeliest_tuples
from tests.oracles import every_path, random_model


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_each_tuple_is_the_likeliest_of_its_frames(size, seed):
    rng = np.random.default_rng(seed)
    (graph, transitions), values = random_model(rng, 4, 3), rng.normal(size=(3, 5))
    paths = list(every_path(graph, transitions, values))
    expected = []
    for first in range(0, 5, size):
        totals = Counter()
        for log, nodes, _ in paths:
            totals[tuple(graph.densities[list(nodes[first : first + size])])] += np.exp(log)
        expected += totals.most_common(1)[0][0]
    found = likeliest_tuples(graph, transitions, values[graph.used_densities], size)
    assert graph.used_densities[found].tolist() == expected


@pytest.mark.parametrize("method", ["pairs", "triples"])
def test_tuples_keep_to_moves_that_lone_states_break(method):
    moves = [[0, 0.5, 0.5], [1, 0, 0], [1, 0, 0]]
    model = HMM.from_parameters([0.4, 0.3, 0.3], moves, probabilities=[[1], [1], [1]])
    assert model.decode([0, 0], "posterior").states.tolist() == [0, 0]
    assert model.decode([0] * 4, method, lengths=[2, 2]).states.tolist() == [1, 0, 1, 0]
