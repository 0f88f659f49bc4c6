"""The defaults for Hangul syllables."""

from recognizer.errors import UsageError
from recognizer.modalities.survey import Survey
from recognizer.recipe import Recipe, spelled
from recognizer_features.frontend import FrontEnd
from recognizer_features.ink import InkFrontEnd
from recognizer_features.ink.hangul import HangulFrontEnd

# The values that an option may have, and why the others make no sense for the network.
_ALLOWED: dict[str, tuple[tuple[object, ...], str]] = {
    "states": (("auto",), "each move in a jamo's description is one state"),
    "topology": (("linear", "parallel"), "a jamo has one path (linear) or several (parallel)"),
    "init": (("segments", "flat"), "jamo start from their descriptions (segments) or flat"),
    "shapes": ((False,), "most syllables have no sample to take a shape from"),
    "silence": ((0,), "ink has no silence"),
}


def choose(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    for name, value in recipe.choices().items():
        if name in _ALLOWED and value not in _ALLOWED[name][0]:
            option = spelled(name) if value is True else f"{spelled(name)} {value}"
            raise UsageError(f"--units hangul and {option} do not go together: {_ALLOWED[name][1]}")
    recipe = recipe.filled(features="chain" if recipe.emission == "discrete" else "trajectory")
    chain = recipe.features == "chain"
    recipe = recipe.filled(
        emission="discrete" if chain else "gmm", step=0.08, mixtures=4, variance_floor=0.2
    )
    if recipe.init != "flat" and not recipe.plain:
        # The synthetic jamo start the models so close to their end that a few passes will do.
        recipe = recipe.filled(
            topology="parallel", training="segmental", iterations=3, copies=2, duration="rescore"
        )
    frontend = (
        InkFrontEnd("chain", recipe.step, reorder=0.0) if chain else HangulFrontEnd(recipe.step)
    )
    return recipe, frontend
