"""Where a stroke may pass from one symbol to the next without the pen being lifted.

A place on a stroke is a share of its length, so it is the same however the stroke is turned.
"""

from typing import NamedTuple

import numpy as np

# Lengths are shares of the stroke's height.
_STRAIGHT = 0.06  # how far a leg of the stroke may stray from its chord
_LEAST_SIDE = 0.3  # how far the pen must descend, both before and after a ligature
_LEAST_WIDTH = 0.3
# The gap that those two sides need, by the stroke's width. A narrow one is seldom two symbols.
_WIDTHS, _LEAST_GAPS = (0.5, 1.2), (0.15, -0.2)
_STEEPEST_FALL = 2.0  # dy/dx; steeper downstrokes are the writing itself
_GENTLE_TURN = 0.8  # the cosine between two legs of one curved ligature
_MOST_A_HEIGHT = 4  # ligatures
_POINTS = 256  # enough for a word of a dozen letters


class Ligature(NamedTuple):
    """Places on a stroke. Either half may belong to the symbol beside it, as its tail."""

    x: float  # of the middle
    start: float
    middle: float
    stop: float


def ligatures(stroke: np.ndarray, before: np.ndarray) -> list[Ligature]:
    """Those of `stroke`, in order. It and the stroke `before` it run toward higher x."""
    width, height = np.ptp(stroke, axis=0)
    # The bar of a 5 or a t may run on: then the rest of the symbol is in the stroke before.
    edge, body = before[:, 0].max(), np.ptp(before[:, 1])
    runs_on = stroke[0, 0] < edge and body > _LEAST_SIDE * height
    height = max(height, body) if runs_on else height
    if not (width > _LEAST_WIDTH * height and np.ptp(stroke[:, 1]) > _LEAST_SIDE * height):
        return []
    places = np.linspace(0, 1, _POINTS)
    points = _at(stroke, places) / height
    corners = _corners(points)
    x, y = points[corners].T
    dx, dy = np.diff(x), np.diff(y)
    behind, ahead = np.maximum.accumulate(x)[:-1], np.minimum.accumulate(x[::-1])[-2::-1]
    done, to_come = _descents(y)[:-1], _descents(-y[::-1])[-2::-1]
    begun = done > _LEAST_SIDE
    if runs_on:
        behind = np.where(begun, behind, np.maximum(behind, edge / height))
    gaps = ahead - behind
    apart = gaps > np.interp(width / height, _WIDTHS, _LEAST_GAPS)
    forward = (dx > 0) & (dy < _STEEPEST_FALL * dx)
    legs = np.flatnonzero((begun | runs_on) & (to_come > _LEAST_SIDE) & apart & forward)
    legs = legs[np.argsort(-gaps[legs])[: int(_MOST_A_HEIGHT * width / height) + 1]]
    # Legs that follow each other with a gentle turn are one curved ligature.
    legs, turns = np.sort(legs), np.cos(np.diff(np.arctan2(dy, dx)))
    breaks = (np.diff(legs) > 1) | (turns[legs[:-1]] < _GENTLE_TURN)
    found, at = [], places[corners]
    for run in np.split(legs, np.flatnonzero(breaks) + 1) if len(legs) else ():
        first, last, own = run[0], run[-1] + 1, slice(run[0], run[-1] + 2)
        clear = np.clip([behind[first], ahead[last - 1]], x[first], x[last]).mean()
        middle = float(np.interp(clear, x[own], at[own]))
        found.append(Ligature(height * clear, float(at[first]) or middle, middle, float(at[last])))
    return found


def between(stroke: np.ndarray, start: float, stop: float) -> np.ndarray:
    """The part of `stroke` from one place to another."""
    if (start, stop) == (0, 1):
        return stroke
    own = _places(stroke)
    return _at(stroke, np.concatenate([[start], own[(start < own) & (own < stop)], [stop]]))


def _places(stroke: np.ndarray) -> np.ndarray:
    travelled = np.append(0, np.hypot(*(stroke[1:] - stroke[:-1]).T).cumsum())
    return travelled / travelled[-1]


def _at(stroke: np.ndarray, places: np.ndarray) -> np.ndarray:
    own = _places(stroke)
    return np.column_stack([np.interp(places, own, axis) for axis in stroke.T])


def _descents(y: np.ndarray) -> np.ndarray:
    """The deepest fall up to each point. An upstroke alone only leads into a symbol or out."""
    return np.maximum.accumulate(y - np.minimum.accumulate(y))


def _corners(points: np.ndarray) -> np.ndarray:
    """The indices that Douglas and Peucker's simplification keeps. All legs are split at once."""
    z, kept = points @ (1, 1j), np.zeros(len(points), bool)
    kept[[0, -1]] = True
    while True:
        corners, legs = np.flatnonzero(kept), kept[:-1].cumsum() - 1
        offsets, chords = z[:-1] - z[corners[legs]], np.diff(z[corners])[legs]
        along = ((offsets * chords.conj()).real / (abs(chords) ** 2 + 1e-12)).clip(0, 1)
        away = abs(offsets - along * chords)
        furthest = (away == np.maximum.reduceat(away, corners[:-1])[legs]) & (away > _STRAIGHT)
        if not furthest.any():
            return corners
        kept[:-1] |= furthest
