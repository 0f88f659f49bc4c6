"""Training a model and adapting one: check the samples, have a modality plan, and run the plan."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.api.sound_classes import has_sounds, sounds_among, sounds_to_adapt, with_sounds
from recognizer.corpus import Corpus
from recognizer.corpus.ink.y_axis import y_axes_of
from recognizer.corpus.kinds import KINDS
from recognizer.corpus.names import label_spellings
from recognizer.corpus.records import REJECT_LABELS, naming
from recognizer.corpus.samples import with_y_axes
from recognizer.errors import InputError, UsageError
from recognizer.modalities.combinations import check_combination, warn_of_idle_options
from recognizer.modalities.planning import boundary_shares, plan_adaptation, plan_training
from recognizer.modalities.speech.tonal_pairs import warn_of_homophones
from recognizer.modalities.survey import Survey
from recognizer.model import Model
from recognizer.model.extraction import Source
from recognizer.recipe import Recipe
from recognizer.runtime.workers import working
from recognizer.search.vocabulary import Vocabulary
from recognizer.training.adaptation import adapt_model
from recognizer.training.outliers import without_outliers
from recognizer.training.pipeline import TrainingSet, fit_model
from recognizer.training.screening import Screened, label_text, name_text, usable_samples
from recognizer.training.typed_takes import check_front_end, outweighed

logger = logging.getLogger(__name__)

# How many of a person's frames each trained density is worth in adaptation.
STRENGTH = 10.0
_MOST_STRENGTH = 1e9


def train(
    samples: Sequence[Any],
    labels: Sequence[Any],
    recipe: Recipe | str | Path = "auto",
    *,
    speakers: Sequence[Any] | None = None,
    sources: Sequence[str] | None = None,
    boundaries: Sequence[Sequence[float] | None] | None = None,
    rejects: Sequence[Any] = (),
    sounds: Collection[Any] = (),
    connected: bool = False,
    skip_unusable: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> Model:
    """Learn `labels` from `samples`: paths, `Audio`, `Ink` or arrays of frames.

    `speakers` let choices be settled on people that the models have not heard. `sources` name
    the samples in messages. `boundaries` are the user's own cuts for the segment-wise start.
    `rejects` are examples of what not to accept, as are samples with a label such as `_unknown_`.
    `sounds` are labels to learn as sounds and not as words, even if they are like speech.
    If `connected`, each label is a transcript, and its words become the classes.
    The model does not depend on `jobs`.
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
        # A transcript is no class, so to leave out its only sample loses none.
        lenient = skip_unusable or connected
        usable, labelled_rejects = _class_samples(usable, labels, recipe.rate, lenient)
        if not usable:
            raise InputError("there are only examples to reject, and no class")
        unwanted += labelled_rejects
        usable = outweighed(usable, {index: label_text(labels[index]) for index in usable})
        takes = [(each.source, label_text(labels[index])) for index, each in usable.items()]
        whole = not connected and recipe.units in (None, "whole")
        if sounds and not whole:
            raise UsageError("--sound does not go with --connected or --units")
        taught = [name for _, name in takes]
        sounds = sounds_among(recipe, [*usable.values()], taught, sounds) if whole else ()
        # Sounds alone get HMMs too, which then recognise clips.
        spoken = {i: each for i, each in usable.items() if label_text(labels[i]) not in sounds}
        usable = spoken or usable
        screened = list(usable.values())
        names = [label_text(labels[index]) for index in usable]
        voices = [None if speakers is None else name_text(speakers[index]) for index in usable]
        said = _words(names, screened[0].kind) if connected else [[name] for name in names]
        firsts = [words[0] for words in said]
        survey = Survey(
            kind=screened[0].kind,
            samples=[each.source.sample for each in screened],
            labels=firsts,
            counts=np.unique(np.array([*chain(*said)], object), return_counts=True)[1],
            speakers=len(set(voices) - {None}),
            rates=np.array([each.profile.rate for each in screened], int),
            sounds=not spoken if whole else has_sounds(recipe, screened, firsts),
        )
        plan = plan_training(recipe, survey)
        check_front_end(plan.recipe, screened)
        warn_of_idle_options(recipe, plan.recipe)
        if connected and plan.spelled:
            said = _lexicon_words(names, plan.spelled, screened)
        cuts = {
            each.source.fingerprint: boundary_shares(each.source, marks, plan.frontend)
            for index, each in usable.items()
            if boundaries is not None and not connected and (marks := boundaries[index]) is not None
        }
        found = [each.source for each in screened]
        data = TrainingSet(survey.kind, found, said, voices, cuts, unwanted, connected)
        model = replace(fit_model(plan, data, workers, seed), y_axes=y_axes_of(samples))
        return with_sounds(model, None, takes, sounds, unwanted, workers, seed) if sounds else model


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


