"""The policy for recordings."""

import math

import numpy as np

from recognizer.policy.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.audio import AudioFrontEnd
from recognizer_features.frontend import FrontEnd

FLOOR = 60.0


def plan(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    samples = int(survey.counts.sum())
    recipe = recipe.filled(
        features="mfcc",
        rate=min(int(survey.rates.min()), 16000),
        emission="hybrid" if samples >= 500 else "gmm",
        copies=int(np.clip(9000 // samples, 1, 12)),
        silence=5,
        mean_removal=0.0,
        mixtures=4,
    )
    if recipe.emission == "hybrid":
        shown = min(20 * samples, 48000)
        recipe = recipe.filled(
            epochs=math.ceil(shown / samples / (recipe.copies + 1)), network_weight=0.9
        )
    features = "autocorrelation" if recipe.emission == "autoregressive" else recipe.features
    return recipe, AudioFrontEnd.build(
        recipe.rate,
        features,
        floor_db=FLOOR,
        mean_removal=recipe.mean_removal,
        trim=not recipe.silence,
        log_mels=recipe.emission == "hybrid" and features == "mfcc",
        telephone=recipe.copies > 0,
    )
