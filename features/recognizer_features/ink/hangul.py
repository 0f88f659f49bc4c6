"""Frames for Hangul: where the pen is in the syllable's square, and how its path bends there."""

from dataclasses import dataclass

import numpy as np

from recognizer_features.base.stored import stored
from recognizer_features.ink.trace import COS, LIFTED, SIN, Trace, X, Y
from recognizer_features.ink.variation import distorted
from recognizer_features.samples import Ink

# No jamo has a dot, so a stroke below this share of the syllable's size is a slip of the pen.
SPECK = 0.015
_REACH = 3
_THINNEST = 0.02


@stored("hangul-front-end")
@dataclass(frozen=True)
class HangulFrontEnd:
    """One frame for each `step` of the pen, as a share of the syllable's longer side.

    The columns are five pairs (place, direction, turn, and the ways to the pen a few steps back
    and ahead) and whether the pen is lifted. Place is in standard deviations of the ink along
    each axis, so a jamo lies at much the same place in a tall hand and in a wide one.
    """

    step: float

    @property
    def streams(self) -> tuple[int, ...]:
        return (11,)

    @property
    def alphabet(self) -> int:
        return 0

    def extract(self, sample: Ink) -> np.ndarray:
        """(frames, 11) float32."""
        return self._frames(Trace.of(without_specks(sample)))

    def variant(self, sample: Ink, rng: np.random.Generator) -> np.ndarray:
        """Like `extract`, in another hand. The order of the jamo must stay as it is."""
        return self._frames(distorted(Trace.of(without_specks(sample)), rng))

    def span(self, frames: np.ndarray) -> tuple[int, int]:
        return 0, len(frames)

    def locate(self, sample: Ink) -> np.ndarray:
        """(frames, 2): the middle of each frame's step, in the sample's own coordinates."""
        trace = Trace.of(without_specks(sample))
        centre, radius = trace.box()
        return centre + 2 * trace.path(self.step)[:, [X, Y]] * radius

    def _frames(self, trace: Trace) -> np.ndarray:
        path = trace.path(self.step)
        points, steps = path[:, [X, Y]], np.arange(len(path))
        ink = points[path[:, LIFTED] == 0]
        heading = path[:, COS] + 1j * path[:, SIN]
        turn = heading.take(steps + 1, mode="clip") * heading.take(steps - 1, mode="clip").conj()
        columns = [
            (points - ink.mean(axis=0)) / (ink.std(axis=0) + _THINNEST),
            path[:, [COS, SIN]],
            turn.real,
            turn.imag,
            points.take(steps - _REACH, axis=0, mode="clip") - points,
            points.take(steps + _REACH, axis=0, mode="clip") - points,
            path[:, LIFTED],
        ]
        return np.column_stack(columns).astype(np.float32)


def without_specks(ink: Ink) -> Ink:
    """`ink` itself if it has no specks, or nothing else."""
    points, bounds = Trace.of(ink).normalised()
    extents = np.maximum.reduceat(points, bounds[:-1]) - np.minimum.reduceat(points, bounds[:-1])
    kept = np.flatnonzero(extents.max(axis=1) >= SPECK)
    return Ink(tuple(ink.strokes[at] for at in kept)) if 0 < len(kept) < len(extents) else ink
