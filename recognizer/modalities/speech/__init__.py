"""Spoken words."""

from functools import partial

import numpy as np

from recognizer.modalities.speech import display
from recognizer.modalities.speech.defaults import choose
from recognizer.modalities.speech.impostors import SpeechImpostors
from recognizer.recipe import Recipe
from recognizer.training.calibration.rejection import fit_detectors
from recognizer.training.plan import Plan
from recognizer_features.frontend import FrontEnd
from recognizer_features.samples import Audio

__all__ = ["FEATURES", "choose", "display", "extent", "plan", "shares"]

FEATURES: tuple[str, ...] = ("mfcc", "lpc")


def plan(recipe: Recipe, frontend: FrontEnd) -> Plan:
    return Plan(recipe, frontend, partial(fit_detectors, SpeechImpostors(frontend)))


def extent(sample: Audio) -> float:
    return sample.seconds


def shares(sample: Audio, marks: np.ndarray, frontend: FrontEnd) -> np.ndarray:
    start, stop = frontend.span(frontend.extract(sample))
    return (np.searchsorted(frontend.locate(sample), marks) - start) / (stop - start)
