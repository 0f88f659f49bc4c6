"""The basic shapes of a model."""

import numpy as np

from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.transitions import CERTAIN, TransitionBuilder


def tied_graph(
    densities: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    table: TransitionBuilder,
) -> Graph:
    """A graph whose arcs out of each state form a new distribution, in proportion to `weights`."""
    ties = table.add(weights, sources - OUTSIDE)
    return Graph(densities, sources, targets, ties[:, None], np.zeros(len(ties)))


def left_right(densities: np.ndarray, table: TransitionBuilder, *, jump: int = 1) -> Graph:
    """Start in the first state, stay or advance, and end in the last.

    A move may advance by up to `jump` states; 2 makes it Bakis's model.
    """
    count = len(densities)
    states = np.arange(count)
    lengths = states - states[:, None]
    jumpers, landings = np.nonzero((lengths > 1) & (lengths <= jump))
    sources = np.concatenate([[OUTSIDE], states, states, jumpers])
    targets = np.concatenate([[0], states, states[1:], [OUTSIDE], landings])
    # Staying and advancing start equal, as in Kim, Sin and Kim, so the densities decide the path.
    weights = np.concatenate([np.ones(2 * count + 1), 0.1 / (landings - jumpers - 1)])
    return tied_graph(densities, sources, targets, weights, table)


def ergodic(densities: np.ndarray, table: TransitionBuilder) -> Graph:
    """Any state may begin, follow any other, and end."""
    nodes = np.arange(OUTSIDE, len(densities))
    # The first pair would lead from start to end with no frame.
    sources, targets = np.repeat(nodes, len(nodes))[1:], np.tile(nodes, len(nodes))[1:]
    weights = np.where(sources == targets, float(len(nodes)), 1.0)
    return tied_graph(densities, sources, targets, weights, table)


def from_matrix(
    start: np.ndarray, moves: np.ndarray, final: np.ndarray | None, table: TransitionBuilder
) -> Graph:
    """State `n` emits from density `n`. Arcs are the entries above 0 of the (states, ...) weights.

    Without `final`, a sequence may stop anywhere at no cost, as in Rabiner's model.
    """
    count = len(moves)
    matrix = np.zeros((count + 1, count + 1))  # the last row and column are OUTSIDE
    matrix[:count, :count], matrix[OUTSIDE, :count] = moves, start
    matrix[:count, OUTSIDE] = 0.0 if final is None else final
    rows, columns = np.nonzero(matrix)
    ties = table.add(matrix[rows, columns], rows)
    if final is None:
        rows, columns = np.r_[rows, :count], np.r_[columns, [count] * count]
        ties = np.r_[ties, [CERTAIN] * count]
    sources, targets = (np.where(ends == count, OUTSIDE, ends) for ends in (rows, columns))
    return Graph(np.arange(count), sources, targets, ties[:, None], np.zeros(len(ties)))


def chains(graph: Graph) -> list[np.ndarray]:
    """The states of each alternative path through a left-to-right graph, earliest first.

    Their numbers do not tell: a higher order, for one, numbers them by arc.
    """
    sources, targets = graph.sources, graph.targets
    onward = (sources != OUTSIDE) & (targets != OUTSIDE) & (sources != targets)
    sources, targets = sources[onward], targets[onward]
    remaining = np.zeros(len(graph), int)  # the most states that can follow each
    paths = np.arange(len(graph))  # the lowest state that each is connected with
    for _ in range(len(graph)):
        before = remaining.copy(), paths.copy()
        np.maximum.at(remaining, sources, remaining[targets] + 1)
        np.minimum.at(paths, sources, paths[targets])
        np.minimum.at(paths, targets, paths[sources])
        if np.array_equal(before, (remaining, paths)):
            break
    order = np.argsort(-remaining, kind="stable")
    return [order[paths[order] == path] for path in np.unique(paths)]
