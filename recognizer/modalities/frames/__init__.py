"""Users' own sequences of frames or symbols."""

from functools import partial

import numpy as np

from recognizer.modalities.frames import display
from recognizer.modalities.frames.defaults import choose
from recognizer.modalities.frames.impostors import Shuffles
from recognizer.recipe import Recipe
from recognizer.training.calibration.rejection import fit_detectors
from recognizer.training.plan import Plan
from recognizer_features.frontend import FrontEnd

__all__ = ["FEATURES", "choose", "display", "extent", "plan", "shares"]

FEATURES: tuple[str, ...] = ("raw",)


def plan(recipe: Recipe, frontend: FrontEnd) -> Plan:
    return Plan(recipe, frontend, partial(fit_detectors, Shuffles()))


def extent(sample: np.ndarray) -> float:
    return len(sample)


def shares(sample: np.ndarray, marks: np.ndarray, frontend: FrontEnd) -> np.ndarray:
    return np.ceil(marks) / len(sample)
