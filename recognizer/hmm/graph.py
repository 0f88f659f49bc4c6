"""A hidden Markov model's shape: states that name densities, and arcs between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from recognizer.errors import InputError
from recognizer.hmm.kernels import shortest_path
from recognizer.hmm.transitions import CERTAIN, Transitions
from recognizer_features.base.stored import stored

# As a source, the start of a sequence; as a target, its end.
OUTSIDE = -1


class Layout(NamedTuple):
    """A graph as the kernels read it. Node `states` stands for `OUTSIDE`."""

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
        return self.bias + transitions.log_probabilities[self.ties].sum(axis=1)

    def matrix(self, transitions: Transitions) -> np.ndarray:
        """(states + 1, states + 1) weights from row to column; the last of each is `OUTSIDE`."""
        matrix = np.zeros((len(self) + 1, len(self) + 1))
        np.add.at(matrix, (self.sources, self.targets), np.exp(self.weights(transitions)))
        return matrix

    @cached_property
    def used_densities(self) -> np.ndarray:
        return np.unique(self.densities)

    @cached_property
    def layout(self) -> Layout:
        nodes = len(self) + 1
        ends = np.stack([self.sources, self.targets])
        # The kernels do not check bounds.
        if ends.min() < OUTSIDE or ends.max() >= len(self):
            raise InputError("an arc of the model names a state that it does not have")
        sources, targets = ends % nodes
        order = np.argsort(targets, kind="stable")
        first_arc = np.searchsorted(targets[order], np.arange(nodes + 1))
        return Layout(order, first_arc.astype(np.uint32), sources[order].astype(np.uint32))

    @cached_property
    def shortest(self) -> int:
        """The fewest frames that lead from start to end."""
        return shortest_path(self.layout.first_arc, self.layout.sources)


def stack_ties(ties: Sequence[np.ndarray]) -> np.ndarray:
    """Join (arcs, width) tables of different widths."""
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
