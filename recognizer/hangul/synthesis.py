"""Synthetic handwriting: the descriptions, laid out in a square and drawn by an unsteady hand."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from recognizer.corpus import Corpus
from recognizer.hangul.descriptions import WHOLE, Box, Move, forms_of, place
from recognizer.hangul.syllables import BOXES, FINALS, PAIRS, SYLLABLES, jamo_of, layout_of
from recognizer_features.ink.trace import LIFTED, Trace
from recognizer_features.ink.variation import distorted
from recognizer_features.samples import Ink

# Standard deviations, as shares of the syllable's size,
_JAMO_EDGES = 0.045
_TREMOR = 0.004
# of a part's size,
_PART_SLANT = 0.1
_CORNERS = 0.06
# and of a move's length.
_BOW = 0.05

_ROUNDNESS = 0.6  # with which five moves make a fair circle
_PAIR_WIDER = 0.15
_OPEN_SHARE = 0.35  # of the syllables, which are given no final
_POINTS_A_MOVE = 6

T = TypeVar("T")


class Gesture(NamedTuple):
    """One move of a syllable. With no `move`, it is the pen's way to the start of a part."""

    position: int  # 0, 2 and 4 are the jamo; 1 and 3 the ligatures between them
    box: Box  # of the part, within its jamo
    move: Move | None = None


class Drawing(NamedTuple):
    """Ink, and the gesture that made each piece of it."""

    ink: Ink
    gestures: list[Gesture]
    # (gestures + 1,) where each begins. Strokes and lifts, in turn, each count as one long.
    starts: np.ndarray

    def gesture_of_frames(self, step: float) -> np.ndarray:
        """(frames,): the gesture at the middle of each `step` of the pen."""
        runs = _runs(Trace.of(self.ink).path(step)[:, LIFTED])
        shares = 1 / np.bincount(runs)[runs]
        return np.searchsorted(self.starts, np.cumsum(shares) - shares / 2) - 1


def synthetic_syllables(count: int, seed: int = 0) -> Corpus:
    """`count` random syllables, each in a different hand."""
    rng = np.random.default_rng(seed)
    labels = random_syllables(count, rng)
    return Corpus(
        samples=tuple(draw(label, rng).ink for label in labels),
        labels=tuple(labels),
        speakers=(None,) * count,
        sources=tuple(f"synthetic syllable {number}" for number in range(1, count + 1)),
    )


def random_syllables(count: int, rng: np.random.Generator) -> list[str]:
    """All jamo are equally likely, but a good share of the syllables have no final."""
    chosen = rng.integers(len(SYLLABLES), size=count)
    chosen -= chosen % len(FINALS) * (rng.random(count) < _OPEN_SHARE)
    return [SYLLABLES[index] for index in chosen]


def draw(syllable: str, rng: np.random.Generator, *, all_ways: bool = True) -> Drawing:
    """`syllable` in a random hand; without `all_ways`, each jamo is written as in school."""
    corners, gestures = _route(jamo_of(syllable), rng, all_ways)
    ink, starts = written(corners, [gesture.move for gesture in gestures], rng)
    return Drawing(ink, gestures, starts)


def unsteady(way: Sequence[Move], rng: np.random.Generator, care: float = 1.0) -> np.ndarray:
    """The corners (moves + 1,) of `way`, slanted and out of place: the less, the more `care`."""
    points = np.array([way[0].start, *(move.end for move in way)])
    slant, tilt = rng.normal(0, _PART_SLANT / care, 2)
    points += slant * (points.imag - 0.5) + 1j * tilt * (points.real - 0.5)
    return points + rng.normal(0, _CORNERS / care, 2 * len(points)).view(complex)


