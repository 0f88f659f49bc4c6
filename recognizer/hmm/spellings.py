"""Classes spelled in shared units, such as syllables in jamo or words in phones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recognizer.hmm.compose import chain
from recognizer.hmm.graph import Graph, GraphPack
from recognizer_features.base.stored import stored

NO_UNIT = -1


@stored("spellings")
@dataclass(frozen=True, eq=False)
class Spellings:
    """Indexing gives a class's graph: its units' graphs, one after another.

    `names` go with `units` and may repeat. Each row of `table` (classes, longest) lists a class's
    units, and is padded at its end with `NO_UNIT`. The negative index `~unit` stands for that
    unit alone, so that it can be trained on examples of its own.
    """

    names: tuple[str, ...]
    units: GraphPack
    table: np.ndarray

    @classmethod
    def of(
        cls, names: Sequence[str], units: Sequence[Graph], spellings: Sequence[Sequence[int]]
    ) -> Self:
        """`spellings` has the indices into `units` of each class."""
        table = np.full((len(spellings), max(map(len, spellings))), NO_UNIT, np.int32)
        for row, spelling in zip(table, spellings, strict=True):
            row[: len(spelling)] = spelling
        return cls(tuple(names), GraphPack.of(units), table)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, index: int) -> Graph:
        first, *rest = self.spelling(index)
        return chain([self.unit_graphs[first], *([self._ending(tuple(rest))] if rest else [])])

    def _ending(self, units: tuple[int, ...]) -> Graph:
        """Many classes differ only in their first unit, so the rest is put together once."""
        if units not in self._endings:
            self._endings[units] = chain([self.unit_graphs[unit] for unit in units])
        return self._endings[units]

    @cached_property
    def _endings(self) -> dict[tuple[int, ...], Graph]:
        return {}

    def spelling(self, index: int) -> list[int]:
        if index < 0:
            return [~index]
        return [unit for unit in self.table[index].tolist() if unit != NO_UNIT]

    def unit_names(self, index: int) -> Sequence[str]:
        units = self.spelling(index)
        return [self.names[unit] for unit in units for _ in range(len(self.unit_graphs[unit]))]

    @cached_property
    def unit_graphs(self) -> list[Graph]:
        return [self.units[unit] for unit in range(len(self.units))]
