"""Larger graphs from smaller ones. States keep their order, densities and ties."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from recognizer.hmm.graph import OUTSIDE, Graph, stack_ties
from recognizer.hmm.transitions import CERTAIN

_NOTHING = Graph(
    densities=np.zeros(0, np.int32),
    sources=np.array([OUTSIDE]),
    targets=np.array([OUTSIDE]),
    ties=np.array([[CERTAIN]]),
    bias=np.zeros(1),
)


def _side_by_side(graphs: Sequence[Graph]) -> Graph:
    shifts = np.repeat(np.cumsum([0, *map(len, graphs[:-1])]), [len(g.bias) for g in graphs])

    def shifted(ends: list[np.ndarray]) -> np.ndarray:
        joined = np.concatenate(ends)
        return np.where(joined == OUTSIDE, OUTSIDE, joined + shifts)

    return Graph(
        np.concatenate([graph.densities for graph in graphs]),
        shifted([graph.sources for graph in graphs]),
        shifted([graph.targets for graph in graphs]),
        stack_ties([graph.ties for graph in graphs]),
        np.concatenate([graph.bias for graph in graphs]),
    )


def either(graphs: Sequence[Graph], choices: np.ndarray | None = None) -> Graph:
    """One of `graphs`, chosen by the transition entries `choices` (graphs,), or else evenly."""
    joined = _side_by_side(graphs)
    starts = joined.sources == OUTSIDE
    if choices is None:
        return replace(joined, bias=joined.bias - starts * np.log(len(graphs)))
    chosen = np.repeat(choices, [len(graph.bias) for graph in graphs])
    return replace(joined, ties=np.column_stack([joined.ties, np.where(starts, chosen, CERTAIN)]))


def optional(graph: Graph) -> Graph:
    """`graph` or nothing, with equal probability."""
    return either([graph, _NOTHING])


def _then(first: Graph, second: Graph) -> Graph:
    both = _side_by_side([first, second])
    in_first = np.arange(len(both.bias)) < len(first.bias)
    leaves = in_first & (both.targets == OUTSIDE)
    enters = ~in_first & (both.sources == OUTSIDE)
    kept = ~(leaves | enters)
    # Every way out of the first is fused with every way into the second.
    out = np.repeat(np.flatnonzero(leaves), enters.sum())
    into = np.tile(np.flatnonzero(enters), leaves.sum())
    ties = np.sort(stack_ties([both.ties[kept], np.hstack([both.ties[out], both.ties[into]])]))
    width = max(1, int((ties != CERTAIN).sum(axis=1).max()))
    return Graph(
        both.densities,
        np.concatenate([both.sources[kept], both.sources[out]]),
        np.concatenate([both.targets[kept], both.targets[into]]),
        ties[:, -width:],
        np.concatenate([both.bias[kept], both.bias[out] + both.bias[into]]),
    )


def chain(graphs: Sequence[Graph]) -> Graph:
    """`graphs`, one after another."""
    return reduce(_then, graphs)
