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
    leaves, enters = first.targets == OUTSIDE, second.sources == OUTSIDE
    (before,), (after,) = (~leaves).nonzero(), (~enters).nonzero()
    # Every way out of the first is fused with every way into the second.
    (out,), (into,) = leaves.nonzero(), enters.nonzero()
    out, into = out.repeat(len(into)), into[None].repeat(len(out), axis=0).ravel()
    fused = np.concatenate([first.ties[out], second.ties[into]], axis=1)
    ties = np.sort(stack_ties([first.ties[before], second.ties[after], fused]))
    # CERTAIN sorts first, so the columns that hold nothing else lead.
    width = max(1, int(np.count_nonzero(ties.max(axis=0) != CERTAIN)))
    targets = np.where(second.targets == OUTSIDE, OUTSIDE, second.targets + len(first))
    return Graph(
        np.concatenate([first.densities, second.densities]),
        np.concatenate(
            [first.sources[before], second.sources[after] + len(first), first.sources[out]]
        ),
        np.concatenate([first.targets[before], targets[after], targets[into]]),
        ties[:, -width:],
        np.concatenate(
            [first.bias[before], second.bias[after], first.bias[out] + second.bias[into]]
        ),
    )


def chain(graphs: Sequence[Graph]) -> Graph:
    """`graphs`, one after another."""
    return reduce(_then, graphs)
