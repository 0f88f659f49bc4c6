"""When the pretrained front end is chosen, and the defaults that go with it."""

import logging
from dataclasses import replace

import numpy as np

from recognizer.corpus.kinds import is_synthetic
from recognizer.emissions import FAMILIES
from recognizer.modalities.speech.tonal_pairs import closest_pair
from recognizer.modalities.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.audio.augment import TELEPHONE_RATE
from recognizer_features.pretrained import PretrainedFrontEnd

logger = logging.getLogger(__name__)

# Whoever sets one of these has cepstra in mind.
_CEPSTRAL_OPTIONS = ("rate", "mean_removal", "codebook", "streams", "epochs", "network_weight")
_SAMPLES_TO_HOLD_OUT, _TAKES_TO_HOLD_OUT = 400, 8
_SEQUENCES, _MOST_COPIES = 200, 4  # copies fill a small corpus up to about this many
_TAKES_A_COMPONENT, _MOST_COMPONENTS = 20, 6


def is_open(recipe: Recipe, rates: np.ndarray) -> bool:
    """Whether the user asked for it, or left the choice open for recordings at these `rates`."""
    if recipe.features is not None:
        return recipe.features == "pretrained"
    if recipe.emission is not None:
        return FAMILIES[recipe.emission].reads == "directions"
    if recipe.smoothing == "deleted" or recipe.choices().keys() & _CEPSTRAL_OPTIONS:
        return False
    return bool(rates.min() >= TELEPHONE_RATE)


def suits(recipe: Recipe, survey: Survey) -> bool:
    """Cepstra tell sounds apart better, so they have them unless the user says otherwise."""
    chosen = recipe.features is not None or recipe.emission is not None
    return is_open(recipe, survey.rates) and (chosen or not survey.sounds)


def choose(recipe: Recipe, survey: Survey) -> tuple[Recipe, PretrainedFrontEnd]:
    samples = int(survey.counts.sum())
    takes = samples / len(survey.counts)
    recorded = samples - sum(map(is_synthetic, survey.samples))
    plenty = recorded >= _SAMPLES_TO_HOLD_OUT and takes >= _TAKES_TO_HOLD_OUT
    recipe = recipe.filled(
        features="pretrained",
        emission="semicontinuous" if recipe.smoothing == "deleted" else "vmf",
        topology="bakis",
        frames_per_state=2.0,
        silence=1,
        copies=min(max(_SEQUENCES // samples - 1, 0), _MOST_COPIES),
        iterations=4,
        mixtures=min(max(int(takes // _TAKES_A_COMPONENT), 1), _MOST_COMPONENTS),
    )
    if FAMILIES[recipe.emission].reads == "directions":
        recipe = recipe.filled(shrinkage=0.0)
        # Its rejection needs no held-out samples, so a small corpus is spared the trial.
        if not plenty and recipe.refine in (None, "none") and recipe.duration != "rescore":
            recipe = recipe.filled(held_out=0.0)
    frontend = PretrainedFrontEnd.load()
    return recipe, replace(frontend, tones=True) if needs_tones(survey) else frontend


def needs_tones(survey: Survey) -> bool:
    pair = closest_pair(survey.samples, survey.labels)
    if pair is None or not pair.tonal:
        return False
    logger.info("%r and %r differ by tone, so the model follows the pitch too", *pair.labels)
    return True
