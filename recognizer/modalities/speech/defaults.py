"""The defaults for MFCC and LPC frames. docs/design/mfcc.md gives the reasons."""

import math

from recognizer.emissions import FAMILIES
from recognizer.modalities.speech import pretrained
from recognizer.modalities.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.audio import AudioFrontEnd
from recognizer_features.frontend import FrontEnd

# Speech has little above 8 kHz that tells words apart, and many microphones have nothing.
_HIGHEST_RATE = 16_000
_LOWEST_RATE = 4_000
# Varied copies fill the corpus up to about this many sequences.
_SEQUENCES = 12_000
_MOST_COPIES = 12
# With fewer samples a class, the recipe is the one for a handful of takes.
_FEW_TAKES = 8
# With less, networks add nothing to the mixtures.
_SAMPLES_FOR_NETWORKS = 400
# How often a network sees each sample or a copy of it, and the most that time allows in all.
_PASSES = 30
_MOST_PRESENTATIONS = 75_000
_MANY_SPEAKERS = 10


def choose(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    if pretrained.suits(recipe, survey):
        return pretrained.choose(recipe, survey)
    lags = recipe.emission in FAMILIES and FAMILIES[recipe.emission].reads == "autocorrelations"
    recipe = recipe.filled(
        features="lpc" if lags else "mfcc",
        rate=max(min(int(survey.rates.min()), _HIGHEST_RATE), _LOWEST_RATE),
    )
    recipe = recipe.filled(mixtures=4) if recipe.plain else _auto(recipe, survey)
    recipe = recipe.filled(mean_removal=0.0)
    if recipe.emission == "hybrid":
        samples = int(survey.counts.sum())
        passes = min(_PASSES, _MOST_PRESENTATIONS / samples)
        recipe = recipe.filled(
            epochs=math.ceil(passes / (recipe.copies + 1)),
            # Networks that have heard few voices need more help from the mixtures with a new one.
            network_weight=0.65 if 0 < survey.speakers < _MANY_SPEAKERS else 0.8,
        )
    return recipe, AudioFrontEnd.build(
        recipe.rate,
        "autocorrelation" if lags else recipe.features,
        mean_removal=recipe.mean_removal,
        trim=not recipe.silence,
        log_mels=recipe.emission == "hybrid" and recipe.features == "mfcc",
        telephone=recipe.copies > 0,
    )


def _auto(recipe: Recipe, survey: Survey) -> Recipe:
    samples = int(survey.counts.sum())
    takes = samples / len(survey.counts)
    # A lexicon is for words with no examples, so nothing may be learned of words as wholes.
    whole = recipe.units in (None, "whole")
    networks = whole and takes >= _FEW_TAKES and samples >= _SAMPLES_FOR_NETWORKS
    emission = "hybrid" if networks else "gmm"
    recipe = recipe.filled(
        emission="semicontinuous" if recipe.smoothing == "deleted" else emission,
        copies=min(max(_SEQUENCES // samples - 1, 1), _MOST_COPIES),
    )
    gaussian = recipe.emission in ("gmm", "hybrid")
    if gaussian and whole and takes < _FEW_TAKES:
        # Little more than templates, with variances that are mostly the corpus's.
        recipe = recipe.filled(mixtures=1, shrinkage=200.0, mean_removal=0.4, iterations=4)
    if gaussian:
        # Copies repeat a sample's quirks, so the pull toward the corpus has to outweigh them too.
        recipe = recipe.filled(shrinkage=100.0, iterations=6)
    if recipe.emission == "gmm" and whole and takes >= _FEW_TAKES and recipe.held_out != 0:
        # Held-out samples decide whether these count. A network already does the work of both.
        recipe = recipe.filled(duration="rescore", refine="mmi", refine_iterations=4)
    return recipe.filled(mixtures=2 if takes < 30 else 4, silence=5)
