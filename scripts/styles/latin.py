"""Digits, Latin letters and signs to train on: described in latin.toml, or written by people."""

import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from recognizer import Ink
from recognizer.hangul.descriptions import place, way_of
from recognizer.hangul.synthesis import unsteady, written
from recognizer_features.ink.trace import Trace

_DESCRIPTIONS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
WAYS = {symbol: [*map(way_of, ways)] for symbol, ways in _DESCRIPTIONS["ways"].items()}
BOXES = {symbol: box for symbols, box in _DESCRIPTIONS["boxes"].items() for symbol in symbols}
SYMBOLS = "".join(WAYS)

_CARE = 1.8  # a letter has more points than a jamo, and they lie closer
# Standard deviations: of the logs of a symbol's width and size, and of its level.
_WIDTH, _SIZE, _LEVEL = 0.14, 0.14, 0.08
_DOT = 0.08  # of the symbol's size; half of all strokes under it are a mere tap


class Take(NamedTuple):
    ink: Ink
    label: str
    writer: str


def described(symbols: str, hands: int, rng: np.random.Generator) -> Iterator[Take]:
    """Each symbol by each of the synthetic `hands`, which take its ways in turn."""
    for hand in range(hands):
        for symbol in symbols:
            yield Take(draw(symbol, hand, rng), symbol, f"synthetic {hand}")


def draw(symbol: str, way: int, rng: np.random.Generator) -> Ink:
    """On a line at y = 1, with capitals 1 high."""
    width, top, bottom = BOXES[symbol]
    # The first way is the commonest, and so has two turns.
    moves = WAYS[symbol][way % (len(WAYS[symbol]) + 1) % len(WAYS[symbol])]
    box = 1j * top, width * rng.lognormal(0, _WIDTH) + 1j * bottom
    corners = place(unsteady(moves, rng, _CARE), box)
    size = max(np.ptp(corners.real), np.ptp(corners.imag)) * rng.lognormal(0, _SIZE)
    middle = (0, (corners.imag.min() + corners.imag.max()) / 2 + rng.normal(0, _LEVEL))
    ink, _ = written(corners, moves, rng, join=symbol not in "ij?!")
    strokes = []
    for stroke in Trace.of(ink).normalised().strokes:
        # Alone, a point has no size to be known by, so it must not have a shape either.
        tap = symbol == "." or np.ptp(stroke, axis=0).max() < _DOT * rng.integers(2)
        strokes.append(stroke[: 1 if tap else None] * size + middle)
    return Ink(tuple(strokes))


def omniglot(archive: Path) -> list[Take]:
    """The small letters of Omniglot's `strokes_background_small1.zip`, by 20 people."""
    takes = []
    with zipfile.ZipFile(archive) as files:
        for path in sorted(map(Path, files.namelist())):
            if path.match("strokes_*/Latin/character*/[0-9]*.txt"):
                text = files.read(path.as_posix()).decode().removeprefix("START")
                parts = [part.split() for part in text.split("BREAK") if part.strip()]
                strokes = (np.loadtxt(rows, delimiter=",", ndmin=2) for rows in parts)
                ink = Ink(tuple(stroke * (1, -1, 1) for stroke in strokes))  # x, y up and time
                letter = ascii_lowercase[int(path.parent.name[-2:]) - 1]
                takes.append(Take(ink, letter, f"omniglot {path.stem[-2:]}"))
    return takes
