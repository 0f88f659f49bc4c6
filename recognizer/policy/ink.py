"""The policy for ink."""

import numpy as np

from recognizer.policy.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.frontend import FrontEnd
from recognizer_features.ink import InkFrontEnd


def plan(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    """Fill in what the user left open. docs/ink-recipe.md gives the worth of each choice."""
    samples = int(np.median(survey.counts))
    recipe = recipe.filled(features="chain" if recipe.emission == "discrete" else "trajectory")
    if recipe.preset == "classic":
        recipe = recipe.filled(step=0.08, frames_per_state=2.5, variance_floor=0.05)
    else:
        recipe = recipe.filled(
            shapes=recipe.units in (None, "whole"),
            step=0.06,
            frames_per_state=2.5,
            topology="parallel" if samples > 1 else "linear",
            styles=min(samples, 8),
            variance_floor=0.25,
            iterations=4,
        )
    return recipe, InkFrontEnd(recipe.features, recipe.step, reorder=0.0)
