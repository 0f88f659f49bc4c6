import numpy as np
import pytest

from recognizer.hmm.spellings import Spellings
from recognizer.hmm.topology import left_right
from recognizer.hmm.transitions import TransitionBuilder


@pytest.fixture
def spellings():
    table = TransitionBuilder()
    units = [left_right(np.array(densities), table) for densities in ([0, 1], [2])]
    return Spellings.of(["a", "b"], units, [[1], [0, 1, 0]])


def test_a_class_is_its_units_in_order(spellings):
    assert [graph.densities.tolist() for graph in spellings] == [[2], [0, 1, 2, 0, 1]]
    assert spellings[1].shortest == 5
    assert spellings.unit_names(1) == list("aabaa")


def test_a_negative_index_is_one_unit_alone(spellings):
    assert spellings[~0].densities.tolist() == [0, 1]
    assert spellings[~1].densities.tolist() == [2]
