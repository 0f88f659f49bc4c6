"""The models of all classes: their graphs, and the parameters that the graphs share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Protocol

import numpy as np

from recognizer.core.bank import Emissions, Scores
from recognizer.core.sequences import Sequences
from recognizer.hmm.compose import chain, optional
from recognizer.hmm.graph import Graph, GraphPack
from recognizer.hmm.inference import Alignment, Paths, align, best_paths
from recognizer.hmm.transitions import Transitions
from recognizer_features.base.stored import stored

# A class, or a string of them.
Target = int | tuple[int, ...]


class Words(Protocol):
    """One graph for each class: a `GraphPack`, or spellings in shared units."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> Graph: ...

    def unit_names(self, index: int) -> Sequence[str]:
        """The unit that each state of a class belongs to; empty if classes are not spelled."""


@stored("class-graphs")
@dataclass(frozen=True, eq=False)
class ClassGraphs:
    """Indexing gives a class's word, or several in a row, with optional `silence` around each."""

    words: Words
    silence: Graph | None = None

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, index: Target) -> Graph:
        if index not in self._built:
            self._built[index] = chain([part for part in self._parts(index) if part is not None])
        return self._built[index]

    def pack(self, classes: np.ndarray) -> GraphPack:
        pack, new = self._packed(classes), classes[self._shortest[classes] < 0]
        if len(new):
            self._shortest[new] = (pack if len(new) == len(pack) else self._packed(new)).shortest
        # Each drawing has a pack of its own, and finding these is slow where numba is missing.
        vars(pack)["shortest"] = self._shortest[classes]
        return pack

    def _packed(self, classes: np.ndarray) -> GraphPack:
        return GraphPack.of([self[target] for target in classes.tolist()])

    @cached_property
    def _shortest(self) -> np.ndarray:
        """(classes,) as `GraphPack.shortest`, or -1 until a class is first packed."""
        return np.full(len(self), -1)

    @cached_property
    def whole_pack(self) -> GraphPack:
        return self.pack(np.arange(len(self)))

    def places(self, index: Target) -> np.ndarray:
        """Where each state of that graph is: 2k + 1 in word k, and 2k in the pause before it."""
        sizes = [0 if part is None else len(part) for part in self._parts(index)]
        return np.repeat(np.arange(len(sizes)), sizes)

    def _parts(self, index: Target) -> list[Graph | None]:
        said = index if isinstance(index, tuple) else (index,)
        return [self._pause, *(part for word in said for part in (self.words[word], self._pause))]

    @cached_property
    def _pause(self) -> Graph | None:
        return None if self.silence is None else optional(self.silence)

    @cached_property
    def _built(self) -> dict[Target, Graph]:
        return {}

    def __reduce__(self) -> tuple[type, tuple[Words, Graph | None]]:
        # What was built is cheaper to build again than to send to a worker.
        return type(self), (self.words, self.silence)

    def is_silence(self, densities: np.ndarray) -> np.ndarray:
        if self.silence is None:
            return np.zeros(densities.shape, bool)
        return (densities[..., None] == self.silence.densities).any(axis=-1)

    def describe(
        self, index: int, states: np.ndarray
    ) -> tuple[np.ndarray, tuple[tuple[str, int, int], ...]]:
        """For a path `states` (frames,) of a class: the word's own states, and its units' frames.

        States that share a density, as the steps of a duration do, get one number; silence gets -1.
        """
        densities = self[index].densities[states]
        spoken = ~self.is_silence(densities)
        own = list(dict.fromkeys(self.words[index].densities.tolist()))
        numbers = np.full(len(states), -1)
        numbers[spoken] = [own.index(density) for density in densities[spoken]]
        units = []
        if names := self.words.unit_names(index):
            first = 0 if self.silence is None else len(self.silence)
            frames = np.flatnonzero(spoken).tolist()
            for name, run in groupby(frames, lambda frame: names[states[frame] - first]):
                stay = list(run)
                units.append((name, stay[0], stay[-1] + 1))
        return numbers, tuple(units)


@stored("hmm-set")
@dataclass(frozen=True, eq=False)
class HmmSet:
    graphs: ClassGraphs
    transitions: Transitions
    emissions: Emissions

    def align(
        self, target: Target, sequences: Sequences, best_path: bool
    ) -> tuple[Scores, Alignment]:
        """`sequences` scored on the densities of `target`, and aligned with its graph."""
        graph = self.graphs[target]
        scores = self.emissions.score(sequences, graph.used_densities)
        return scores, align(graph, self.transitions, scores, best_path=best_path)

    def decode(self, target: Target, sequences: Sequences) -> tuple[Scores, Paths]:
        """Like `align`, for the best path of each sequence."""
        graph = self.graphs[target]
        scores = self.emissions.score(sequences, graph.used_densities)
        only = np.zeros((len(sequences), 1), int)
        return scores, best_paths(graph.pack, self.transitions, scores, only)
