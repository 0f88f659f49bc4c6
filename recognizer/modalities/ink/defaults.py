"""The defaults for ink. docs/design/ink-recipe.md gives the reasons."""

from recognizer.modalities.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.frontend import FrontEnd
from recognizer_features.ink import InkFrontEnd

_MOST_STYLES = 8
# In all classes together, unless there are more classes than that: it bounds the model's size.
_MOST_PATHS = 8000
_SQUARING = 0.5


def choose(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    if recipe.features == "chain" or recipe.smoothing == "deleted":
        recipe = recipe.filled(emission="discrete")
    recipe = recipe.filled(features="chain" if recipe.emission == "discrete" else "trajectory")
    if recipe.plain:
        # One path must pass through every state, so a fine one fits only the commonest style.
        frames = 2.0 if recipe.features == "chain" else 4.0
        recipe = recipe.filled(step=0.08, frames_per_state=frames, mixtures=4, variance_floor=0.01)
    else:
        recipe = _most_accurate(recipe, survey)
    # Copies in another stroke order need paths of their own; in a single path they only blur it.
    reorder = 0.25 if recipe.topology == "parallel" else 0.0
    squaring = _SQUARING if recipe.features == "chain" else 0.0
    return recipe, InkFrontEnd(recipe.features, recipe.step, reorder, squaring)


def _most_accurate(recipe: Recipe, survey: Survey) -> Recipe:
    """A plain, broad path for each way of writing a class, and prototypes for all other ways."""
    whole = recipe.units in (None, "whole")
    styles = min(int(survey.counts.max()), _MOST_STYLES, _MOST_PATHS // len(survey.counts) or 1)
    several = (recipe.styles or styles) > 1 and whole and recipe.init != "flat"
    recipe = recipe.filled(topology="parallel" if several else "linear")
    can_hold_out = survey.counts.max() > 1 and recipe.held_out != 0
    return recipe.filled(
        shapes=whole,
        duration="rescore" if can_hold_out else "none",
        styles=styles,
        mixtures=1 if recipe.topology == "parallel" else 8,
        step=0.06,
        frames_per_state=2.5,
        # Writers differ more than any one corpus shows.
        variance_floor=0.25,
        # A start from segments is nearly converged; any other has far to go.
        iterations=3 if recipe.init in (None, "segments") and whole else 12,
    )