def adapt(
    model: Model,
    samples: Sequence[Any],
    labels: Sequence[Any],
    *,
    sources: Sequence[str] | None = None,
    rejects: Sequence[Any] = (),
    sounds: Collection[Any] = (),
    strength: float = STRENGTH,
    skip_unusable: bool = False,
    jobs: int | None = None,
    seed: int = 0,
) -> Model:
    """A copy of `model` moved toward `samples`. Labels that it lacks become new classes.

    `rejects` are examples of what not to accept. A model of ink, or one that can spot words,
    needs nothing else. `sounds` are new labels to learn as sounds, even if they are like speech.
    """
    if len(labels) != len(samples):
        raise UsageError(f"there are {len(samples)} samples and {len(labels)} labels")
    if not 0 < strength <= _MOST_STRENGTH:
        raise UsageError(
            f"the strength must be above 0 and at most {_MOST_STRENGTH:g}, not {strength}"
        )
    samples = [with_y_axes(sample, model.y_axes) for sample in samples]
    with working(jobs) as workers:
        raw = model.reads.raw
        usable, unwanted = usable_samples(samples, sources, rejects, skip_unusable, workers, raw)
        usable, labelled = _class_samples(usable, labels, model.recipe.rate, skip_unusable)
        unwanted += labelled
        names = [label_text(labels[index]) for index in usable]
        check_front_end(model.recipe, usable.values())
        spelling = label_spellings(names, model.labels, spoken=model.reads.sampled)
        spelled = {index: spelling[name] for index, name in zip(usable, names, strict=True)}
        usable = outweighed(usable, spelled, set(model.labels) - model.typed)
        found, names = [each.source for each in usable.values()], [spelled[i] for i in usable]
        sounds = sounds_to_adapt(model, [*usable.values()], names, sounds)
        adapted = old = model.without_sounds
        own = [at for at, name in enumerate(names) if model.only_sounds or name not in sounds]
        plan = plan_adaptation(model)
        if own or not sounds or (unwanted and plan.update_rejection):
            said = [found[at] for at in own], [names[at] for at in own]
            adapted = adapt_model(plan, old, *said, unwanted, strength, workers, seed)
        warn_of_homophones(adapted, len(old.labels))
        if sounds:
            takes = [*zip(found, names, strict=True)]
            adapted = with_sounds(adapted, model, takes, sounds, unwanted, workers, seed)
    return replace(adapted, y_axes=y_axes_of(samples, model.y_axes))


def _words(transcripts: Sequence[str], kind: str, classes: Sequence[str] = ()) -> list[list[str]]:
    """The words of each transcript, in one spelling each: that of `classes`, if they have it."""
    if kind == "ink":
        raise UsageError("--connected is for recordings and your own frames, not for ink")
    said = [text.split() for text in transcripts]
    if not all(said):
        raise InputError("every sample needs a transcript, and one has no words")
    spelling = label_spellings([*chain(*said)], classes, spoken=KINDS[kind].sampled)
    return [[spelling[word] for word in words] for words in said]


def _lexicon_words(
    transcripts: Sequence[str], classes: Sequence[str], samples: Sequence[Screened]
) -> list[list[str]]:
    """A lexicon's labels may have spaces in them."""
    vocabulary, said = Vocabulary(classes, "the lexicon"), []
    for words, each in zip(_words(transcripts, samples[0].kind, classes), samples, strict=True):
        with naming(each.source.name):
            said.append([classes[word] for word in vocabulary.split(" ".join(words))])
    return said


def _class_samples(
    usable: dict[int, Screened], labels: Sequence[Any], rate: int | None, skip_unusable: bool
) -> tuple[dict[int, Screened], list[Source]]:
    """The samples to learn classes from, and those that are labelled as things to reject."""
    names = {index: label_text(labels[index]) for index in usable}
    rejects = [each.source for index, each in usable.items() if names[index] in REJECT_LABELS]
    wanted = {index: each for index, each in usable.items() if names[index] not in REJECT_LABELS}
    return wanted and without_outliers(wanted, names, rate, skip_unusable), rejects
