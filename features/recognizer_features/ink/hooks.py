"""Flicks at the ends of strokes: where the pen landed early or left late, or part of the shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recognizer_features.ink.trace import Trace
from recognizer_features.samples import Ink

_STEPS = 50  # along a stroke
_LONGEST = 17  # steps
_ARM = 3  # steps on each side of a corner, over which its turn is measured
_LEAST_TURN = np.radians(65)
_SHORTEST = 0.04  # of the drawing's size


class Hook(NamedTuple):
    """Without it, `stroke` begins at its point `corner`, or ends there if the hook is `last`."""

    stroke: int
    corner: int
    last: bool
    length: float  # as a share of the drawing's size


@dataclass(frozen=True, eq=False)
class Unhooked(Ink):
    """A drawing that was cut from a `whole` one."""

    whole: Ink


def find_hooks(ink: Ink, strokes: Sequence[int]) -> list[Hook]:
    """What lies beyond a sharp turn in the first or last third of `strokes`, longest first."""
    points, bounds = Trace.joining([ink.strokes[at] for at in strokes]).normalised()
    pen = points @ (1, 1j)
    arc = np.append(0, abs(np.diff(pen)).cumsum())
    ends = arc[np.column_stack([bounds[:-1], bounds[1:] - 1])]  # (strokes, 2)
    stops = np.arange(_LONGEST + _ARM + 1) / _STEPS
    along = ends[..., None] + (ends[:, ::-1] - ends)[..., None] * stops  # (strokes, 2, stops)
    places, corners = np.interp(along, arc, pen), np.arange(1, _LONGEST + 1)
    before = places[..., corners] - places[..., (corners - _ARM).clip(0)]
    turns = abs(np.angle((places[..., corners + _ARM] - places[..., corners]) * before.conj()))
    lengths = abs(along[..., corners] - ends[..., None])
    turns[lengths < _SHORTEST] = 0
    hooks = []
    for stroke, end in np.argwhere(turns.max(axis=2) > _LEAST_TURN).tolist():
        at = turns[stroke, end].argmax()
        own = arc[bounds[stroke] : bounds[stroke + 1]]
        corner = int(abs(own - along[stroke, end, at + 1]).argmin())
        if 0 < corner < len(own) - 1:
            hooks.append(Hook(strokes[stroke], corner, bool(end), lengths[stroke, end, at]))
    return sorted(hooks, key=lambda hook: -hook.length)
