"""Fitting a classifier: likelihood first, then whatever the recipe adds to it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from recognizer.decoding.classifier import Classifier, Search
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.discriminative.refine import refine
from recognizer.training.durations import learn_habits
from recognizer.training.examples import Examples, Shard
from recognizer.training.job import Job
from recognizer.training.networks.hybrid import add_network
from recognizer.training.prototypes import likelihood_floor, start_judge
from recognizer.training.reestimation.interpolation import interpolate
from recognizer.training.reestimation.likelihood import grow, iterate
from recognizer.training.start.initial import start_words
from recognizer.training.structure import elaborate

# Models that fit most of the corpus need only a few iterations to take in the rest.
_ITERATIONS_TO_CATCH_UP = 4


class Units(Protocol):
    """Classes spelled in shared units. Some may have no examples."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def search(self) -> Search | None:
        """How to find the likely classes, if they are too many to score one by one."""

    @property
    def lessons(self) -> Sequence[Shard]:
        """Examples of units alone, made by `start`, to be trained on beside the corpus."""

    def start(self, job: Job, examples: Examples) -> HmmSet: ...


class Fitted(NamedTuple):
    classifier: Classifier
    likelihood_models: HmmSet  # before refinement and the network
    refinements: int  # discriminative iterations that held-out data favoured


def _hold(job: Job, examples: Examples, units: Units | None) -> Sequence[Any]:
    return job.workers.hold([*examples.shards(), *(units.lessons if units else ())])


def fit_likelihood(job: Job, examples: Examples, units: Units | None = None) -> HmmSet:
    recipe = job.recipe
    hmms = units.start(job, examples) if units else start_words(job, examples)
    shards = _hold(job, examples, units)
    hmms = grow(job, hmms, shards)
    plain = recipe.order == 1 and recipe.emit_on == "states"
    if not (plain and recipe.duration in ("none", "rescore")):
        hmms = elaborate(job, hmms, shards)
    return hmms


def fit_classifier(
    job: Job,
    examples: Examples,
    units: Units | None,
    *,
    held: Examples | None = None,
    trial: Fitted | None = None,
) -> Fitted:
    """Fit to `examples`, making choices on `held`; or carry a `trial` and its choices over."""
    recipe = job.recipe
    judge = start_judge(job, examples) if recipe.shapes else None
    # The trial's networks and shared units are worth carrying on with. Whole words start again,
    # since a style that only held-out people have would find no path or component of its own.
    if trial and (units or recipe.emission == "hybrid"):
        shards = _hold(job, examples, units)
        hmms = trial.likelihood_models
        hmms, _ = iterate(job, hmms, shards, "with the held-out samples", _ITERATIONS_TO_CATCH_UP)
    else:
        # Of a trial that is thrown away, only the choices made on held-out samples still matter.
        job.history[:] = [stage for stage in job.history if stage.held_out]
        hmms = fit_likelihood(job, examples, units)
    likelihood_models = hmms
    if recipe.smoothing == "deleted":
        hmms = interpolate(job, hmms, examples)

    # Among spelled classes, how often each was written says little about the others.
    counts = np.ones(len(job.labels)) if units else np.bincount(examples.targets)
    classifier = Classifier(
        hmms,
        log_priors=np.log(counts / counts.sum()),
        habits=learn_habits(job, hmms, examples),
        best_path=recipe.best_path,
        durations=recipe.duration == "rescore",
        judge=judge() if judge else None,
        search=units.search if units else None,
    )
    refinements = trial.refinements if trial else 0
    if recipe.refine != "none":
        hmms, refinements = refine(job, classifier, examples, held, refinements)
    if recipe.emission == "hybrid":
        hmms = add_network(job, hmms, examples, held, trial.classifier.hmms if trial else None)
    classifier = replace(classifier, hmms=hmms)
    if recipe.shapes:
        floor = likelihood_floor(classifier, examples, job.workers)
        classifier = replace(classifier, likelihood_floor=floor)
    return Fitted(classifier, likelihood_models, refinements)
