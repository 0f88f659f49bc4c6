"""Facts about the Markov chain of a single model."""

import numpy as np

from recognizer.hmm.durations import Durations
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.transitions import CERTAIN, Transitions

_SQUARINGS = 64
_DURATION_PARAMETERS = {"gamma": 2, "poisson": 1}


def ends_anywhere(graph: Graph) -> bool:
    return bool((graph.ties[graph.targets == OUTSIDE] == CERTAIN).all())


def moving_entries(graph: Graph, transitions: Transitions) -> np.ndarray:
    """(entries,) whether each belongs to a distribution of moves or exits, and not of starts."""
    return np.isin(transitions.groups, transitions.groups[graph.ties[graph.sources != OUTSIDE]])


def free_moves(graph: Graph, transitions: Transitions) -> dict[str, int]:
    """The free parameters of the "start", and of the "transitions" with the exits and durations."""
    used, moving = np.unique(graph.ties), moving_entries(graph, transitions)
    parts = {"start": used[~moving[used]], "transitions": used[moving[used]]}
    counts = {name: len(own) - len({*transitions.groups[own]}) for name, own in parts.items()}
    if isinstance(transitions, Durations) and transitions.family in _DURATION_PARAMETERS:
        stays, longest = transitions.stays.shape
        counts["transitions"] -= stays * max(
            longest - 1 - _DURATION_PARAMETERS[transitions.family], 0
        )
    return counts


def stationary(matrix: np.ndarray) -> np.ndarray:
    """(nodes,) the long-run shares of a walk by `Graph.matrix` that takes no exit.

    If the chain can settle in several ways, each has the weight that the start gives it.
    """
    moves = matrix[:OUTSIDE, :OUTSIDE]
    # Staying half of the time changes no share, and lets a periodic chain settle too.
    moves = moves + np.diag(np.where(moves.any(axis=1), moves.sum(axis=1), 1))
    for _ in range(_SQUARINGS):
        moves = (moves := moves / moves.sum(axis=1, keepdims=True)) @ moves
    shares = matrix[OUTSIDE, :OUTSIDE] @ moves
    return shares / shares.sum()
