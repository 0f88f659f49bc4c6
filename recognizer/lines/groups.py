"""What a model makes of groups of strokes. Each is classified once, however the ink grows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.lines.ligatures import Ligature, between, ligatures
from recognizer.lines.line import Part, Parts, is_cut
from recognizer.model import Model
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

    def forget(self, first: int) -> None:
        """Drop the strokes from number `first` on."""
        if first < len(self.strokes):
            del self.strokes[first:], self.ligatures[first:]
            self._groups = {key: g for key, g in self._groups.items() if key[-1].stroke < first}

    def extend(self, strokes: Sequence[np.ndarray]) -> None:
        """Take those of `strokes` that it does not have yet."""
        for stroke in strokes[len(self.strokes) :]:
            before = self.strokes[-1] if self.strokes else np.zeros((1, 2))
            self.strokes.append(stroke @ self._turn)
            self.ligatures.append(ligatures(self.strokes[-1], before))

    def points(self, part: Part) -> np.ndarray:
        return between(self.strokes[part.stroke], part.start, part.stop)

    def groups(self, keys: Sequence[Parts]) -> list[Group]:
        new = sorted(set(keys) - self._groups.keys())
        for at in range(0, len(new), _GROUPS_AT_ONCE):
            self._classify(new[at : at + _GROUPS_AT_ONCE])
        return [self._groups[key] for key in keys]

    def _classify(self, keys: list[Parts]) -> None:
        inks = [Ink(tuple(self.points(part) * self._mirror for part in key)) for key in keys]
        # What is cut from a stroke has its ends tried already, and posing takes time.
        poses = [
            Pose.as_drawn(ink) if is_cut(key) and not self._any_pose else self.model.pose(ink)
            for key, ink in zip(keys, inks, strict=True)
        ]
        evidence = self.model.weigh([p.of(ink) for p, ink in zip(poses, inks, strict=True)])
        known = self.model.rejection.confidences(evidence).sum(axis=1)
        best = np.argsort(-evidence.logits, axis=1, kind="stable")[:, :_MOST_LABELS]
        classes = np.take_along_axis(evidence.candidates, best, axis=1)
        logits = np.take_along_axis(evidence.logits, best, axis=1)
        log_posteriors = normalised(logits)
        for row, (key, ink, pose) in enumerate(zip(keys, inks, poses, strict=True)):
            points = np.concatenate(pose._replace(angle=0.0).of(ink).strokes) * self._mirror
            self._groups[key] = Group(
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
