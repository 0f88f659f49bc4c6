"""Pen-drawn characters."""

import numpy as np

from recognizer.modalities.ink import display
from recognizer.modalities.ink.defaults import choose
from recognizer.modalities.ink.metrics import measure
from recognizer.modalities.ink.normalising import normalise
from recognizer.modalities.ink.prototypes import adapt_prototypes, start_prototypes
from recognizer.modalities.ink.rejection import fit_rejection, update_rejection
from recognizer.recipe import Recipe
from recognizer.training.plan import Plan
from recognizer_features.frontend import FrontEnd
from recognizer_features.samples import Ink

__all__ = ["FEATURES", "choose", "display", "extent", "plan", "shares"]

FEATURES: tuple[str, ...] = ("chain", "trajectory")


def plan(recipe: Recipe, frontend: FrontEnd) -> Plan:
    return Plan(
        recipe,
        frontend,
        fit_rejection,
        update_rejection,
        start_prototypes=start_prototypes if recipe.shapes else None,
        adapt_prototypes=adapt_prototypes,
        normalise=normalise,
        measure=measure if recipe.units == "whole" else None,
    )


def extent(sample: Ink) -> float:
    return sum(map(len, sample.strokes))


def shares(sample: Ink, marks: np.ndarray, frontend: FrontEnd) -> np.ndarray:
    points = np.concatenate(sample.strokes)
    travelled = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    return np.interp(marks, np.arange(len(points)), travelled) / (travelled[-1] or 1)
