"""The policy for recordings."""

from recognizer.policy.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.audio import AudioFrontEnd
from recognizer_features.frontend import FrontEnd


def plan(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    recipe = recipe.filled(
        features="mfcc", rate=min(int(survey.rates.min()), 16000), mixtures=4, silence=3
    )
    features = "autocorrelation" if recipe.emission == "autoregressive" else recipe.features
    return recipe, AudioFrontEnd.build(recipe.rate, features, trim=not recipe.silence)