def written(
    corners: np.ndarray, moves: Sequence[Move | None], rng: np.random.Generator, join: bool = True
) -> tuple[Ink, np.ndarray]:
    """Ink through `corners` (moves + 1,), and the `starts` of a `Drawing`. None is a lift."""
    lifted = np.array([move is None or move.lifted for move in moves])
    if join:
        lifted &= ~_joined(abs(np.diff(corners)), rng)
    points = _curve(corners, lifted, np.array([bool(m and m.curves_on) for m in moves]), rng)
    # The points inside a lift are dropped, and a new stroke begins after each lift.
    in_air = lifted.repeat(_POINTS_A_MOVE)
    kept = ~(np.r_[False, in_air] & np.r_[in_air, False])
    bounds = np.r_[0, np.cumsum(kept)[:-1][in_air][::_POINTS_A_MOVE], kept.sum()]
    plane = np.column_stack([points.real, points.imag])[kept]
    plane = distorted(Trace(plane, bounds), rng).points

    lengths = abs(np.diff(points)).reshape(len(lifted), -1).sum(axis=1) + 1e-9
    runs = _runs(lifted)
    starts = np.r_[0, np.cumsum(lengths / np.bincount(runs, lengths)[runs])]
    return Ink(tuple(np.split(plane, bounds[1:-1]))), starts


def _runs(lifted: np.ndarray) -> np.ndarray:
    """Number the strokes and the lifts between them, from 0."""
    return np.r_[0, np.cumsum(lifted[1:] != lifted[:-1])]


def _route(
    jamo: tuple[str, ...], rng: np.random.Generator, all_ways: bool
) -> tuple[np.ndarray, list[Gesture]]:
    """The corners (gestures + 1,) that the pen goes through, and the gestures between them."""
    corners, gestures = [], []
    for slot, (letter, edges) in enumerate(zip(jamo, BOXES[layout_of(jamo)], strict=True)):
        left, top, right, bottom = rng.normal(np.divide(edges, 100), _JAMO_EDGES)
        wider = _PAIR_WIDER / 2 if letter in PAIRS else 0.0
        jamo_box = complex(left - wider, top), complex(right + wider, bottom)
        for number, (box, ways) in enumerate(_pick(forms_of(letter, all_ways), rng)):
            way = _pick(ways, rng)
            corners.append(place(place(unsteady(way, rng), box), jamo_box))
            gestures.append(Gesture(2 * slot, box) if number else Gesture(2 * slot - 1, WHOLE))
            gestures += [Gesture(2 * slot, box, move) for move in way]
    return np.concatenate(corners), gestures[1:]


def _pick(choices: Sequence[T], rng: np.random.Generator) -> T:
    """The first, which schools teach, is twice as likely as each of the others."""
    return choices[int(rng.integers(len(choices) + 1)) % len(choices)]


def _joined(gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Over which `gaps` the pen stays down. Most hands print; a hurried one joins short gaps."""
    hurry = 0.2 * rng.exponential() ** 2
    return rng.random(len(gaps)) <= np.minimum(hurry * np.exp(-gaps / 0.25), 0.8)


def _curve(
    corners: np.ndarray, lifted: np.ndarray, curves_on: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Points along the moves, which are a little bowed and have more or less rounded corners."""
    along = np.arange(_POINTS_A_MOVE) / _POINTS_A_MOVE
    bows = 4j * along * (1 - along) * rng.normal(0, _BOW, (len(lifted), 1))
    chords = np.diff(corners)[:, None]
    moves = corners[:-1, None] + chords * (along + bows)
    # A cubic Hermite spline, whose heading at a curved point is midway between its two moves'.
    headings = chords / (abs(chords) + 1e-9)
    turns = np.diff(headings, axis=0, append=0) * curves_on[:, None]
    bends = np.roll(turns, 1, axis=0) * (1 - along) + turns * along
    moves -= _ROUNDNESS * abs(chords) * along * (1 - along) * bends
    points = np.append(moves, corners[-1])
    in_air = lifted.repeat(_POINTS_A_MOVE)
    inside = ~(in_air[:-1] | in_air[1:])
    for _ in range(rng.integers(5)):
        points[1:-1] += inside * np.diff(points, 2) / 3
    return points + rng.normal(0, _TREMOR, 2 * len(points)).view(complex)
