"""What ink to reject: by fitted detectors if there are many takes, and else by distance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.decoding.classifier import Classifier, Evidence
from recognizer.decoding.exemplars import ExemplarRejection, maps_of
from recognizer.decoding.normaliser import STRAY
from recognizer.decoding.rejection import LogisticRejection, Rejection
from recognizer.modalities.ink.impostors import Scribbles
from recognizer.modalities.ink.normalising import drawing_of
from recognizer.model.extraction import Source
from recognizer.recipe import Recipe
from recognizer.training.calibration.rejection import fit_detectors
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer_features.ink.dots import find_dots
from recognizer_features.ink.maps import DIMS
from recognizer_features.ink.poses import Pose

_FEW_TAKES = 20  # of the median class
_MOST_EXEMPLARS = 2000  # past that, so many classes lie so close that a fixed reach is too long
_NEIGHBOURS = 8  # of a counterexample
_THRESHOLD = 0.5
# Held-out writers share the corpus's pad and habits, so their confidences flatter the model.
_HIGHEST_THRESHOLD = 0.4
_NO_MAPS = np.zeros((0, DIMS), np.float16)


def fit_rejection(
    job: Job,
    classifier: Classifier,
    examples: Examples,
    held: Evidence | None,
    rejects: Sequence[Source],
) -> Rejection:
    counts = classifier.prototypes.counts if classifier.prototypes else None
    chosen = job.recipe.threshold
    rejection: ExemplarRejection | LogisticRejection
    if counts is not None and np.median(counts) <= _FEW_TAKES and counts.sum() <= _MOST_EXEMPLARS:
        rejection = _empty(None, _THRESHOLD if chosen is None else chosen)
    else:
        rejection = fit_detectors(Scribbles(), job, classifier, examples, held, rejects)
        if chosen is None and counts is not None and held is not None:
            rejection = replace(rejection, threshold=min(rejection.threshold, _HIGHEST_THRESHOLD))
    if held is not None:  # these are only the held-out examples; all of them come later
        return rejection
    return update_rejection(job, classifier, examples, rejection, rejects)


def update_rejection(
    job: Job,
    classifier: Classifier,
    examples: Examples | None,
    old: Rejection,
    rejects: Sequence[Source],
) -> Rejection:
    """`old`, with the drawings of `examples` and `rejects` added."""
    if isinstance(old, LogisticRejection) and rejects:
        old = _empty(old, old.threshold)
    if not isinstance(old, ExemplarRejection):
        return old
    marked = np.vstack([_NO_MAPS, *(_in_any_pose(job.recipe, each) for each in rejects)])
    if examples is None:
        return replace(old, counterexamples=np.vstack([old.counterexamples, marked]))
    maps = maps_of([source.sample for source in examples.sources])
    owners = examples.targets[examples.originals]
    # What was marked once and is now taught is no longer a counterexample.
    standing = old.counterexamples[(old.counterexamples @ maps.T).max(axis=1) < 0.999]
    marked = np.vstack([standing, marked])
    if old.detectors:
        near = np.unique(np.argsort(-marked @ maps.T, axis=1)[:, :_NEIGHBOURS])
        maps, owners = maps[near], owners[near]
    exemplars = np.vstack([old.exemplars, maps.astype(np.float16)])
    owners = np.append(old.owners, owners)
    return replace(old, exemplars=exemplars, owners=owners, counterexamples=marked)


def _empty(detectors: LogisticRejection | None, threshold: float) -> ExemplarRejection:
    return ExemplarRejection(_NO_MAPS, np.zeros(0, int), _NO_MAPS, detectors, threshold)


def _in_any_pose(recipe: Recipe, reject: Source) -> np.ndarray:
    """The maps of each pose in which the model might come to classify it."""
    ink = drawing_of(reject)
    whole, dots = Pose.as_drawn(ink), find_dots(ink, *STRAY)
    poses = [
        pose
        for kept in dict.fromkeys([whole, whole.without(dots)])
        for pose in kept.alternatives(bool(recipe.any_direction), bool(recipe.any_rotation))
    ]
    return maps_of([pose.of(ink) for pose in poses]).astype(np.float16)
