"""Rejecting a drawing by its distance from those that were taught, and those marked to reject."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognizer.decoding.classifier import Evidence
from recognizer.decoding.rejection import LogisticRejection
from recognizer_features.base.stored import stored
from recognizer_features.ink.hooks import Unhooked
from recognizer_features.ink.maps import direction_maps
from recognizer_features.ink.poses import Pose
from recognizer_features.ink.trace import COS, LIFTED, SIN, Trace
from recognizer_features.samples import Ink

# Distances are one less the cosine of two drawings' direction maps.
_LEAST_DISTANCE = 0.01
_REACH = 0.17  # at which a plain shape is as likely to be another hand's take as something else
# Hands differ more over a wiggly shape, such as a brace, and fewer other shapes lie near it.
_WIGGLE_POWER, _MOST_WIGGLE, _WIGGLE_STEP = 0.22, 6.0, 0.06
_TILTS = (0.0, -0.25, 0.25)  # radians: hands slant, too
_USUAL_DISTANCE = 0.1  # from a class whose nearest sample was not kept
_SLOPE = 7.0  # log odds for a factor of e in distance
_VETO_BIAS = 0.5  # so that a drawing that was both taught and marked is rejected


def maps_of(drawings: Sequence[Ink]) -> np.ndarray:
    return direction_maps([Trace.of(ink) for ink in drawings])


@stored("exemplar-rejection")
@dataclass(frozen=True, eq=False)
class ExemplarRejection:
    """A few takes by one hand cannot show how hands differ, so the reach of a take is fixed.

    A model of many takes has `detectors` for that, and only the exemplars that lie nearest to
    the counterexamples. Either way, a drawing that is nearer to a counterexample is rejected.
    """

    exemplars: np.ndarray  # (exemplars, map dims) float16
    owners: np.ndarray  # (exemplars,) their classes
    counterexamples: np.ndarray  # (counterexamples, map dims) float16
    detectors: LogisticRejection | None
    threshold: float

    def confidences(self, evidence: Evidence) -> np.ndarray:
        drawings = evidence.batch.samples
        if self.detectors:
            confidences = self.detectors.confidences(evidence)
        else:
            turned = ([Pose.as_drawn(d)._replace(angle=a).of(d) for d in drawings] for a in _TILTS)
            distance = np.min([self._distances(each, evidence)[0] for each in turned], axis=0)
            reach = _REACH * (1 + np.array([[_wiggle(ink)] for ink in drawings])) ** _WIGGLE_POWER
            confidences = evidence.posteriors / (1 + (distance / reach) ** _SLOPE)
        if not len(self.counterexamples):
            return confidences
        veto = self._veto(drawings, evidence)
        # What was marked to reject may be a class with a hook, as a tick is a slash.
        if any(isinstance(ink, Unhooked) for ink in drawings):
            wholes = [ink.whole if isinstance(ink, Unhooked) else ink for ink in drawings]
            veto = np.maximum(veto, self._veto(wholes, evidence))
        return confidences / (1 + veto)

    def _veto(self, drawings: Sequence[Ink], evidence: Evidence) -> np.ndarray:
        """(n, 1) the odds that each is one of the things to reject."""
        taught, marked = self._distances(drawings, evidence)
        if self.detectors:
            taught = np.minimum(taught, _USUAL_DISTANCE)
        return np.exp(_VETO_BIAS) * (taught / marked) ** _SLOPE

    def _distances(self, drawings: Sequence[Ink], evidence: Evidence) -> np.ndarray:
        """(2, n, 1) from the likely classes' nearest takes, and from the nearest counterexample."""
        maps, candidates = maps_of(drawings), evidence.candidates
        distances = 1 - maps @ self._maps.T + _LEAST_DISTANCE
        taught, marked = np.split(distances, [len(self.owners)], axis=1)
        classes = max(candidates.max(), self.owners.max(initial=0)) + 1
        nearest = np.full((classes, len(maps)), 2.0)
        np.minimum.at(nearest, self.owners, taught.T)
        own = np.take_along_axis(nearest.T, candidates, axis=1)
        # All candidates are scaled alike, so that confidences keep the classifier's order.
        distance = np.exp((evidence.posteriors * np.log(own)).sum(axis=1))
        return np.array([distance, marked.min(axis=1, initial=np.inf)])[..., None]

    @cached_property
    def _maps(self) -> np.ndarray:
        return np.vstack([self.exemplars, self.counterexamples]).astype(np.float32)


def _wiggle(ink: Ink) -> float:
    """How far the pen turns on the paper, in radians, the way that it turns less; a lift is 1."""
    path = Trace.of(ink).path(_WIGGLE_STEP)
    headings = (path[:, COS] + 1j * path[:, SIN]) * (1 - path[:, LIFTED])
    bends = headings[1:] * headings[:-1].conj()
    turns = np.angle(bends[bends != 0])
    lesser = min(turns[turns > 0].sum(), -turns[turns < 0].sum())
    return min(lesser + len(ink.strokes) - 1, _MOST_WIGGLE)
