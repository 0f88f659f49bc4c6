"""Discriminative training: iterate a criterion for as long as held-out samples gain from it."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from recognizer.decoding.classifier import Classifier, softmax
from recognizer.hmm.hmm_set import HmmSet
from recognizer.model.history import Stage
from recognizer.progress import track
from recognizer.training.discriminative import extended_baum_welch, gradient_descent
from recognizer.training.discriminative.competitors import (
    Gradient,
    accumulate,
    find_competitors,
    mean_scores,
    sum_gradients,
)
from recognizer.training.discriminative.criteria import CRITERIA
from recognizer.training.examples import Examples
from recognizer.training.job import Job

logger = logging.getLogger(__name__)

_UPDATES = {"extended": extended_baum_welch.update, "gradient": gradient_descent.update}
_COMPETITORS = 4
# Held-out samples meet more rivals, so that a confusion that refinement itself creates shows.
_HELD_OUT_COMPETITORS = 12
# Held-out writers of the pen digits have got worse for eight iterations, and then better.
_PATIENCE = 10
# Steps overshoot, so a single one's errors are partly luck. About this many are averaged.
_AVERAGED_STEPS = 3
# A step this many times shorter that still raises the loss means that it has converged.
_MOST_DAMPING = 16
# The scales at which held-out scores are tried, as typical leads of the true class.
_LEADS = np.geomspace(0.5, 32, 37)
# Without this, one wrong label would outweigh all the right ones.
_LABEL_NOISE = 1e-3
_UNREFINED = "the maximum-likelihood models stay"


class Refined(NamedTuple):
    hmms: HmmSet
    history: tuple[Stage, ...] = ()
    iterations: int = 0


class Validation(NamedTuple):
    cross_entropy: float
    errors: int


def refine(
    job: Job, classifier: Classifier, examples: Examples, held: Examples | None, chosen: int | None
) -> Refined:
    """As many iterations as `held` favours, or else as many as were `chosen` by a trial."""
    name, hmms = job.recipe.refine, classifier.hmms
    if len(job.labels) == 1:
        return Refined(hmms)
    if held is not None:
        return _until_no_gain(job, classifier, examples, held)
    if chosen is None:
        logger.warning("no samples are held out to judge %s: %s", name, _UNREFINED)
    if not chosen:
        return Refined(hmms)
    objective: list[float] = []
    steps = islice(descend(job, classifier, examples, objective), chosen)
    for moved in track(steps, f"Training: {name}", chosen):
        hmms = moved
    stage = Stage(f"{name} with the held-out samples", tuple(objective), True)
    return Refined(hmms, (stage,), chosen)


def descend(
    job: Job, classifier: Classifier, examples: Examples, objective: list[float]
) -> Iterator[HmmSet]:
    """The running mean of the updated models. `objective` gets the first loss, and each lower."""
    criterion, anchor = CRITERIA[job.recipe.refine], classifier.hmms
    criterion = criterion._replace(best_path=criterion.best_path or classifier.best_path)
    batches = job.workers.hold(find_competitors(classifier, examples, _COMPETITORS, job.workers))
    scale = criterion.lead / _typical_lead(_scores(job, batches, anchor, criterion.best_path))
    frames = float(np.diff(examples.spans).mean()) / criterion.steepest
    update = _UPDATES[job.recipe.optimizer]

    def assess(hmms: HmmSet) -> Gradient:
        return sum_gradients(
            job.workers.map(accumulate, batches, hmms, criterion, scale, on="cluster"), hmms
        )

    hmms, gradient, damping = anchor, assess(anchor), 1.0
    objective.append(gradient.loss)
    heading, mean = gradient, anchor
    while damping <= _MOST_DAMPING:
        moved = update(hmms, heading.numerator, heading.denominator, anchor, frames, damping)
        reached = assess(moved)
        if reached.loss < gradient.loss:
            # Two classes tend to trade the lead at each step; the mean of two gradients does not.
            heading = Gradient(
                reached.loss,
                gradient.numerator.mean(reached.numerator),
                gradient.denominator.mean(reached.denominator),
            )
            hmms, gradient = moved, reached
            mean = extended_baum_welch.blend(mean, hmms, 1 / min(len(objective), _AVERAGED_STEPS))
            objective.append(gradient.loss)
            yield mean
        else:
            heading, damping = gradient, 2 * damping


def _until_no_gain(job: Job, classifier: Classifier, examples: Examples, held: Examples) -> Refined:
    name, most = job.recipe.refine, job.recipe.refine_iterations
    batches = find_competitors(classifier, held, _HELD_OUT_COMPETITORS, job.workers)
    log_priors = np.concatenate([batch.log_priors for batch in batches])
    placed = job.workers.hold(batches)

    def validate(hmms: HmmSet) -> Validation:
        return _validate(_scores(job, placed, hmms, classifier.best_path), log_priors)

    validations, objective = [validate(classifier.hmms)], list[float]()
    best, chosen = classifier.hmms, 0
    steps = islice(descend(job, classifier, examples, objective), most)
    for done, hmms in enumerate(track(steps, f"Training: {name}", most), 1):
        validations.append(validation := validate(hmms))
        gains = validation.cross_entropy < validations[chosen].cross_entropy
        if gains and validation.errors <= validations[0].errors:
            best, chosen = hmms, done
        if done - validations.index(min(validations)) >= _PATIENCE:
            break
    figures = tuple(validation.cross_entropy for validation in validations)
    if not chosen:
        logger.warning("%s did no better on held-out samples: %s", name, _UNREFINED)
    return Refined(best, (Stage(name, tuple(objective), len(figures) <= most, figures),), chosen)


def _scores(job: Job, batches: Sequence[Any], hmms: HmmSet, best_path: bool) -> np.ndarray:
    return np.concatenate(
        list(job.workers.map(mean_scores, batches, hmms, best_path, on="cluster"))
    )


def _typical_lead(scores: np.ndarray) -> float:
    """The median gap between the true class and its best rival; 1 if the classes are all alike."""
    return float(np.median(np.abs(scores[:, 0] - scores[:, 1:].max(axis=1)))) or 1.0


def _validate(scores: np.ndarray, log_priors: np.ndarray) -> Validation:
    """At the scale that suits `scores` best, so that merely wider margins earn nothing."""
    validations = []
    for scale in _LEADS / _typical_lead(scores):
        posteriors = softmax(scale * scores + log_priors)
        surprise = -np.log((posteriors[:, 0] + _LABEL_NOISE) / (1 + _LABEL_NOISE))
        validations.append(
            Validation(float(surprise.mean()), int((posteriors.argmax(axis=1) > 0).sum()))
        )
    return min(validations)
