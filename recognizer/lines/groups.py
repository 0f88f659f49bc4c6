"""What a model makes of groups of strokes. Each is classified once, however the ink grows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.decoding.normaliser import STRAY
from recognizer.lines.ligatures import Ligature, between, ligatures
from recognizer.lines.line import Part, Parts, is_cut
from recognizer.model import Model
from recognizer_features.ink.dots import find_dots
from recognizer_features.ink.poses import Pose
from recognizer_features.samples import Ink

_MOST_LABELS = 20  # for a group
_GROUPS_AT_ONCE = 64


class Group(NamedTuple):
    """Parts of strokes, taken as one symbol."""

    parts: Parts  # without any strays
    box: np.ndarray  # (2, 2) the lowest and the highest x and y
    classes: np.ndarray  # (k,)
    log_posteriors: np.ndarray  # (k,)
    known: float  # the probability that it is any class at all
    logit: float  # of the best class

    @property
    def strokes(self) -> tuple[int, ...]:
        return tuple(part.stroke for part in self.parts)


class TurnedInk:
    """The ink, with x times `mirror`, and turned so that a line at `angle` radians is level."""

    def __init__(self, model: Model, angle: float, mirror: int) -> None:
        cos, sin = np.cos(angle), np.sin(angle)
        self.model, self._mirror = model, np.array([mirror, 1])
        self._turn = self._mirror[:, None] * np.array([[cos, -sin], [sin, cos]])
        self._any_pose = bool(model.recipe.any_direction or model.recipe.any_rotation)
        self.strokes: list[np.ndarray] = []
        self.ligatures: list[list[Ligature]] = []
        self._groups: dict[Parts, Group] = {}
        self._posed: dict[Parts, Group] = {}

    def forget(self, first: int) -> None:
        """Drop the strokes from number `first` on."""
        if first < len(self.strokes):
            del self.strokes[first:], self.ligatures[first:]
            for known in self._groups, self._posed:
                for key in [key for key in known if key[-1].stroke >= first]:
                    del known[key]

    def extend(self, strokes: Sequence[np.ndarray]) -> None:
        """Take those of `strokes` that it does not have yet."""
        for stroke in strokes[len(self.strokes) :]:
            before = self.strokes[-1] if self.strokes else np.zeros((1, 2))
            self.strokes.append(stroke @ self._turn)
            self.ligatures.append(ligatures(self.strokes[-1], before))

    def points(self, part: Part) -> np.ndarray:
        return between(self.strokes[part.stroke], part.start, part.stop)

    def groups(self, keys: Sequence[Parts]) -> list[Group]:
        """As drawn, but for those that may hold a stray or be the wrong way round."""
        poses = {}
        for key in sorted(set(keys) - self._groups.keys()):
            ink = self._drawing(key)
            if self._any_pose or (not is_cut(key) and find_dots(ink, *STRAY)):
                poses[key] = self.model.pose(ink)
            else:
                poses[key] = Pose.as_drawn(ink)
        self._groups.update(self._classified(poses))
        return [self._groups[key] for key in keys]

    def posed(self, keys: Sequence[Parts]) -> list[Group]:
        """Like `groups`, with their hooks tried too. That takes too long to do for all."""
        new, poses = sorted(set(keys) - self._posed.keys()), {}
        for key, group in zip(new, self.groups(new), strict=True):
            self._posed[key] = group
            if (pose := self.model.pose(self._drawing(key))).dropped:
                poses[key] = pose
        self._posed.update(self._classified(poses))
        return [self._posed[key] for key in keys]

    def _drawing(self, key: Parts) -> Ink:
        return Ink(tuple(self.points(part) * self._mirror for part in key))

    def _classified(self, poses: dict[Parts, Pose]) -> Iterator[tuple[Parts, Group]]:
        keys = [*poses]
        for at in range(0, len(keys), _GROUPS_AT_ONCE):
            some = keys[at : at + _GROUPS_AT_ONCE]
            yield from zip(some, self._classify(some, [poses[key] for key in some]), strict=True)

    def _classify(self, keys: list[Parts], poses: list[Pose]) -> Iterator[Group]:
        inks = [*map(self._drawing, keys)]
        evidence = self.model.weigh([p.of(ink) for p, ink in zip(poses, inks, strict=True)])
        known = self.model.rejection.confidences(evidence).sum(axis=1)
        best = np.argsort(-evidence.logits, axis=1, kind="stable")[:, :_MOST_LABELS]
        classes = np.take_along_axis(evidence.candidates, best, axis=1)
        logits = np.take_along_axis(evidence.logits, best, axis=1)
        log_posteriors = normalised(logits)
        for row, (key, ink, pose) in enumerate(zip(keys, inks, poses, strict=True)):
            points = np.concatenate(pose._replace(angle=0.0).of(ink).strokes) * self._mirror
            yield Group(
                tuple(key[at] for at in sorted(pose.strokes)),
                np.array([points.min(axis=0), points.max(axis=0)]),
                classes[row],
                log_posteriors[row],
                float(known[row]),
                float(logits[row, 0]),
            )


def normalised(scores: np.ndarray) -> np.ndarray:
    """Log scores as log probabilities, along the last axis."""
    return scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True)
