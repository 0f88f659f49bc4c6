"""Bayesian adaptation to one person, and new classes, without the corpus that made the model.

The trained densities are the prior: each counts as a few frames drawn from itself.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.corpus.kinds import is_synthetic
from recognizer.decoding.classifier import Classifier
from recognizer.decoding.durations import DurationModel
from recognizer.errors import InputError
from recognizer.hmm.graph import GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.model import Model
from recognizer.model.extraction import Source
from recognizer.model.history import Stage
from recognizer.runtime.workers import Workers
from recognizer.training.durations import fit_duration_model
from recognizer.training.examples import Examples, encoded, extract_examples
from recognizer.training.job import Job, Trained
from recognizer.training.networks.hybrid import adapt_network
from recognizer.training.plan import Plan
from recognizer.training.reestimation.likelihood import gather
from recognizer.training.start.draft import Draft
from recognizer.training.typed_takes import TYPED_STRENGTH

logger = logging.getLogger(__name__)

_ITERATIONS = 3
# A model trained with varied copies is adapted with enough of them to stay as robust.
_FEWEST_COPIES = 8
_ONLY_ANEW = "this kind of model learns things to reject only when it is trained anew"


def adapt_model(
    plan: Plan,
    model: Model,
    sources: Sequence[Source],
    labels: Sequence[str],
    rejects: Sequence[Source],
    strength: float,
    workers: Workers,
    seed: int,
) -> Model:
    """`model` moved toward `sources`, as if each of its densities were worth `strength` frames."""
    if not sources:
        return _rejecting(plan, model, rejects, workers, seed)
    added = tuple(sorted(set(labels) - set(model.labels)))
    if added and model.recipe.units != "whole":
        raise InputError(f"the model's units do not spell {added[0]!r}")
    if rejects and not plan.update_rejection:
        logger.warning(_ONLY_ANEW)
    classes = model.labels + added
    index = {label: target for target, label in enumerate(classes)}
    targets = np.array([index[label] for label in labels])
    order = np.argsort(targets, kind="stable")

    old = model.recipe
    recipe = replace(
        old,
        copies=old.copies and max(old.copies, _FEWEST_COPIES),
        init="segments",
        states=old.states if isinstance(old.states, int) else "auto",
    )
    heard = {label for label, s in zip(labels, sources, strict=True) if not is_synthetic(s.sample)}
    typed = tuple(sorted(index[label] for label in {*model.typed, *added} - heard))
    job = Job(recipe, classes, model.pipeline, workers, seed, typed=typed)
    ordered = [sources[i] for i in order]
    normaliser, metrics = model.normaliser, model.metrics
    if plan.normalise and normaliser:
        ordered, normaliser = plan.normalise(old, ordered, targets[order], len(classes), normaliser)
    if plan.measure and metrics:
        metrics = plan.measure(ordered, targets[order], [None] * len(order), classes, metrics)
    examples = extract_examples(
        ordered, targets[order], model.kind, plan.frontend, recipe, workers, seed, plan.trim
    )
    examples = encoded(examples, model.pipeline)
    if plan.find_words:
        examples = plan.find_words(job, examples)
    strengths = np.full(len(model.classifier.hmms.emissions), float(strength))
    for label in model.typed & heard:
        strengths[model.classifier.hmms.graphs.words[index[label]].densities] = (
            TYPED_STRENGTH * strength
        )
    classifier, history = _adapted(plan, job, model.classifier, examples, strengths)
    rejection = model.rejection
    if plan.update_rejection:
        rejection = plan.update_rejection(job, classifier, examples, rejection, rejects)
    if plan.learn_misses:
        classifier, rejection = plan.learn_misses(job, classifier, rejection, examples, rejects)

    counts = np.bincount(targets, minlength=len(classes))
    counts[: len(model.labels)] += model.counts
    seen = np.array([source.fingerprint for source in sources], np.uint64)
    return replace(
        model,
        labels=classes,
        classifier=classifier,
        rejection=rejection,
        counts=counts,
        normaliser=normaliser,
        metrics=metrics,
        fingerprints=np.union1d(model.fingerprints, seen),
        history=model.history + history,
        given_labels=model.given_labels and model.given_labels + added,
    )


def _rejecting(
    plan: Plan, model: Model, rejects: Sequence[Source], workers: Workers, seed: int
) -> Model:
    if not plan.update_rejection:
        raise InputError(f"there are only examples to reject, and {_ONLY_ANEW}")
    job = Job(model.recipe, model.labels, model.pipeline, workers, seed)
    rejection = plan.update_rejection(job, model.classifier, None, model.rejection, rejects)
    return replace(model, rejection=rejection)


def _adapted(
    plan: Plan, job: Job, old: Classifier, examples: Examples, strengths: np.ndarray
) -> tuple[Classifier, tuple[Stage, ...]]:
    """`strengths` is (densities,) of `old`."""
    known, added = len(old.hmms.emissions), len(job.labels) - len(old.log_priors)
    hmms = _with_new_classes(job, old.hmms, examples) if added else old.hmms
    lent = np.full(len(hmms.emissions) - known, job.family.lent_strength)
    trained = _toward(job, hmms, examples, np.append(strengths, lent))
    if job.family.has_networks:
        trained = adapt_network(job, trained, examples)

    fresh = fit_duration_model(job, trained.hmms, examples)
    durations = DurationModel(
        np.append(old.duration_model.means, fresh.means[known:]),
        np.append(old.duration_model.variances, fresh.variances[known:]),
    )
    # A new class has few samples because it is new, not because it is rare.
    log_priors = np.append(old.log_priors, np.full(added, np.median(old.log_priors)))
    log_priors -= np.logaddexp.reduce(log_priors)
    new = replace(old, hmms=trained.hmms, duration_model=durations, log_priors=log_priors)
    if old.prototypes and plan.adapt_prototypes:
        new = replace(new, prototypes=plan.adapt_prototypes(job, old.prototypes, examples))
    return new, trained.history


def _toward(job: Job, hmms: HmmSet, examples: Examples, strengths: np.ndarray) -> Trained:
    """The most probable densities, if each of the present ones is worth `strengths` frames."""
    trained, shards, objective = hmms.emissions, examples.shards(), []
    prior = trained.expected_counts()
    rows = (prior.rows.T * strengths).T
    prior = replace(prior, rows=rows, shared=prior.shared * float(strengths.mean()))
    for _ in range(_ITERATIONS):
        statistics = gather(job, hmms, shards)
        objective.append(statistics.log_likelihood / statistics.frames)
        counts = prior + statistics.emissions * (1 / examples.variants)
        hmms = replace(hmms, emissions=trained.reestimate(counts, smooth=False))
    converged = objective[-1] - objective[-2] < job.recipe.tolerance
    return Trained(hmms, (Stage("adaptation", tuple(objective), converged),))


def _with_new_classes(job: Job, hmms: HmmSet, examples: Examples) -> HmmSet:
    """Each new state starts as a copy of the trained density that best fits its frames.

    A few samples show where a state lies, but not how much people vary around it.
    """
    draft, known = Draft(job, examples, hmms), np.arange(len(hmms.emissions))
    words = [hmms.graphs.words[target] for target in range(len(hmms.graphs))]
    lenders = [known]
    for target, members in examples.by_class().items():
        if target < len(hmms.graphs):
            continue
        first = draft.densities
        words.append(draft.word(job.labels[target], members))
        states = np.arange(first, draft.densities)
        fits = np.zeros((len(known), len(states)))
        for member in members:
            values = hmms.emissions.score(examples.sequences.part(member, member + 1), known).values
            owners = draft.owners[slice(*examples.sequences.offsets[member : member + 2])]
            fits += values @ (owners[:, None] == states).astype(np.float32)
        fits[hmms.graphs.is_silence(known)] = -np.inf
        lenders.append(fits.argmax(axis=0))
    graphs = ClassGraphs(GraphPack.of(words), hmms.graphs.silence)
    return HmmSet(graphs, draft.table.build(), hmms.emissions.select(np.concatenate(lenders)))
