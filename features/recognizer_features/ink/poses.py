"""One drawing turned, drawn from its other end, or with some strokes or hooks left out."""

from collections.abc import Collection
from itertools import product
from typing import NamedTuple

import numpy as np

from recognizer_features.ink.hooks import Hook, Unhooked
from recognizer_features.samples import Ink

ANGLES = 24
_MOST_FLIPPED_SINGLY = 3


class Pose(NamedTuple):
    """A drawing's `strokes` in this order, those in `flipped` backwards, turned by `angle`."""

    strokes: tuple[int, ...]
    flipped: tuple[int, ...] = ()
    angle: float = 0.0
    dropped: tuple[Hook, ...] = ()  # from the strokes as they were drawn

    @classmethod
    def as_drawn(cls, ink: Ink) -> "Pose":
        return cls(tuple(range(len(ink.strokes))))

    def without(self, strokes: Collection[int]) -> "Pose":
        return self._replace(strokes=tuple(at for at in self.strokes if at not in strokes))

    def of(self, ink: Ink) -> Ink:
        if self == self.as_drawn(ink):
            return ink
        strokes = (
            self._unhooked(ink, at)[:: -1 if at in self.flipped else 1] for at in self.strokes
        )
        turned = tuple(stroke @ self._rotation for stroke in strokes)
        return Unhooked(turned, self._replace(dropped=()).of(ink)) if self.dropped else Ink(turned)

    def restore(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) points on the posed drawing, as points on the original."""
        return points @ self._rotation.T

    def alternatives(self, any_direction: bool, any_rotation: bool) -> list["Pose"]:
        """The ways to draw the same strokes that are to count as one, beginning with this."""
        own = self.strokes
        ways: list[tuple[tuple[int, ...], tuple[int, ...]]] = [(own, ())]
        if any_direction:
            ways += [(own, own), (own[::-1], own)]
            if len(own) <= _MOST_FLIPPED_SINGLY:
                for flips in product((False, True), repeat=len(own)):
                    ways.append((own, tuple(at for at, f in zip(own, flips, strict=True) if f)))
        angles = np.arange(ANGLES if any_rotation else 1) * 2 * np.pi / ANGLES
        return [Pose(*way, angle) for way in dict.fromkeys(ways) for angle in angles.tolist()]

    def _unhooked(self, ink: Ink, stroke: int) -> np.ndarray:
        corners = {hook.last: hook.corner for hook in self.dropped if hook.stroke == stroke}
        points = ink.strokes[stroke]
        return points[corners.get(False, 0) : corners.get(True, len(points)) + 1]

    @property
    def _rotation(self) -> np.ndarray:
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.array([[cos, sin], [-sin, cos]])
