"""Reading a drawing as its class was taught: without strays or hooks, and the right way round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recognizer.decoding.prototypes import PrototypeClassifier
from recognizer_features.base.stored import stored
from recognizer_features.ink.dots import find_dots
from recognizer_features.ink.hooks import find_hooks
from recognizer_features.ink.poses import Pose
from recognizer_features.samples import Ink

# A stroke may be a stray if it is under, and further off than, these shares of the drawing's size.
STRAY = (0.25, 0.12)
_FAR = 0.4  # nearer ones need not improve the fit: many a kanji has such short strokes
_MOST_DOTS_TRIED = 4
_POSES_WEIGHED = 3
# The fit that must be gained by dropping a hook: for each, and for a length of the drawing's size.
_HOOK_COST, _LENGTH_COST = 0.3, 2.5
# The class must be like the whole drawing too, or a 2 would be a slash with two hooks.
_WHOLE_WEIGHT = 2.0
_HOOKS_TRIED_SINGLY = 4


class Verdict(NamedTuple):
    """The best class for a drawing."""

    target: int
    logit: float
    accepted: bool


Judge = Callable[[Sequence[Pose]], list[Verdict]]


@stored("ink-normaliser")
@dataclass(frozen=True, eq=False)
class Normaliser:
    """Geometry cannot tell the dot of an i from a stray, so the classifier is asked."""

    dotted: np.ndarray  # (classes,) whether a small stroke apart from the rest may belong to it
    any_direction: bool = False
    any_rotation: bool = False

    def poses(
        self, inks: Sequence[Ink], judges: Sequence[Judge], prototypes: PrototypeClassifier | None
    ) -> list[Pose]:
        """The pose of each drawing to classify. `prototypes` spare its judge the unlikely ones."""
        poses = [self._with_hooks(*each, prototypes) for each in zip(inks, judges, strict=True)]
        if prototypes is None:
            return list(map(_unhooked_if_rejected, inks, poses, judges))
        choices = list(map(_ways_to_unhook, inks, poses))
        drawn = [pose.of(ink) for ink, own in zip(inks, choices, strict=True) for pose in own]
        if not drawn:
            return poses
        likeness = np.split(prototypes.score(drawn), np.cumsum([*map(len, choices)]))
        return [
            _likeliest(own, scores) if own else pose
            for pose, own, scores in zip(poses, choices, likeness, strict=False)
        ]

    def _with_hooks(self, ink: Ink, judge: Judge, prototypes: PrototypeClassifier | None) -> Pose:
        def poses(strokes: set[int]) -> list[Pose]:
            found = Pose(tuple(sorted(strokes))).alternatives(self.any_direction, self.any_rotation)
            if prototypes is None or len(found) <= _POSES_WEIGHED:
                return found
            likeness = prototypes.score([pose.of(ink) for pose in found]).max(axis=1)
            return [found[at] for at in np.argsort(-likeness, kind="stable")[:_POSES_WEIGHED]]

        def best(found: list[Pose]) -> tuple[Pose, Verdict]:
            return max(zip(found, judge(found), strict=True), key=lambda pair: pair[1].logit)

        dots, everything = find_dots(ink, *STRAY), set(range(len(ink.strokes)))
        if not (dots and self.dotted.any()):
            bare = poses(everything - set(dots))
            return bare[0] if len(bare) == 1 else best(bare)[0]
        far = find_dots(ink, STRAY[0], _FAR)
        pose, verdict = best(poses(everything - set(far)))
        if len(far) < len(dots) and not self.dotted[verdict.target]:
            pose, verdict = best(poses(everything - set(dots)))
        for added in [{dot} for dot in far[:_MOST_DOTS_TRIED]] + [everything] * (len(far) > 1):
            fuller, new = best(poses(added.union(pose.strokes)))
            # The stem of an i may be a better l than the whole is an i.
            another = new.accepted and new.target != verdict.target
            if self.dotted[new.target] and (new.logit > verdict.logit or another):
                pose, verdict = fuller, new
        return pose


def _unhooked_if_rejected(ink: Ink, pose: Pose, judge: Judge) -> Pose:
    hooks = find_hooks(ink, pose.strokes)
    if not hooks or (whole := judge([pose])[0]).accepted:
        return pose
    bare = pose._replace(dropped=tuple(hooks))
    return bare if judge([bare])[0].logit > whole.logit else pose


def _ways_to_unhook(ink: Ink, pose: Pose) -> list[Pose]:
    """The whole, without each hook, and without all. None if it has no hook."""
    hooks = find_hooks(ink, pose.strokes)
    choices = dict.fromkeys([(), *zip(hooks[:_HOOKS_TRIED_SINGLY]), tuple(hooks)]) if hooks else ()
    return [pose._replace(dropped=dropped) for dropped in choices]


def _likeliest(poses: Sequence[Pose], likeness: np.ndarray) -> Pose:
    """By `likeness` (poses, classes). A hook goes only if a class fits clearly better without."""
    costs = [sum(_HOOK_COST + _LENGTH_COST * hook.length for hook in p.dropped) for p in poses]
    return poses[((likeness + _WHOLE_WEIGHT * likeness[0]).max(axis=1) - costs).argmax()]
