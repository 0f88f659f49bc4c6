"""One training run, from a plan and usable samples to a model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognizer.corpus.kinds import is_synthetic
from recognizer.decoding.rejection import Rejection
from recognizer.errors import InputError
from recognizer.model import Model
from recognizer.model.extraction import Source
from recognizer.model.history import Stage
from recognizer.recipe import Recipe
from recognizer.runtime.workers import Workers
from recognizer.training.calibration.weights import fit_weights, weigh_all
from recognizer.training.examples import Examples, extract_examples, fit_pipeline, untrimmed
from recognizer.training.holdout import hold_out
from recognizer.training.job import Job
from recognizer.training.plan import Plan
from recognizer.training.stages import Fitted, fit_classifier
from recognizer.training.start.lexicon import Lexicon
from recognizer.training.transcripts import String, cut_into_words, hold_out_strings


class TrainingSet(NamedTuple):
    """Samples that are known to be usable, all of one `kind`."""

    kind: str
    sources: Sequence[Source]
    labels: Sequence[Sequence[str]]  # what is said in each: one label, unless it is `connected`
    speakers: Sequence[str | None]
    boundaries: dict[int, np.ndarray]  # as in a `Job`
    rejects: Sequence[Source]
    connected: bool = False


def fit_model(plan: Plan, data: TrainingSet, workers: Workers, seed: int) -> Model:
    recipe, classes = plan.recipe, plan.spelled or tuple(sorted(set(chain(*data.labels))))
    said = _said(data.labels, classes, recipe)
    real = np.array([not is_synthetic(source.sample) for source in data.sources])
    if data.connected:
        targets = np.arange(len(said))
        held = hold_out_strings(said, data.speakers, recipe.held_out, seed)
    else:
        targets = np.concatenate(said)
        held, people = np.zeros(len(said), bool), [*compress(data.speakers, real)]
        held[real] = hold_out(targets[real], people, recipe.held_out, seed)
    order = np.lexsort((targets, held))
    sources = [data.sources[index] for index in order]
    normaliser = metrics = None
    if plan.normalise and not data.connected:
        sources, normaliser = plan.normalise(recipe, sources, targets[order], len(classes), None)
    if plan.measure and not data.connected:
        speakers = [data.speakers[index] for index in order]
        metrics = plan.measure(sources, targets[order], speakers, classes, None)
    trim = untrimmed if data.connected else plan.trim
    examples = extract_examples(
        sources, targets[order], data.kind, plan.frontend, recipe, workers, seed, trim
    )
    examples, pipeline = fit_pipeline(examples, plan.frontend, recipe, seed)
    typed = tuple(sorted({*chain(*said)} - {*chain(*compress(said, real))}))
    job = Job(recipe, classes, pipeline, workers, seed, data.boundaries, typed)
    aside, history = int(held.sum()), tuple[Stage, ...]()
    if data.connected:
        lexicon, kept = plan.lexicon or Lexicon.of_whole_words(classes), len(said) - aside
        examples, aside, history = cut_into_words(job, lexicon, examples, said, kept)
    elif plan.find_words:
        examples = plan.find_words(job, examples)
    fitted, rejection = _fit(plan, job, examples, aside, data.rejects)
    classifier = fitted.classifier
    if plan.learn_misses and not data.connected:
        classifier, rejection = plan.learn_misses(
            job, classifier, rejection, examples, data.rejects
        )
    return Model(
        labels=classes,
        kind=data.kind,
        # A lexicon's spellings are in the model; where it was on this machine is nobody's business.
        recipe=replace(recipe, units=Path(recipe.units).name),
        pipeline=pipeline,
        classifier=classifier,
        rejection=rejection,
        counts=np.bincount(np.concatenate(said), minlength=len(classes)),
        fingerprints=np.unique(np.array([source.fingerprint for source in sources], np.uint64)),
        history=history + fitted.history,
        normaliser=normaliser,
        metrics=metrics,
    )


def _fit(
    plan: Plan, job: Job, examples: Examples, held: int, rejects: Sequence[Source]
) -> tuple[Fitted, Rejection]:
    """Settle the choices on the last `held` samples, and then learn from those as well."""
    if not held:
        fitted = fit_classifier(plan, job, examples)
        return fitted, plan.fit_rejection(job, fitted.classifier, examples, None, rejects)
    count = len(examples.sources)
    kept, aside = examples.part(0, count - held), examples.part(count - held, count)
    trial = fit_classifier(plan, job, kept, held=aside)
    tuned = fit_weights(trial.classifier, aside, job.workers)
    evidence = weigh_all(tuned, aside.batch(aside.originals), job.workers)
    rejection = plan.fit_rejection(job, tuned, aside, evidence, rejects)
    final = fit_classifier(plan, job, examples, trial=trial)
    final = final._replace(classifier=replace(final.classifier, weights=tuned.weights))
    if plan.update_rejection:
        rejection = plan.update_rejection(job, final.classifier, examples, rejection, rejects)
    return final, rejection


def _said(
    labels: Sequence[Sequence[str]], classes: tuple[str, ...], recipe: Recipe
) -> list[String]:
    index = {label: target for target, label in enumerate(classes)}
    if unspelled := sorted(set(chain(*labels)) - index.keys()):
        listed = ", ".join(map(repr, unspelled[:10])) + (", ..." if unspelled[10:] else "")
        raise InputError(f"--units {recipe.units} cannot spell the labels {listed}")
    return [tuple(index[name] for name in names) for names in labels]
