"""From the recipe that the user gave to the plan that training follows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from recognizer.corpus import load_sample
from recognizer.corpus.kinds import kind_of
from recognizer.emissions import FAMILIES
from recognizer.errors import InputError, UsageError
from recognizer.modalities import frames, hangul, ink, speech
from recognizer.modalities.combinations import check_combination
from recognizer.modalities.defaults import DEFAULTS
from recognizer.modalities.display import Display
from recognizer.modalities.survey import Survey
from recognizer.model import Model
from recognizer.model.extraction import Source
from recognizer.recipe import OPTIONS, Recipe, spelled
from recognizer.training.plan import Plan
from recognizer.training.start.lexicon import Lexicon
from recognizer_features.frontend import FrontEnd

_FOR_INK = ("shapes", "any_direction", "any_rotation")


class Planner(Protocol):
    def choose(self, recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
        """The recipe with its own defaults in place of open fields, and the front end."""

    def plan(self, recipe: Recipe, frontend: FrontEnd) -> Plan:
        """For a complete recipe: one to train by, or that of a model to adapt."""


class Modality(Planner, Protocol):
    """The package for one kind of sample. None of them knows any particular corpus."""

    FEATURES: tuple[str, ...]  # the values of --features that read it

    @property
    def display(self) -> Display: ...

    def extent(self, sample: Any) -> float:
        """The sample's length, in the units that users give their own boundaries in."""

    def shares(self, sample: Any, marks: np.ndarray, frontend: FrontEnd) -> np.ndarray:
        """Such boundaries as shares of the word, so that they suit its copies too."""


MODALITIES: dict[str, Modality] = {"audio": speech, "ink": ink, "frames": frames}


def display_of(sample: Any) -> Display:
    return MODALITIES[kind_of(sample)].display


def complete(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    """The recipe with every choice made, and its front end. What the user set is never changed."""
    check_kind(recipe, survey.kind)
    recipe, frontend = _planner(recipe, survey.kind).choose(recipe, survey)
    recipe = recipe.filled(**DEFAULTS)
    recipe = recipe.filled(**FAMILIES[recipe.emission].defaults)
    check_combination(recipe)
    return recipe, frontend


def plan_training(recipe: Recipe, survey: Survey) -> Plan:
    recipe, frontend = complete(recipe, survey)
    plan = _planner(recipe, survey.kind).plan(recipe, frontend)
    if recipe.units in OPTIONS["units"].words:
        return plan
    lexicon = Lexicon.read(Path(recipe.units))
    return replace(plan, spelled=lexicon.labels, lexicon=lexicon, start=lexicon.start)


def plan_adaptation(model: Model) -> Plan:
    return _planner(model.recipe, model.kind).plan(model.recipe, model.pipeline.frontend)


def _planner(recipe: Recipe, kind: str) -> Planner:
    return hangul if recipe.units == "hangul" else MODALITIES[kind]


def check_kind(recipe: Recipe, kind: str) -> None:
    """Raise if the recipe cannot read this `kind` of data."""
    features = MODALITIES[kind].FEATURES
    if recipe.features not in (None, *features):
        usable = " or ".join(features)
        raise UsageError(f"--features {recipe.features} does not read {kind}; use {usable}")
    given = [spelled(name) for name in _FOR_INK if getattr(recipe, name)]
    if kind != "ink" and (given or recipe.units == "hangul"):
        option = given[0] if given else "--units hangul"
        raise UsageError(f"{option} is for ink, and the corpus holds {kind}")
    family = FAMILIES.get(recipe.emission)
    if family and family.features and not set(family.features) & set(features):
        option = f"--emission {recipe.emission}"
        raise UsageError(f"{option} {family.purpose}, and the corpus holds {kind}")


def boundary_shares(source: Source, marks: Sequence[float], frontend: FrontEnd) -> np.ndarray:
    """`marks` are seconds in audio, and indices of points in ink or of frames in a sequence."""
    sample, cuts = load_sample(source.sample), np.asarray(marks, np.float64)
    modality = MODALITIES[kind_of(sample)]
    extent = modality.extent(sample)
    if cuts.ndim != 1 or not (np.diff([0, *cuts, extent]) > 0).all():
        raise InputError(f"{source.name}: boundaries must rise, above 0 and below {extent:g}")
    return modality.shares(sample, cuts, frontend)
