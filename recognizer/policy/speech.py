"""The policy for recordings. docs/speech-recipe.md gives the measured worth of each choice."""

import math

from recognizer.policy.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.audio import AudioFrontEnd
from recognizer_features.frontend import FrontEnd

# Speech has little above 8 kHz that tells words apart, and many microphones have nothing.
_HIGHEST_RATE = 16_000
_LOWEST_RATE = 4_000
# Varied copies fill the corpus up to about this many sequences.
_SEQUENCES = 12_000
_MOST_COPIES = 12
# With less, networks add nothing to the mixtures.
_SAMPLES_FOR_NETWORKS = 400
_SAMPLES_A_CLASS_FOR_NETWORKS = 8
# How often a network hears each sample or a copy of it, and the most that time allows in all.
_HEARINGS = 24
_MOST_HEARINGS = 45_000


def plan(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    recipe = recipe.filled(
        features="lpc" if recipe.emission == "autoregressive" else "mfcc",
        rate=max(min(int(survey.rates.min()), _HIGHEST_RATE), _LOWEST_RATE),
        mean_removal=0.0,
    )
    recipe = recipe.filled(mixtures=4) if recipe.preset == "classic" else _auto(recipe, survey)
    if recipe.emission == "hybrid":
        samples = int(survey.counts.sum())
        hearings = min(_HEARINGS, _MOST_HEARINGS / samples)
        recipe = recipe.filled(epochs=math.ceil(hearings / (recipe.copies + 1)), network_weight=0.7)
    return recipe, AudioFrontEnd.build(
        recipe.rate,
        "autocorrelation" if recipe.emission == "autoregressive" else recipe.features,
        mean_removal=recipe.mean_removal,
        trim=not recipe.silence,
        log_mels=recipe.emission == "hybrid" and recipe.features == "mfcc",
        telephone=recipe.copies > 0,
    )


def _auto(recipe: Recipe, survey: Survey) -> Recipe:
    samples = int(survey.counts.sum())
    a_class = samples / len(survey.counts)
    recipe = recipe.filled(
        emission=_emission(recipe, samples, a_class),
        copies=min(max(_SEQUENCES // samples - 1, 1), _MOST_COPIES),
        silence=5,
        mixtures=2 if a_class < 30 else 4,
    )
    if recipe.emission in ("gmm", "hybrid"):
        # Copies repeat a sample's quirks, so the pull toward the corpus has to outweigh them too.
        recipe = recipe.filled(shrinkage=100.0)
    return recipe


def _emission(recipe: Recipe, samples: int, a_class: float) -> str:
    if recipe.smoothing == "deleted":
        return "semicontinuous"
    # Networks learn the whole words that they hear, and a lexicon is for words with no examples.
    spelled = recipe.units not in (None, "whole")
    plenty = samples >= _SAMPLES_FOR_NETWORKS and a_class >= _SAMPLES_A_CLASS_FOR_NETWORKS
    return "hybrid" if plenty and not spelled else "gmm"
