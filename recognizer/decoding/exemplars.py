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
from recognizer_features.ink.trace import Trace
from recognizer_features.samples import Ink

# Distances are one less the cosine of two drawings' direction maps.
_LEAST_DISTANCE = 0.01
_REACH = 0.25  # at which a drawing is as likely to be another hand's take as something else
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
        distance, veto = self._measure(drawings, evidence)
        # What was marked to reject may be a class with a hook, as a tick is a slash.
        if len(self.counterexamples) and any(isinstance(ink, Unhooked) for ink in drawings):
            wholes = [ink.whole if isinstance(ink, Unhooked) else ink for ink in drawings]
            veto = np.maximum(veto, self._measure(wholes, evidence)[1])
        if self.detectors:
            return self.detectors.confidences(evidence) / (1 + veto)
        return evidence.posteriors / (1 + (distance / _REACH) ** _SLOPE) / (1 + veto)

    def _measure(self, drawings: Sequence[Ink], evidence: Evidence) -> tuple[np.ndarray, ...]:
        """Each one's distance from its likely classes, and its odds of being marked: (n, 1)."""
        maps, candidates = maps_of(drawings), evidence.candidates
        distances = 1 - maps @ self._maps.T + _LEAST_DISTANCE
        taught, marked = np.split(distances, [len(self.owners)], axis=1)
        classes = max(candidates.max(), self.owners.max(initial=0)) + 1
        nearest = np.full((classes, len(maps)), 2.0)
        np.minimum.at(nearest, self.owners, taught.T)
        own = np.take_along_axis(nearest.T, candidates, axis=1)
        # All candidates are scaled alike, so that confidences keep the classifier's order.
        distance = np.exp((evidence.posteriors * np.log(own)).sum(axis=1))
        if self.detectors:
            distance = np.minimum(distance, _USUAL_DISTANCE)
        veto = np.exp(_VETO_BIAS) * (distance / marked.min(axis=1, initial=np.inf)) ** _SLOPE
        return distance[:, None], veto[:, None]

    @cached_property
    def _maps(self) -> np.ndarray:
        return np.vstack([self.exemplars, self.counterexamples]).astype(np.float32)
