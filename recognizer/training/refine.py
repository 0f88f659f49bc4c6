"""Discriminative training: iterate a criterion for as long as held-out samples gain from it."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from recognizer.decoding.classifier import Classifier, softmax
from recognizer.history import Stage
from recognizer.hmm.hmm_set import HmmSet
from recognizer.progress import track
from recognizer.training.contests import compete, make_contests, mean_scores, tally
from recognizer.training.criteria import CRITERIA
from recognizer.training.examples import Examples
from recognizer.training.extended import update
from recognizer.training.job import Job

logger = logging.getLogger(__name__)

_RIVALS = 4
# Held-out samples meet more rivals, so that a confusion that refinement itself creates shows.
_HELD_OUT_RIVALS = 12
_PATIENCE = 3
# The scales at which held-out scores are tried, as typical leads of the true class.
_MARGINS = np.geomspace(0.5, 32, 37)
# Without this, one wrong label would outweigh all the right ones.
_LABEL_NOISE = 1e-3


class Verdict(NamedTuple):
    cross_entropy: float
    errors: int


def refine(
    job: Job, classifier: Classifier, examples: Examples, held: Examples | None, iterations: int
) -> tuple[HmmSet, int]:
    """The models after as many iterations as `held` favours, or else after `iterations`."""
    name, hmms = job.recipe.refine, classifier.hmms
    if held is not None and len(job.labels) > 1:
        return _until_no_gain(job, classifier, examples, held)
    if not iterations:
        # After a trial that chose no iterations, this has been said already.
        if all(stage.name != name for stage in job.history):
            lack = "no samples are held out to judge it" if len(job.labels) > 1 else "one class"
            logger.warning("%s is skipped (%s): the maximum-likelihood models stay", name, lack)
        return hmms, 0
    objective: list[float] = []
    steps = islice(descend(job, classifier, examples, objective), iterations)
    for moved in track(steps, f"Training: {name}", iterations):
        hmms = moved
    job.history.append(Stage(f"{name} with the held-out samples", tuple(objective), True))
    return hmms, iterations


def descend(
    job: Job, classifier: Classifier, examples: Examples, objective: list[float]
) -> Iterator[HmmSet]:
    """The models after each update. `objective` gets the mean loss before it, which never rises."""
    criterion, anchor = CRITERIA[job.recipe.refine], classifier.hmms
    criterion = criterion._replace(best_path=criterion.best_path or classifier.best_path)
    contests = job.workers.hold(make_contests(classifier, examples, _RIVALS, job.workers))
    scale = criterion.margin / _typical_lead(_scores(job, contests, anchor, criterion.best_path))
    frames = float(np.diff(examples.spans).mean())
    hmms, caution = anchor, 1.0
    while True:
        loss, *statistics = tally(
            job.workers.spread(compete, contests, hmms, criterion, scale), hmms
        )
        if objective and loss > objective[-1]:
            loss, caution = objective[-1], 2 * caution
        else:
            base, (pull, push) = hmms, statistics
        objective.append(loss)
        hmms = update(base, pull, push, anchor, frames, caution)
        yield hmms


def _until_no_gain(
    job: Job, classifier: Classifier, examples: Examples, held: Examples
) -> tuple[HmmSet, int]:
    name, most = job.recipe.refine, job.recipe.refine_iterations
    contests = make_contests(classifier, held, _HELD_OUT_RIVALS, job.workers)
    log_priors = np.concatenate([contest.log_priors for contest in contests])
    placed = job.workers.hold(contests)

    def judge(hmms: HmmSet) -> Verdict:
        return _verdict(_scores(job, placed, hmms, classifier.best_path), log_priors)

    verdicts, objective = [judge(classifier.hmms)], list[float]()
    best, chosen, stalled = classifier.hmms, 0, False
    steps = islice(descend(job, classifier, examples, objective), most)
    for done, hmms in enumerate(track(steps, f"Training: {name}", most), 1):
        verdicts.append(verdict := judge(hmms))
        gains = verdict.cross_entropy < verdicts[chosen].cross_entropy
        if gains and verdict.errors <= verdicts[0].errors:
            best, chosen = hmms, done
        if stalled := done - verdicts.index(min(verdicts)) >= _PATIENCE:
            break
    figures = tuple(verdict.cross_entropy for verdict in verdicts)
    job.history.append(Stage(name, tuple(objective), stalled, figures))
    if not chosen:
        logger.warning(
            "%s did no better on held-out samples: the maximum-likelihood models stay", name
        )
    return best, chosen


def _scores(job: Job, contests: Sequence[Any], hmms: HmmSet, best_path: bool) -> np.ndarray:
    return np.concatenate(list(job.workers.spread(mean_scores, contests, hmms, best_path)))


def _typical_lead(scores: np.ndarray) -> float:
    """The median gap between the true class and its best rival; 1 if the classes are all alike."""
    return float(np.median(np.abs(scores[:, 0] - scores[:, 1:].max(axis=1)))) or 1.0


def _verdict(scores: np.ndarray, log_priors: np.ndarray) -> Verdict:
    """At the scale that suits `scores` best, so that merely wider margins earn nothing."""
    verdicts = []
    for scale in _MARGINS / _typical_lead(scores):
        posteriors = softmax(scale * scores + log_priors)
        surprise = -np.log((posteriors[:, 0] + _LABEL_NOISE) / (1 + _LABEL_NOISE))
        verdicts.append(
            Verdict(float(surprise.mean()), np.count_nonzero(posteriors.argmax(axis=1)))
        )
    return min(verdicts)
