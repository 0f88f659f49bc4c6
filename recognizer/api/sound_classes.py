"""Sharing a corpus out between a model's words and its sounds."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recognizer.corpus.kinds import is_synthetic
from recognizer.errors import UsageError
from recognizer.modalities.speech import pretrained
from recognizer.modalities.speech.sounds import learn_sounds
from recognizer.modalities.speech.speechless import speechless_classes
from recognizer.model import Model
from recognizer.model.extraction import Source
from recognizer.recipe import Recipe
from recognizer.runtime.workers import Workers
from recognizer.training.screening import Screened, label_text

logger = logging.getLogger(__name__)


def sounds_among(
    recipe: Recipe, takes: Sequence[Screened], names: Sequence[str], given: Collection[Any]
) -> set[str]:
    """The classes that are `given` as sounds, and those in which the network hears no speech."""
    wanted = _texts(given)
    if unknown := wanted - set(names):
        raise UsageError(f"--sound {min(unknown)!r} is not among the new classes")
    if not _for_the_network(recipe, takes):
        if wanted:
            raise UsageError("--sound needs recordings of 8 kHz or more, and the default features")
        return set()
    heard = speechless_classes([take.source for take in takes], names) - wanted
    for label in sorted(heard):
        logger.warning(
            "class %r does not sound like speech, so it is learned as a sound. If it is to be"
            " rejected, call it _reject_",
            label,
        )
    return wanted | heard


def has_sounds(recipe: Recipe, takes: Sequence[Screened], names: Sequence[str]) -> bool:
    """For transcripts and lexicons, whose classes must all be on one front end."""
    if recipe.features or recipe.emission or not _for_the_network(recipe, takes):
        return False
    if heard := speechless_classes([take.source for take in takes], names):
        logger.warning("%r does not sound like speech, so the model uses MFCCs", min(heard))
    return bool(heard)


def _for_the_network(recipe: Recipe, takes: Sequence[Screened]) -> bool:
    rates = np.array([take.profile.rate for take in takes], int)
    return bool(takes) and takes[0].kind == "audio" and pretrained.is_open(recipe, rates)


def sounds_to_adapt(
    model: Model, takes: Sequence[Screened], names: Sequence[str], given: Collection[Any]
) -> set[str]:
    """The sounds of `model` once it has learned `takes`. A class that it has keeps its kind."""
    known = set(model.sounds.labels if model.sounds else ())
    if model.only_sounds:
        if added := set(names) - known - _texts(given):
            logger.warning(
                "the model has only sounds, so %s will be one too. To add words, train anew",
                " and ".join(map(repr, sorted(added))),
            )
        return known | set(names)
    new = [at for at, name in enumerate(names) if name not in model.labels]
    wanted = [name for name in _texts(given) if name not in known]
    if model.recipe.units != "whole" and not wanted:
        return known
    takes, names = [takes[at] for at in new], [names[at] for at in new]
    return known | sounds_among(model.recipe, takes, names, wanted)


def _texts(labels: Collection[Any]) -> set[str]:
    return set(map(label_text, [labels] if isinstance(labels, str) else labels))


def _without_names(
    takes: Sequence[tuple[Source, str]], known: Collection[str]
) -> list[tuple[Source, str]]:
    """`takes` without the typed ones of a sound that has recordings, or is `known`."""
    recorded = {*known, *(label for source, label in takes if not is_synthetic(source.sample))}
    for label in sorted(recorded & {name for each, name in takes if is_synthetic(each.sample)}):
        logger.warning("%r is a recorded sound, so its typed takes are left out", label)
    return [take for take in takes if take[1] not in recorded or not is_synthetic(take[0].sample)]


def with_sounds(
    model: Model,
    old: Model | None,
    takes: Sequence[tuple[Source, str]],
    sounds: Collection[str],
    rejects: Sequence[Source],
    workers: Workers,
    seed: int,
) -> Model:
    """`model`, which has none, with the sounds of `old` and the `takes` of those in `sounds`."""
    known = old.sounds.labels if old and old.sounds else ()
    own = _without_names([take for take in takes if take[1] in sounds], known)
    words = [source for source, label in takes if label not in sounds]
    learned = learn_sounds(own, words, rejects, old.sounds if old else None, workers, seed)
    added = tuple(label for label in learned.labels if label not in model.labels)
    earlier = dict(zip(old.labels, old.counts, strict=True)) if old else {}
    counts = [earlier.get(label, 0) + sum(name == label for _, name in own) for label in added]
    given = dict(zip(old.labels, old.given_labels, strict=False)) if old else {}
    seen = np.array([source.fingerprint for source, _ in own], np.uint64)
    return replace(
        model,
        labels=model.labels + added,
        counts=np.append(model.counts, counts).astype(model.counts.dtype),
        fingerprints=np.union1d(model.fingerprints, seen),
        given_labels=model.given_labels
        and model.given_labels + tuple(given.get(label, label) for label in added),
        sounds=learned,
    )
