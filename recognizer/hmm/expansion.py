"""Richer kinds of model as larger first-order graphs, which the one trellis can then run.

Each builder takes a graph and the `probabilities` (arcs,) of its arcs, and adds entries to a
`table`. What it returns gives every sequence the probability that it had: only training, with
the freedom that the new entries give, tells the two apart.
"""

from typing import NamedTuple

import numpy as np

from recognizer.errors import UsageError
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.topology import tied_graph
from recognizer.hmm.transitions import CERTAIN, TransitionBuilder

# Forward-backward keeps a number for every arc at every frame.
MOST_ARCS = 100_000
# A long stay must not underflow to a probability of 0, from which no training recovers.
_LEAST_LIKELY_STAY = 1e-30


class Timed(NamedTuple):
    graph: Graph
    stays: np.ndarray  # (states that loop, longest) the entries for a stay of 1, 2, ... frames


def state_pairs(
    graph: Graph, probabilities: np.ndarray, table: TransitionBuilder, *, second_order: bool
) -> Graph:
    """A node for each arc into a state, which thus knows the state that came before.

    In a `second_order` chain each node has its own moves; otherwise the nodes of a state share.
    """
    entering = np.flatnonzero(graph.targets != OUTSIDE)
    nodes = np.full(len(graph.targets), OUTSIDE)
    nodes[entering] = np.arange(len(entering))
    states = np.append(graph.targets[entering], OUTSIDE)
    leaving = [np.flatnonzero(graph.sources == state) for state in [*range(len(graph)), OUTSIDE]]
    choices = [len(leaving[state]) for state in states]
    _check_size(sum(choices))
    arcs = np.concatenate([leaving[state] for state in states])
    sources = np.repeat([*range(len(entering)), OUTSIDE], choices)
    densities = graph.densities[states[:-1]]
    if second_order:
        return tied_graph(densities, sources, nodes[arcs], probabilities[arcs], table)
    ties = table.add(probabilities, graph.sources - OUTSIDE)
    return Graph(densities, sources, nodes[arcs], ties[arcs, None], np.zeros(len(arcs)))


def sub_states(
    graph: Graph, probabilities: np.ndarray, table: TransitionBuilder, count: int, *, loops: bool
) -> Graph:
    """Each state that loops becomes a row of `count` that share its density. Each may leave it.

    Without `loops` all but the last hold one frame, so they count the time spent, and transitions
    depend on it (Ramesh and Wilpon). With `loops` it is an expanded state, whose stay is a sum of
    geometric ones.
    """
    looping, staying, moves = _loops(graph, probabilities)
    sizes, firsts = _rows(graph, looping, count)
    copies = sizes[graph.sources[moves]]
    _check_size(copies.sum() + 2 * count * len(looping))
    moves, steps = np.repeat(moves, copies), np.concatenate([np.arange(n) for n in copies])
    rows = firsts[looping, None] + np.arange(count)
    staying = staying[:, None]
    # A sub-state starts with its share of the mean stay, if that is more than one frame.
    advancing = (count * (1 - staying)).clip(max=0.75) if loops else 1.0
    arcs = [
        (firsts[graph.sources[moves]] + steps, firsts[graph.targets[moves]], probabilities[moves]),
        (rows[:, :-1], rows[:, 1:], staying * advancing),
        (rows[:, -1:], rows[:, -1:], staying),
    ]
    if loops:
        arcs.append((rows[:, :-1], rows[:, :-1], staying * (1 - advancing)))
    sources, targets, weights = _joined(arcs)
    return tied_graph(np.repeat(graph.densities, sizes[:-1]), sources, targets, weights, table)


def explicit_durations(
    graph: Graph, probabilities: np.ndarray, table: TransitionBuilder, longest: int
) -> Timed:
    """Each state that loops draws its duration on entry, and then counts down (Yu and Kobayashi).

    Its row has a node for the first frame, then one for each number of frames left, from 1 to
    `longest`. Only the first two leave the state, so it has 2K + 2D arcs and not KD. The last
    node loops, which gives stays of more than `longest` frames a geometric tail.
    """
    looping, staying, moves = _loops(graph, probabilities)
    onward = table.add(probabilities[moves], graph.sources[moves] - OUTSIDE)
    ends = graph.sources[moves], graph.targets[moves]
    loopless = Graph(graph.densities, *ends, onward[:, None], np.zeros(len(moves)))
    return _counting_down(loopless, looping, staying, table, longest)


