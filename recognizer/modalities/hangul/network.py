"""The units that syllables are spelled in: initial, ligature, vowel, ligature and final."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from recognizer.hangul.descriptions import WHOLE, Box, Form, Move, forms_of
from recognizer.hangul.syllables import SYLLABLES, index_of, jamo_of, layout_of
from recognizer.hangul.synthesis import Gesture
from recognizer.hmm.compose import chain, either
from recognizer.hmm.graph import Graph
from recognizer.hmm.spellings import Spellings
from recognizer.hmm.topology import left_right
from recognizer.hmm.transitions import TransitionBuilder

LIGATURE = "ligature"


class Unit(NamedTuple):
    position: int  # in the spelling: the jamo are at 0, 2 and 4
    name: str
    context: Hashable


def units_of(syllable: str, by_layout: bool) -> list[Unit]:
    """With `by_layout`, a jamo has a model for each part of the square that it may lie in."""
    jamo = jamo_of(syllable)
    layout = layout_of(jamo)
    names = [name for letter in jamo for name in (LIGATURE, letter)][1:]
    initial, vowel = layout if by_layout else (None, None)
    return list(map(Unit, range(len(names)), names, (initial, layout, vowel, layout, None)))


class SyllableNetwork:
    """The untrained graphs of all syllables, in `spellings`, tied to entries of `table`.

    Each move of a description is a state. The ways to write a jamo are parallel paths, and share
    the density of any move that they have in common.
    """

    def __init__(self, by_layout: bool, all_ways: bool) -> None:
        self.all_ways = all_ways
        self.table = TransitionBuilder()
        self.densities: dict[tuple[int, Box, Move | None], int] = {}
        units: dict[Unit, int] = {}
        spellings = [
            [units.setdefault(unit, len(units)) for unit in units_of(syllable, by_layout)]
            for syllable in SYLLABLES
        ]
        graphs = [self._graph(number, unit.name) for unit, number in units.items()]
        self.spellings = Spellings.of([unit.name for unit in units], graphs, spellings)

    def owners(self, syllable: str, gestures: list[Gesture]) -> np.ndarray:
        """The unit and the density of each gesture: (gestures, 2)."""
        spelling = self.spellings.spelling(index_of(syllable))
        keys = [(spelling[position], box, move) for position, box, move in gestures]
        return np.array([(key[0], self.densities[key]) for key in keys])

    def _graph(self, unit: int, name: str) -> Graph:
        if name == LIGATURE:
            return self._path(unit, WHOLE, (None,))
        return self._choice([self._form(unit, form) for form in forms_of(name, self.all_ways)])

    def _form(self, unit: int, form: Form) -> Graph:
        graphs: list[Graph] = []
        for box, ways in form:
            if graphs:
                graphs.append(self._path(unit, box, (None,)))
            graphs.append(self._choice([self._path(unit, box, way) for way in ways]))
        return chain(graphs)

    def _choice(self, graphs: list[Graph]) -> Graph:
        if len(graphs) == 1:
            return graphs[0]
        return either(graphs, self.table.add(np.ones(len(graphs))))

    def _path(self, unit: int, box: Box, moves: tuple[Move | None, ...]) -> Graph:
        densities = [self.densities.setdefault((unit, box, m), len(self.densities)) for m in moves]
        # No state may be skipped: one short stroke is all that tells ㅗ from ㅛ.
        return left_right(np.array(densities, np.int32), self.table)


def without_ligatures(units: tuple[tuple[str, int, int], ...]) -> list[tuple[str, int, int]]:
    """The aligned units to outline. A ligature shows as the line from one outline to the next."""
    return [unit for unit in units if unit[0] != LIGATURE]
