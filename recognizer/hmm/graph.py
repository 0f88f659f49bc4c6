"""A hidden Markov model's shape: states that name densities, and arcs between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from recognizer.errors import InputError
from recognizer.hmm.kernels import shortest_paths
from recognizer.hmm.transitions import CERTAIN, Transitions
from recognizer_features.base.stored import stored

# As a source, the start of a sequence; as a target, its end.
OUTSIDE = -1
_LONGEST_JUMP = 100  # so a step through the band cannot grow a mass by more than is taken off it
_SPARSEST_DIAGONAL = 0.25  # arcs a state; fewer are sooner followed one by one


class Layout(NamedTuple):
    """A graph as the beam search reads it. Node `states` stands for `OUTSIDE`."""

    order: np.ndarray  # (arcs,) the graph's arcs, sorted by target
    first_arc: np.ndarray  # (states + 2,) where each node's incoming arcs begin in that order
    sources: np.ndarray  # (arcs,) in that order


@stored("graph")
@dataclass(frozen=True, eq=False)
class Graph:
    """Each state emits one frame from its entry of `densities` (states,).

    Arc `a` runs from `sources[a]` to `targets[a]`; arcs from and to `OUTSIDE` carry the start and
    final weights. Its log weight is `bias[a]` plus the log probabilities of the transition entries
    `ties[a]` (arcs, width). A graph holds no parameters, so training never rebuilds it.
    """

    densities: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    ties: np.ndarray
    bias: np.ndarray

    def __len__(self) -> int:
        return len(self.densities)

    def weights(self, transitions: Transitions) -> np.ndarray:
        """Each arc's log weight, (arcs,)."""
        return _weights(self.bias, self.ties, transitions)

    def matrix(self, transitions: Transitions) -> np.ndarray:
        """(states + 1, states + 1) weights from row to column; the last of each is `OUTSIDE`."""
        matrix = np.zeros((len(self) + 1, len(self) + 1))
        np.add.at(matrix, (self.sources, self.targets), np.exp(self.weights(transitions)))
        return matrix

    @cached_property
    def used_densities(self) -> np.ndarray:
        return _distinct(self.densities)

    @cached_property
    def pack(self) -> "GraphPack":
        """Of this graph alone."""
        return GraphPack.of([self])

    @cached_property
    def layout(self) -> Layout:
        nodes = len(self) + 1
        _check_ends(self.sources, self.targets, len(self))
        sources, targets = self.sources % nodes, self.targets % nodes
        order = np.argsort(targets, kind="stable")
        first_arc = np.searchsorted(targets[order], np.arange(nodes + 1))
        return Layout(order, first_arc.astype(np.uint32), sources[order].astype(np.uint32))

    @property
    def shortest(self) -> int:
        """The fewest frames that lead from start to end."""
        return int(self.pack.shortest[0])


def _distinct(densities: np.ndarray) -> np.ndarray:
    """`np.unique`, which hashes and is slower on indices that are nearly in order."""
    ordered = np.sort(densities)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _weights(bias: np.ndarray, ties: np.ndarray, transitions: Transitions) -> np.ndarray:
    # Column by column, since numpy is slow to sum short rows.
    return sum((transitions.log_probabilities.take(column) for column in ties.T), bias)


def _check_ends(sources: np.ndarray, targets: np.ndarray, states: np.ndarray | int) -> None:
    """The kernels do not check bounds."""
    if (
        np.minimum(sources, targets).min() < OUTSIDE
        or (np.maximum(sources, targets) >= states).any()
    ):
        raise InputError("an arc of the model names a state that it does not have")


def stack_ties(ties: Sequence[np.ndarray]) -> np.ndarray:
    """Join (arcs, width) tables of different widths."""
    if len({table.shape[1] for table in ties}) == 1:
        return np.concatenate(ties, dtype=np.int32)
    stacked = np.full((sum(map(len, ties)), max(t.shape[1] for t in ties)), CERTAIN, np.int32)
    row = 0
    for table in ties:
        stacked[row : row + len(table), : table.shape[1]] = table
        row += len(table)
    return stacked


@stored("graph-pack")
@dataclass(frozen=True, eq=False)
class GraphPack:
    """Thousands of graphs in a few arrays, so that a large model loads at once.

    The fields are those of `Graph`, end to end; `offsets` (graphs + 1, 2) are of states and arcs.
    """

    densities: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    ties: np.ndarray
    bias: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, graphs: Sequence[Graph]) -> Self:
        return cls(
            np.concatenate([graph.densities for graph in graphs]).astype(np.int32),
            np.concatenate([graph.sources for graph in graphs]).astype(np.int32),
            np.concatenate([graph.targets for graph in graphs]).astype(np.int32),
            stack_ties([graph.ties for graph in graphs]),
            np.concatenate([graph.bias for graph in graphs]),
            np.cumsum([(0, 0), *((len(graph), len(graph.bias)) for graph in graphs)], axis=0),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Graph:
        states, arcs = map(slice, self.offsets[index], self.offsets[index + 1])
        return Graph(
            self.densities[states],
            self.sources[arcs],
            self.targets[arcs],
            self.ties[arcs],
            self.bias[arcs],
        )

    def unit_names(self, index: int) -> Sequence[str]:
        return ()

    def weights(self, transitions: Transitions) -> np.ndarray:
        return _weights(self.bias, self.ties, transitions)

    @cached_property
    def used_densities(self) -> np.ndarray:
        return _distinct(self.densities)

    @cached_property
    def sizes(self) -> np.ndarray:
        """(graphs, 2) states and arcs."""
        sizes, ends = self.offsets[1:] - self.offsets[:-1], self.offsets[[0, -1]].tolist()
        arcs = {len(each) for each in (self.sources, self.targets, self.ties, self.bias)}
        # The kernels do not check bounds.
        if ends != [[0, 0], [len(self.densities), *arcs]] or sizes.min() < 0:
            raise InputError("the model's graphs do not add up to its states and arcs")
        return sizes

    @cached_property
    def shortest(self) -> np.ndarray:
        """(graphs,) the fewest frames that lead from start to end; 0 if none do."""
        _check_ends(self.sources, self.targets, self.sizes[:, 0].repeat(self.sizes[:, 1]))
        states = len(self.densities)
        distance = np.full(states + len(self), states + 1)
        shortest_paths(self.offsets, self.sources, self.targets, distance)
        return distance[states:] % (states + 1)

    @cached_property
    def jumps(self) -> np.ndarray:
        """The moves, in states, that many arcs make: 0, 1, 2, ..., and then ..., -2, -1."""
        moves, fewest = self.targets - self.sources, _SPARSEST_DIAGONAL * len(self.densities)
        ahead = behind = 0
        while ahead < _LONGEST_JUMP and np.count_nonzero(moves == ahead + 1) > fewest:
            ahead += 1
        while behind < _LONGEST_JUMP and np.count_nonzero(moves == -behind - 1) > fewest:
            behind += 1
        return np.array([*range(ahead + 1), *range(-behind, 0)])
