"""The defaults for users' own sequences, of which nothing is known but their size."""

import numpy as np

from recognizer.errors import InputError
from recognizer.modalities.survey import Survey
from recognizer.recipe import Recipe
from recognizer_features.frontend import FrontEnd
from recognizer_features.raw import MOST_SYMBOLS, RawFrontEnd, titles_of

_MOST_STATES = 16


def choose(recipe: Recipe, survey: Survey) -> tuple[Recipe, FrontEnd]:
    symbolic = all(sample.ndim == 1 for sample in survey.samples)
    length = np.median([len(sample) for sample in survey.samples])
    recipe = recipe.filled(
        features="raw",
        emission="discrete" if symbolic else "gmm",
        frames_per_state=min(max(2.0, length / _MOST_STATES), 1000.0),
        mixtures=4,
        codebook=64,
    )
    if symbolic and recipe.emission == "discrete":
        highest = max(int(sample.max()) for sample in survey.samples)
        if highest >= MOST_SYMBOLS:
            raise InputError(f"symbols must be below {MOST_SYMBOLS:,}; one is {highest:,}")
        return recipe, RawFrontEnd(1, alphabet=highest + 2)
    dims = int(np.bincount([sample[0].size for sample in survey.samples]).argmax())
    titles = next((each for each in map(titles_of, survey.samples) if len(each) == dims), ())
    return recipe, RawFrontEnd(dims, counts=recipe.emission == "poisson", titles=titles)
