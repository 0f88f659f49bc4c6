"""Spoken words."""

from dataclasses import replace
from functools import partial

import numpy as np

from recognizer.emissions import FAMILIES
from recognizer.modalities.speech import display
from recognizer.modalities.speech.common_part import isolate_words, trimmed
from recognizer.modalities.speech.defaults import choose
from recognizer.modalities.speech.impostors import SpeechImpostors
from recognizer.modalities.speech.pronunciations import learn_misses
from recognizer.modalities.speech.verification import fit_verification, update_verification
from recognizer.recipe import Recipe
from recognizer.training.calibration.rejection import fit_detectors
from recognizer.training.plan import Plan
from recognizer_features.frontend import FrontEnd
from recognizer_features.samples import Audio

__all__ = ["FEATURES", "choose", "display", "extent", "plan", "shares"]

FEATURES: tuple[str, ...] = ("pretrained", "mfcc", "lpc")


def plan(recipe: Recipe, frontend: FrontEnd) -> Plan:
    detectors = Plan(recipe, frontend, partial(fit_detectors, SpeechImpostors(frontend)))
    if FAMILIES[recipe.emission].reads != "directions":
        return detectors
    words = replace(detectors, trim=trimmed, find_words=isolate_words)
    if recipe.topology == "ergodic":  # states in no order make no keyword
        return words
    return replace(
        words,
        fit_rejection=fit_verification,
        update_rejection=update_verification,
        learn_misses=learn_misses,
    )


def extent(sample: Audio) -> float:
    return sample.seconds


def shares(sample: Audio, marks: np.ndarray, frontend: FrontEnd) -> np.ndarray:
    start, stop = frontend.span(frontend.extract(sample))
    return (np.searchsorted(frontend.locate(sample), marks) - start) / (stop - start)
