"""Fitting a classifier: likelihood first, then whatever the recipe adds to it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from recognizer.decoding.classifier import Classifier
from recognizer.model.history import Stage
from recognizer.training.calibration.weights import likelihood_floor
from recognizer.training.discriminative.refine import refine
from recognizer.training.durations import fit_duration_model
from recognizer.training.examples import Examples
from recognizer.training.job import Job, Trained
from recognizer.training.networks.hybrid import add_network
from recognizer.training.plan import Plan
from recognizer.training.reestimation.annealing import anneal
from recognizer.training.reestimation.interpolation import interpolate
from recognizer.training.reestimation.likelihood import grow, iterate
from recognizer.training.start.draft import Start
from recognizer.training.structure import elaborate

# Models that fit most of the corpus need only a few iterations to take in the rest.
_ITERATIONS_TO_CATCH_UP = 4


class Fitted(NamedTuple):
    classifier: Classifier
    history: tuple[Stage, ...]
    likelihood_models: Start  # before refinement and the networks: where a later fit may resume
    refinements: int  # discriminative iterations that held-out data favoured


def fit_likelihood(job: Job, examples: Examples, start: Start) -> Trained:
    shards = _hold(job, examples, start)
    return elaborate(job, anneal(job, grow(job, Trained(start.hmms), shards), shards), shards)


def fit_classifier(
    plan: Plan,
    job: Job,
    examples: Examples,
    *,
    held: Examples | None = None,
    trial: Fitted | None = None,
) -> Fitted:
    """Fit to `examples`, making choices on `held`; or carry a `trial` and its choices over."""
    recipe = job.recipe
    prototypes = plan.start_prototypes(job, examples) if plan.start_prototypes else None
    # The trial's networks, shared units and strings are worth carrying on with. Lone words start
    # again, since a style that only held-out people have would find no path of its own.
    if trial and (plan.spelled or job.family.has_networks or examples.strings):
        start, name = trial.likelihood_models, "with the held-out samples"
        resumed, shards = Trained(start.hmms, trial.history), _hold(job, examples, start)
        trained, _ = iterate(job, resumed, shards, name, _ITERATIONS_TO_CATCH_UP)
    else:
        start = plan.start(job, examples)
        trained = fit_likelihood(job, examples, start)
        # Of a trial that is thrown away, only the choices made on held-out samples still matter.
        choices = [stage for stage in trial.history if stage.held_out] if trial else []
        trained = replace(trained, history=(*choices, *trained.history))
    likelihood_models = start._replace(hmms=trained.hmms)
    if recipe.smoothing == "deleted":
        trained = interpolate(job, trained, examples)

    # Among spelled classes, how often each was written says little about the others. In strings,
    # which word is likely is for a grammar to say.
    even = plan.spelled or examples.strings
    counts = np.ones(len(job.labels)) if even else np.bincount(examples.targets)
    classifier = Classifier(
        trained.hmms,
        log_priors=np.log(counts / counts.sum()),
        duration_model=fit_duration_model(job, trained.hmms, examples),
        best_path=recipe.best_path,
        rescore=recipe.duration == "rescore",
        prototypes=prototypes() if prototypes else None,
        search=plan.search,
    )
    refinements = 0
    if recipe.refine != "none":
        chosen = trial.refinements if trial else None
        hmms, stages, refinements = refine(job, classifier, examples, held, chosen)
        trained = Trained(hmms, trained.history + stages)
    if job.family.has_networks:
        earlier = trial.classifier.hmms if trial else None
        trained = add_network(job, trained, examples, held, earlier)
    classifier = replace(classifier, hmms=trained.hmms)
    if prototypes:
        floor = likelihood_floor(classifier, examples, job.workers)
        classifier = replace(classifier, likelihood_floor=floor)
    return Fitted(classifier, trained.history, likelihood_models, refinements)


def _hold(job: Job, examples: Examples, start: Start) -> Sequence[Any]:
    return job.workers.hold([*examples.uncut_shards(), *start.synthetic])
