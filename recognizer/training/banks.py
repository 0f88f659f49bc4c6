"""The bank that a recipe asks for, before any training."""

from recognizer.emissions import Categoricals, Emissions, GaussianMixtures
from recognizer.training.examples import Examples
from recognizer.training.job import Job


def flat_emissions(job: Job, examples: Examples, count: int) -> Emissions:
    """`count` identical densities that fit the whole corpus."""
    recipe = job.recipe
    if recipe.emission == "discrete":
        symbols, alphabet = examples.sequences.frames, job.encoder.alphabet
        return Categoricals.flat(symbols, count, alphabet=alphabet, shrinkage=recipe.shrinkage)
    frames = examples.features.frames
    return GaussianMixtures.flat(
        frames, count, shrinkage=recipe.shrinkage, floor=recipe.variance_floor
    )
