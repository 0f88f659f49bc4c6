"""The network search: the best path of every spelled class at once, and so the true N best.

Each spelling is cut in two. The beginnings form a tree that is searched forward in time, and the
endings another that is searched backward. A class's score is the best sum of its two halves over
the frame at which they meet. Nothing is pruned, yet the work grows with the number of different
halves and not with the number of classes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.errors import InputError
from recognizer.hmm.compose import optional
from recognizer.hmm.graph import Graph
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.spellings import NO_UNIT, Spellings
from recognizer.hmm.transitions import Transitions
from recognizer_features.base.compiled import kernel
from recognizer_features.base.stored import stored


class _Tree(NamedTuple):
    """Node 0 is the root. Node `n + 1` is unit `units[n]` after node `parents[n]`."""

    parents: np.ndarray  # (nodes - 1,)
    units: np.ndarray  # (nodes - 1,)
    leaves: np.ndarray  # (rows,) the node at which each row ends

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        """The tree in which `rows` (rows, length) of units share their beginnings."""
        parents, units = np.zeros(0, np.int64), np.zeros(0, np.int64)
        leaves = np.zeros(len(rows), np.int64)
        for column in rows.T:
            going, base = column != NO_UNIT, int(column.max()) + 2
            pairs, which = np.unique(leaves[going] * base + column[going], return_inverse=True)
            leaves[going] = len(units) + 1 + which
            parents, units = np.r_[parents, pairs // base], np.r_[units, pairs % base]
        return cls(parents, units, leaves)


class _Units(NamedTuple):
    """The units' layouts end to end. Each has one node more than it has states."""

    first_node: np.ndarray  # (units + 1,)
    first_arc: np.ndarray  # (nodes + 1,)
    sources: np.ndarray  # (arcs,) counted from the unit's first node
    weights: np.ndarray  # (arcs,)
    densities: np.ndarray  # (nodes,)

    @classmethod
    def of(cls, graphs: list[Graph], transitions: Transitions) -> Self:
        arcs_into = np.concatenate([np.diff(graph.layout.first_arc) for graph in graphs])
        return cls(
            np.cumsum([0, *(len(graph) + 1 for graph in graphs)]).astype(np.uint32),
            np.r_[0, np.cumsum(arcs_into)].astype(np.uint32),
            np.concatenate([graph.layout.sources for graph in graphs]),
            np.concatenate([graph.weights(transitions)[graph.layout.order] for graph in graphs]),
            np.concatenate([np.append(graph.densities, 0) for graph in graphs]),
        )


@kernel
def _search_tree(
    parents: np.ndarray,
    units: np.ndarray,
    first_node: np.ndarray,
    first_arc: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    densities: np.ndarray,
    scores: np.ndarray,
) -> np.ndarray:
    """(nodes, frames + 1): the best score of having left each node after so many frames."""
    frames = scores.shape[1]
    left = np.full((len(units) + 1, frames + 1), -np.inf)
    left[0, 0] = 0.0
    level, next_level = np.empty(len(densities)), np.empty(len(densities))
    for node in range(len(units)):
        first = first_node[units[node]]
        outside = np.uint64(first_node[units[node] + 1] - first - 1)
        level[:outside] = -np.inf
        for frame in range(np.uint64(frames + 1)):
            level[outside] = left[parents[node], frame]
            for state in range(np.uint64(0 if frame < frames else outside), outside + np.uint64(1)):
                best = -np.inf
                for arc in range(first_arc[first + state], first_arc[first + state + np.uint64(1)]):
                    best = max(best, level[sources[arc]] + weights[arc])
                if state == outside:
                    left[node + 1, frame] = best
                else:
                    next_level[state] = best + scores[np.uint64(densities[first + state]), frame]
            level, next_level = next_level, level
    return left


@kernel
def _meet(
    forward: np.ndarray, backward: np.ndarray, heads: np.ndarray, tails: np.ndarray
) -> np.ndarray:
    """(classes,): the best sum of each class's two halves, over the frame at which they meet."""
    totals = np.empty(len(heads))
    for index in range(len(heads)):
        head, tail, best = forward[heads[index]], backward[tails[index]], -np.inf
        for frame in range(len(head)):
            best = max(best, head[frame] + tail[frame])
        totals[index] = best
    return totals


class Network:
    """All the classes of a set of spelled models, ready to be searched."""

    def __init__(self, hmms: HmmSet) -> None:
        spellings = hmms.graphs.words
        if not isinstance(spellings, Spellings):
            raise InputError("only classes that are spelled in units can be searched as a network")
        graphs, table = spellings.unit_graphs, spellings.table
        if hmms.graphs.silence is not None:
            pauses = np.full((len(table), 1), len(graphs))
            graphs, table = (
                [*graphs, optional(hmms.graphs.silence)],
                np.hstack([pauses, table, pauses]),
            )
        sizes = np.array([len(graph) for graph in graphs])
        cuts = (
            (_Tree.of(table[:, :cut]), _Tree.of(table[:, cut:][:, ::-1]))
            for cut in range(table.shape[1] + 1)
        )
        self._heads, self._tails = min(cuts, key=lambda two: sum(sizes[t.units].sum() for t in two))
        self._forward = _Units.of(graphs, hmms.transitions)
        reverse = [replace(each, sources=each.targets, targets=each.sources) for each in graphs]
        self._backward = _Units.of(reverse, hmms.transitions)
        self._emissions = hmms.emissions
        # The kernel does not check bounds.
        densities = self._forward.densities
        if densities.min() < 0 or densities.max() >= len(hmms.emissions) or table.min() < NO_UNIT:
            raise InputError("the model names a density or a unit that it does not have")

    def scores(self, sequence: Sequences) -> np.ndarray:
        """(classes,) log scores of one sequence's best paths; -inf where it is too short."""
        values = self._emissions.score(sequence, np.arange(len(self._emissions))).values
        heads, tails = self._heads, self._tails
        forward = _search_tree(heads.parents, heads.units, *self._forward, values)
        backward = _search_tree(tails.parents, tails.units, *self._backward, values[:, ::-1].copy())
        return _meet(forward, backward[:, ::-1].copy(), heads.leaves, tails.leaves)


_networks: WeakKeyDictionary[HmmSet, Network] = WeakKeyDictionary()


@stored("network-search")
@dataclass(frozen=True)
class NetworkSearch:
    """Finds the `best` classes by the score of their best paths."""

    best: int

    def candidates(self, hmms: HmmSet, sequences: Sequences) -> np.ndarray:
        """(sequences, best) classes, the likeliest first."""
        if hmms not in _networks:
            _networks[hmms] = Network(hmms)
        scores = (_networks[hmms].scores(sequences.part(i, i + 1)) for i in range(len(sequences)))
        return np.stack([np.argsort(-each, kind="stable")[: self.best].copy() for each in scores])
