"""From the recipe that the user gave to the one that training follows."""

from typing import Any

from recognizer.modalities.combinations import check_combination, check_kind
from recognizer.modalities.frames import defaults as frames
from recognizer.modalities.hangul import defaults as hangul
from recognizer.modalities.ink import defaults as ink
from recognizer.modalities.speech import defaults as speech
from recognizer.modalities.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.frontend import FrontEnd

# For whatever the policy of a kind of data leaves open.
DEFAULTS: dict[str, Any] = {
    "emission": "gmm",
    "states": "auto",
    "mixtures": 1,
    "codebook": 256,
    "topology": "linear",
    "init": "segments",
    "training": "baum-welch",
    "duration": "none",
    "refine": "none",
    "units": "whole",
    "copies": 0,
    "silence": 0,
    "styles": 4,
    "shapes": False,
    "streams": True,
    "frames_per_state": 4.0,
    "frames_per_component": 30.0,
    "shrinkage": 3.0,
    "variance_floor": 0.01,
    "smoothing": "shrinkage",
    "order": 1,
    "emit_on": "states",
    "duration_family": "gamma",
    "iterations": 12,
    "tolerance": 0.003,
    "refine_iterations": 12,
    "held_out": 0.15,
}

_POLICIES = {"audio": speech.plan, "ink": ink.plan, "frames": frames.plan}


def plan(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    """The complete recipe and its front end. What the user set is never changed."""
    check_kind(recipe, survey.kind)
    if recipe.units not in (None, "whole", "hangul"):
        # A judge of whole shapes would know only the classes that have examples.
        recipe = recipe.filled(shapes=False)
    policy = hangul.plan if recipe.units == "hangul" else _POLICIES[survey.kind]
    recipe, frontend = policy(recipe, survey)
    recipe = recipe.filled(**DEFAULTS)
    if recipe.emission == "hybrid":
        recipe = recipe.filled(epochs=10, network_weight=0.7)
    check_combination(recipe)
    return recipe, frontend
