"""One training run, from the user's samples to a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.corpus import Corpus
from recognizer.decoding.classifier import Classifier
from recognizer.decoding.rejection import Rejection
from recognizer.errors import InputError, UsageError
from recognizer.modalities import Survey, plan
from recognizer.modalities.combinations import check_combination, warn_of_idle_options
from recognizer.model import Model
from recognizer.model.extraction import Source
from recognizer.recipe import Recipe
from recognizer.runtime.workers import working
from recognizer.training.calibration.rejection import fit_rejection
from recognizer.training.calibration.weights import fit_weights, weigh_all
from recognizer.training.examples import Examples, make_examples
from recognizer.training.holdout import hold_out
from recognizer.training.job import Job
from recognizer.training.screening import label_text, name_text, usable_samples
from recognizer.training.stages import Units, fit_classifier
from recognizer.training.start.boundaries import as_shares
from recognizer.training.start.lexicon import LexiconUnits


def train(
    samples: Sequence[Any],
    labels: Sequence[Any],
    recipe: Recipe | str | Path = "auto",
    *,
    speakers: Sequence[Any] | None = None,
    sources: Sequence[str] | None = None,
    boundaries: Sequence[Sequence[float] | None] | None = None,
    rejects: Sequence[Any] = (),
    skip_unusable: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> Model:
    """Learn `labels` from `samples`: paths, `Audio`, `Ink` or arrays of frames.

    `speakers` let choices be settled on people that the models have not heard. `sources` name
    the samples in messages. `boundaries` are the user's own cuts for the segment-wise start.
    `rejects` are examples of what not to accept. The model does not depend on `jobs`.
    """
    recipe = Recipe.of(recipe)
    check_combination(recipe)
    for name, column in {"labels": labels, "speakers": speakers, "boundaries": boundaries}.items():
        if column is not None and len(column) != len(samples):
            raise UsageError(f"there are {len(samples)} samples and {len(column)} {name}")
    if seed < 0:
        raise UsageError(f"the seed must not be negative, as {seed} is")

    with working(jobs, scheduler) as workers:
        raw = recipe.features == "raw"
        usable, unwanted = usable_samples(samples, sources, rejects, skip_unusable, workers, raw)
        screened = list(usable.values())
        names = [label_text(labels[index]) for index in usable]
        voices = [None if speakers is None else name_text(speakers[index]) for index in usable]
        survey = Survey(
            kind=screened[0].kind,
            samples=[each.source.sample for each in screened],
            counts=np.unique(np.array(names, object), return_counts=True)[1],
            speakers=len(set(voices) - {None}),
            rates=np.array([each.rate for each in screened]),
        )
        given = recipe
        recipe, frontend = plan(given, survey)
        warn_of_idle_options(given, recipe)
        units = _units(recipe)
        classes = units.labels if units else tuple(sorted(set(names)))
        targets = _targets(names, classes, recipe)
        cuts = {
            each.source.fingerprint: as_shares(each.source, marks, frontend)
            for index, each in usable.items()
            if boundaries is not None and (marks := boundaries[index]) is not None
        }

        held = hold_out(targets, voices, recipe.held_out, seed)
        order = np.lexsort((targets, held))
        ordered = [screened[index].source for index in order]
        examples, encoder = make_examples(
            ordered, targets[order], survey.kind, frontend, recipe, workers, seed
        )
        job = Job(recipe, classes, encoder, workers, seed, cuts)
        classifier, rejection = _fit(job, examples, int(held.sum()), units, unwanted)

    if recipe.units not in ("whole", "hangul"):
        # The spellings are in the model; where they were on this machine is nobody's business.
        recipe = replace(recipe, units=Path(recipe.units).name)
    return Model(
        labels=classes,
        kind=survey.kind,
        recipe=recipe,
        encoder=encoder,
        classifier=classifier,
        rejection=rejection,
        counts=np.bincount(targets, minlength=len(classes)),
        fingerprints=np.unique(np.array([source.fingerprint for source in ordered], np.uint64)),
        history=tuple(job.history),
    )


def train_on(corpus: Corpus, recipe: Recipe | str | Path = "auto", **options: Any) -> Model:
    """`train`, with everything that `corpus` knows of its samples."""
    return train(
        corpus.samples,
        corpus.labels,
        recipe,
        speakers=corpus.speakers,
        sources=corpus.sources,
        boundaries=corpus.boundaries or None,
        rejects=corpus.rejects,
        **options,
    )


def _fit(
    job: Job, examples: Examples, held: int, units: Units | None, rejects: Sequence[Source]
) -> tuple[Classifier, Rejection]:
    """Settle the choices on the last `held` samples, and then learn from those as well."""
    if not held:
        classifier = fit_classifier(job, examples, units).classifier
        return classifier, fit_rejection(job, classifier, examples, None, rejects)
    count = len(examples.sources)
    kept, aside = examples.part(0, count - held), examples.part(count - held, count)
    trial = fit_classifier(job, kept, units, held=aside)
    tuned = fit_weights(trial.classifier, aside, job.workers)
    evidence = weigh_all(tuned, aside.batch(aside.originals), job.workers)
    rejection = fit_rejection(job, tuned, aside, evidence, rejects)
    final = fit_classifier(job, examples, units, trial=trial)
    return replace(final.classifier, weights=tuned.weights), rejection


def _units(recipe: Recipe) -> Units | None:
    if recipe.units == "whole":
        return None
    if recipe.units == "hangul":
        # Imported here because that package is built on this one.
        from recognizer.modalities.hangul.units import HangulUnits

        return HangulUnits()
    return LexiconUnits.read(Path(recipe.units))


def _targets(names: Sequence[str], classes: tuple[str, ...], recipe: Recipe) -> np.ndarray:
    index = {label: target for target, label in enumerate(classes)}
    if unspelled := sorted(set(names) - index.keys()):
        listed = ", ".join(map(repr, unspelled[:10])) + (", ..." if unspelled[10:] else "")
        raise InputError(f"--units {recipe.units} cannot spell the labels {listed}")
    return np.array([index[name] for name in names])
