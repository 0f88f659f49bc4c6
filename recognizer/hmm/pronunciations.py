"""Classes that may each be spelled in more than one way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.hmm.compose import either
from recognizer.hmm.graph import Graph
from recognizer.hmm.spellings import Spellings
from recognizer_features.base.stored import stored


@stored("pronunciations")
@dataclass(frozen=True, eq=False)
class Pronunciations(Spellings):
    """`first_row` (classes + 1,) divides `table`. A class is any one of its rows, evenly."""

    first_row: np.ndarray

    def __len__(self) -> int:
        return len(self.first_row) - 1

    def __getitem__(self, index: int) -> Graph:
        return either([Spellings.__getitem__(self, row) for row in self._rows(index)])

    def unit_names(self, index: int) -> Sequence[str]:
        return [name for row in self._rows(index) for name in Spellings.unit_names(self, row)]

    def _rows(self, index: int) -> range:
        return range(len(self.table))[self.first_row[index] : self.first_row[index + 1]]
