"""Lines of ink for `ink_strings.py` to read: real ones, and what a script makes of them."""

import json
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import measuring
import numpy as np

from recognizer import Ink

Strokes = list[np.ndarray]


class Written(NamedTuple):
    ink: Ink
    labels: list[str]
    symbols: list[list[int]]  # the strokes of each

    @classmethod
    def of(cls, symbols: Sequence[Strokes], labels: Sequence[str]) -> "Written":
        stops = accumulate(map(len, symbols), initial=0)
        ink = Ink(tuple(stroke for symbol in symbols for stroke in symbol))
        return cls(ink, list(labels), [[*range(*own)] for own in pairwise(stops)])

    @property
    def drawings(self) -> list[Strokes]:
        return [[self.ink.strokes[at] for at in own] for own in self.symbols]

    @property
    def height(self) -> float:
        return float(np.median([np.ptp(box(each)[:, 1]) for each in self.drawings]))


def box(strokes: Sequence[np.ndarray]) -> np.ndarray:
    points = np.concatenate(strokes)
    return np.array([points.min(axis=0), points.max(axis=0)])


def written_numbers(validation: bool) -> list[Written]:
    text = (measuring.corpora() / "numbers/numbers.jsonl").read_text()
    records = map(json.loads, text.splitlines())
    own = (each for each in records if (int(each["writer"][1:]) % 4 == 0) == validation)
    return [Written(Ink(each["strokes"]), each["label"].split(), each["symbols"]) for each in own]


def side_by_side(symbols: Sequence[Strokes], labels: Sequence[str], gaps: np.ndarray) -> Written:
    """Each symbol keeps its level, and has one of `gaps` after it."""
    x, moved = 0.0, []
    for symbol, gap in zip(symbols, gaps, strict=True):
        left, right = box(symbol)[:, 0]
        moved.append([stroke + np.array([x - left, 0]) for stroke in symbol])
        x += right - left + gap
    return Written.of(moved, labels)


def late(line: Written, rng: np.random.Generator) -> Written:
    """The last stroke of each symbol that has several is added at the end."""
    moved = [own[-1] for own in line.symbols if len(own) > 1]
    order = [at for at in range(len(line.ink.strokes)) if at not in moved] + moved
    symbols = [[order.index(at) for at in own] for own in line.symbols]
    return Written(Ink(tuple(line.ink.strokes[at] for at in order)), line.labels, symbols)


def hooked(line: Written, rng: np.random.Generator) -> Written:
    """A third of the strokes' ends get a flick of 10 to 30% of the height.

    It points to where the pen was or goes next, give or take 30 degrees, or else anywhere.
    """
    strokes, height = [stroke @ (1, 1j) for stroke in line.ink.strokes], line.height

    def flick(tip: complex, toward: complex | None) -> np.ndarray:
        angle = rng.uniform(0, 2 * np.pi) if toward is None else np.angle(toward - tip)
        reach = rng.uniform(0.1, 0.3) * height * np.exp(1j * (angle + rng.normal(0, np.pi / 6)))
        return tip + reach * np.linspace(0, 1, 4)[1 : 4 if rng.random() < 1 / 3 else 1]

    befores = [None, *(stroke[-1] for stroke in strokes[:-1])]
    afters = [*(stroke[0] for stroke in strokes[1:]), None]
    paths = [
        np.r_[flick(own[0], before)[::-1], own, flick(own[-1], after)]
        if abs(own - own[0]).max() > 0.15 * height
        else own
        for before, own, after in zip(befores, strokes, afters, strict=True)
    ]
    return line._replace(ink=Ink(tuple(np.column_stack([z.real, z.imag]) for z in paths)))


def joined(line: Written, rng: np.random.Generator, share: float = 0.5) -> Written:
    """The pen stays down between one pair of neighbours, and between a `share` of the others.

    Half the ligatures are straight, and half bow by up to 15% of their length.
    """
    first, *others = line.drawings
    strokes, symbols, surely = [*first], [[*range(len(first))]], rng.integers(len(others))
    for at, symbol in enumerate(others):
        if at == surely or rng.random() < share:
            start, stop, shares = strokes[-1][-1], symbol[0][0], np.linspace(0, 1, 8)[1:-1, None]
            bow = rng.uniform(-0.15, 0.15) * rng.integers(2) * (stop - start)[::-1] * (1, -1)
            ligature = start + shares * (stop - start) + 4 * shares * (1 - shares) * bow
            symbol = [np.vstack([strokes.pop(), ligature, symbol[0]]), *symbol[1:]]
        symbols.append([*range(len(strokes), len(strokes) + len(symbol))])
        strokes += symbol
    return Written(Ink(tuple(strokes)), line.labels, symbols)


def turned(line: Written, rng: np.random.Generator, degrees: float = 20) -> Written:
    """The whole line, turned up or down."""
    angle = np.radians(degrees) * rng.choice([-1, 1])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return line._replace(ink=Ink(tuple(stroke @ turn for stroke in line.ink.strokes)))


def climbing(line: Written, rng: np.random.Generator) -> Written:
    """The line rises or falls by 20 degrees, and its symbols stay upright."""
    rise = np.array([0, np.tan(np.radians(20)) * rng.choice([-1, 1])])
    moved = [[stroke + rise * box(own)[:, 0].mean() for stroke in own] for own in line.drawings]
    return Written.of(moved, line.labels)


def stacked(lines: Sequence[Written], rng: np.random.Generator) -> Written:
    """One below the other at one size, 10 to 80% of their height apart, and a little indented."""
    y, symbols = 0.0, []
    for line in lines:
        (low, high), height = box(line.ink.strokes), line.height
        corner = np.array([rng.uniform(0, 1), y])
        symbols += [[(stroke - low) / height + corner for stroke in own] for own in line.drawings]
        y += (high - low)[1] / height + rng.uniform(0.1, 0.8)
    return Written.of(symbols, [label for line in lines for label in line.labels])


def marked(line: Written, rng: np.random.Generator, marks: str = ".-") -> Written:
    """With a minus in front, or a point or a comma between two symbols, written last."""
    mark, drawings, height = rng.choice([*marks]), line.drawings, line.height
    place = 0 if mark == "-" else int(rng.integers(1, len(drawings)))
    after = box(drawings[place])
    if mark == "-":
        tip = np.array([after[0, 0] - rng.uniform(0.1, 0.3) * height, after[:, 1].mean()])
        shape = np.array([[-rng.uniform(0.25, 0.7), rng.normal(0, 0.03)], [0, 0]])
    else:
        before, room = box(drawings[place - 1]), np.array([0.2 * height, 0])
        drawings[place:] = [[stroke + room for stroke in own] for own in drawings[place:]]
        tip = np.array([before[1, 0] + after[0, 0] + room[0], before[1, 1] + after[1, 1]]) / 2
        comma = np.array([[0.1, -0.3], [0.1, 0.2], [-0.25, 0.7]]) * rng.uniform(0.2, 0.45)
        shape = comma if mark == "," else rng.normal(0, 0.02, (rng.integers(1, 5), 2))
    made = Written.of([*drawings, [tip + height * (shape + rng.normal(0, (0, 0.05)))]], [])
    symbols = [*made.symbols[:place], made.symbols[-1], *made.symbols[place:-1]]
    return Written(made.ink, [*line.labels[:place], str(mark), *line.labels[place:]], symbols)
