"""The written descriptions of the jamo, read from `strokes.toml`.

Points of the plane are complex numbers here, x + iy with y down.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

Box = tuple[complex, complex]  # top left and bottom right
WHOLE: Box = (0j, 1 + 1j)


class Move(NamedTuple):
    """A move of the pen, inside the unit square."""

    start: complex
    end: complex
    lifted: bool
    curves_on: bool = False  # into the next move, with no corner


class Part(NamedTuple):
    """A shape, by the ways to write it, and its box within the jamo."""

    box: Box
    ways: tuple[tuple[Move, ...], ...]


Form = tuple[Part, ...]


def place(point: Any, box: Box) -> Any:
    """Where a point of the unit square, or an array of them, lies when the square is `box`."""
    size = box[1] - box[0]
    return box[0] + point.real * size.real + 1j * point.imag * size.imag


@cache
def forms_of(jamo: str, all_ways: bool = True) -> tuple[Form, ...]:
    """A jamo as its parts in writing order, as one shape, or both. The school form is first.

    Without `all_ways` there is one form, and one way to write each of its parts.
    """
    tables, most = _tables(), None if all_ways else 1
    forms = []
    if jamo in tables["compounds"]:
        parts = []
        for entry in tables["compounds"][jamo]:
            name, top_left, bottom_right = entry.rsplit(maxsplit=2)
            box = _point(top_left), _point(bottom_right)
            for (low, high), ways in forms_of(name, all_ways)[0]:
                parts.append(Part((place(low, box), place(high, box)), ways))
        forms.append(tuple(parts))
    if jamo in tables["shapes"]:
        forms.append((Part(WHOLE, tuple(map(way_of, tables["shapes"][jamo][:most]))),))
    return tuple(forms[:most])


@cache
def _tables() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((files("recognizer.hangul") / "strokes.toml").read_text("utf-8"))


def _point(digits: str) -> complex:
    return complex(int(digits[0]), int(digits[1])) / 9


def way_of(text: str) -> tuple[Move, ...]:
    """The moves of one way of writing. The pen curves through points in brackets."""
    points = []
    for stroke in text.split("/"):
        found = re.findall(r"(\d\d)(?=([^(]*\))?)", stroke)
        for at, (digits, bracket) in enumerate(found * 2 if len(found) == 1 else found):
            points.append((_point(digits), at == 0, bool(bracket)))
    return tuple(Move(start, *rest) for (start, _, _), rest in pairwise(points))
