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
from recognizer.training.discriminative.competitors import (
    Slope,
    compete,
    make_contests,
    mean_scores,
    tally,
)
from recognizer.training.discriminative.criteria import CRITERIA
from recognizer.training.discriminative.extended_baum_welch import update
from recognizer.training.examples import Examples
from recognizer.training.job import Job

logger = logging.getLogger(__name__)

_RIVALS = 4
# Held-out samples meet more rivals, so that a confusion that refinement itself creates shows.
_HELD_OUT_RIVALS = 12
_PATIENCE = 4
# A step this many times shorter that still raises the loss means that it has converged.
_MOST_CAUTION = 16
# The scales at which held-out scores are tried, as typical leads of the true class.
_LEADS = np.geomspace(0.5, 32, 37)
# Without this, one wrong label would outweigh all the right ones.
_LABEL_NOISE = 1e-3
_UNREFINED = "the maximum-likelihood models stay"


class Refined(NamedTuple):
    hmms: HmmSet
    history: tuple[Stage, ...] = ()
    iterations: int = 0


class Verdict(NamedTuple):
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
    """The models after each update. `objective` gets the first mean loss, and each lower one."""
    criterion, anchor = CRITERIA[job.recipe.refine], classifier.hmms
    criterion = criterion._replace(best_path=criterion.best_path or classifier.best_path)
    contests = job.workers.hold(make_contests(classifier, examples, _RIVALS, job.workers))
    scale = criterion.lead / _typical_lead(_scores(job, contests, anchor, criterion.best_path))
    frames = float(np.diff(examples.spans).mean())

    def assess(hmms: HmmSet) -> Slope:
        return tally(job.workers.spread(compete, contests, hmms, criterion, scale), hmms)

    hmms, slope, caution = anchor, assess(anchor), 1.0
    objective.append(slope.loss)
    heading = slope
    while caution <= _MOST_CAUTION:
        moved = update(hmms, heading.pull, heading.push, anchor, frames, caution)
        reached = assess(moved)
        if reached.loss < slope.loss:
            # Two classes tend to trade the lead at each step; the mean of two slopes does not.
            heading = Slope(
                reached.loss, slope.pull.mean(reached.pull), slope.push.mean(reached.push)
            )
            hmms, slope = moved, reached
            objective.append(slope.loss)
            yield hmms
        else:
            heading, caution = slope, 2 * caution


def _until_no_gain(job: Job, classifier: Classifier, examples: Examples, held: Examples) -> Refined:
    name, most = job.recipe.refine, job.recipe.refine_iterations
    contests = make_contests(classifier, held, _HELD_OUT_RIVALS, job.workers)
    log_priors = np.concatenate([contest.log_priors for contest in contests])
    placed = job.workers.hold(contests)

    def judge(hmms: HmmSet) -> Verdict:
        return _verdict(_scores(job, placed, hmms, classifier.best_path), log_priors)

    verdicts, objective = [judge(classifier.hmms)], list[float]()
    best, chosen = classifier.hmms, 0
    steps = islice(descend(job, classifier, examples, objective), most)
    for done, hmms in enumerate(track(steps, f"Training: {name}", most), 1):
        verdicts.append(verdict := judge(hmms))
        gains = verdict.cross_entropy < verdicts[chosen].cross_entropy
        if gains and verdict.errors <= verdicts[0].errors:
            best, chosen = hmms, done
        if done - verdicts.index(min(verdicts)) >= _PATIENCE:
            break
    figures = tuple(verdict.cross_entropy for verdict in verdicts)
    if not chosen:
        logger.warning("%s did no better on held-out samples: %s", name, _UNREFINED)
    return Refined(best, (Stage(name, tuple(objective), len(figures) <= most, figures),), chosen)


def _scores(job: Job, contests: Sequence[Any], hmms: HmmSet, best_path: bool) -> np.ndarray:
    return np.concatenate(list(job.workers.spread(mean_scores, contests, hmms, best_path)))


def _typical_lead(scores: np.ndarray) -> float:
    """The median gap between the true class and its best rival; 1 if the classes are all alike."""
    return float(np.median(np.abs(scores[:, 0] - scores[:, 1:].max(axis=1)))) or 1.0


def _verdict(scores: np.ndarray, log_priors: np.ndarray) -> Verdict:
    """At the scale that suits `scores` best, so that merely wider margins earn nothing."""
    verdicts = []
    for scale in _LEADS / _typical_lead(scores):
        posteriors = softmax(scale * scores + log_priors)
        surprise = -np.log((posteriors[:, 0] + _LABEL_NOISE) / (1 + _LABEL_NOISE))
        verdicts.append(Verdict(float(surprise.mean()), int((posteriors.argmax(axis=1) > 0).sum())))
    return min(verdicts)