def transition_durations(
    graph: Graph, probabilities: np.ndarray, table: TransitionBuilder, longest: int
) -> Timed:
    """A duration for each transition: the semi-Markov model's p_ij(d) (Kurokawa et al., 4).

    A state chooses its successor on entry, so it has a copy for each, with a duration of its own.
    """
    looping, staying, moves = _loops(graph, probabilities)
    moves = moves[np.argsort(graph.sources[moves], kind="stable")]
    sources, targets = graph.sources[moves], graph.targets[moves]
    choices = np.append(table.add(probabilities[moves], sources - OUTSIDE), CERTAIN)
    # A copy for each move but those from the start; one more "move" stands for the end.
    starts, leaving = sources == OUTSIDE, np.append(np.where(sources < 0, len(graph), sources), -1)
    copies = np.append(np.where(starts, OUTSIDE, np.arange(len(moves)) - starts.sum()), OUTSIDE)
    _check_size(np.bincount(sources - OUTSIDE)[targets - OUTSIDE].sum())
    first, then = np.nonzero(targets[:, None] == leaving)
    ties = np.column_stack([np.where(starts[first], choices[first], CERTAIN), choices[then]])
    states = sources[~starts]
    split = Graph(graph.densities[states], copies[first], copies[then], ties, np.zeros(len(ties)))
    timed, loops = np.nonzero(states[:, None] == looping)
    return _counting_down(split, timed, staying[loops], table, longest)


def _counting_down(
    graph: Graph, looping: np.ndarray, staying: np.ndarray, table: TransitionBuilder, longest: int
) -> Timed:
    """`graph` has no loops; its `looping` states get those of probabilities `staying`, unrolled."""
    sizes, firsts = _rows(graph, looping, longest + 1)
    _check_size(2 * len(graph.bias) + 2 * longest * len(looping))
    # (states, longest + 1): a stay of 1 to `longest` frames, or of more.
    geometric = staying[:, None] ** np.arange(longest + 1)
    geometric[:, :-1] *= 1 - staying[:, None]
    stays = _add_rows(table, geometric.clip(_LEAST_LIKELY_STAY))
    tails = _add_rows(table, np.column_stack([staying, 1 - staying]))

    sources, targets = firsts[graph.sources], firsts[graph.targets]
    brief = np.full(len(sizes), CERTAIN)
    brief[looping] = stays[:, 0]
    timed, onward, none = sizes[graph.sources] > 1, graph.ties.T, [CERTAIN] * graph.ties.shape[1]
    rows = firsts[looping, None] + np.arange(longest + 1)
    arcs = [
        (sources, targets, *onward, brief[graph.sources]),
        (sources[timed] + 1, targets[timed], *onward[:, timed], CERTAIN),
        (rows[:, :1], rows[:, 1:], stays[:, 1:], *none),
        (rows[:, 2:-1], rows[:, 1:-2], CERTAIN, *none),
        (rows[:, -1:], rows[:, [-1, -2]], tails, *none),
    ]
    sources, targets, *ties = _joined(arcs)
    densities = np.repeat(graph.densities, sizes[:-1])
    timed_graph = Graph(densities, sources, targets, np.column_stack(ties), np.zeros(len(sources)))
    return Timed(timed_graph, stays[:, :-1])


def mean_stays(graph: Graph, probabilities: np.ndarray) -> np.ndarray:
    """In frames, of each state that loops."""
    return 1 / (1 - _loops(graph, probabilities)[1])


def _loops(graph: Graph, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The states that loop, the probabilities that they do, and all the other arcs."""
    loops = (graph.sources == graph.targets) & (graph.sources != OUTSIDE)
    return graph.sources[loops], probabilities[loops], np.flatnonzero(~loops)


def _rows(graph: Graph, looping: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """How many nodes each state becomes, and the first of them. `OUTSIDE` indexes both too."""
    sizes = np.ones(len(graph) + 1, int)
    sizes[looping] = size
    firsts = sizes.cumsum() - sizes
    firsts[OUTSIDE] = OUTSIDE
    return sizes, firsts


def _add_rows(table: TransitionBuilder, weights: np.ndarray) -> np.ndarray:
    """One new distribution for each row of `weights`; returns their entries, in its shape."""
    if not weights.size:
        return np.zeros(weights.shape, int)
    groups = np.repeat(np.arange(len(weights)), weights.shape[1])
    return table.add(weights.ravel(), groups).reshape(weights.shape)


def _joined(kinds: list[tuple]) -> list[np.ndarray]:
    """Columns that describe all arcs, from those of each kind of arc, which broadcast."""
    spread = [np.broadcast_arrays(*kind) for kind in kinds]
    return [np.concatenate(column, axis=None) for column in zip(*spread, strict=True)]


def _check_size(arcs: int) -> None:
    if arcs > MOST_ARCS:
        raise UsageError(
            f"a model would have {arcs:,} arcs, and the limit is {MOST_ARCS:,}:"
            " use fewer states, a lower --order, a shorter --max-duration"
            " or a sparser topology"
        )
