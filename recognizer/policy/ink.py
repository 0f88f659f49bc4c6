"""The policy for ink."""

from recognizer.policy.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.frontend import FrontEnd
from recognizer_features.ink import InkFrontEnd


def plan(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    symbols = recipe.emission == "discrete"
    recipe = recipe.filled(
        features="chain" if symbols else "trajectory", step=0.08, frames_per_state=2.5, mixtures=4
    )
    return recipe, InkFrontEnd(recipe.features, recipe.step)
