"""The bank that a recipe asks for, before any training."""

from recognizer.emissions import (
    AutoregressiveMixtures,
    Categoricals,
    Emissions,
    FullGaussianMixtures,
    GaussianMixtures,
    PoissonMixtures,
    SemiContinuous,
)
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer_features.quantiser import Quantiser


def flat_emissions(job: Job, examples: Examples, count: int) -> Emissions:
    """`count` identical densities that fit the whole corpus."""
    recipe, streams = job.recipe, job.encoder.frontend.streams
    frames = examples.sequences.frames[:, : sum(streams)]
    shrinkage, floor = recipe.shrinkage, recipe.variance_floor
    match recipe.emission:
        case "discrete":
            symbols, alphabet = examples.sequences.frames, job.encoder.alphabet
            return Categoricals.flat(symbols, count, alphabet=alphabet, shrinkage=shrinkage)
        case "semicontinuous":
            widths = streams if recipe.streams else None
            quantiser = Quantiser.fit(frames, recipe.codebook, widths, job.seed)
            return SemiContinuous.flat(frames, count, quantiser, shrinkage=shrinkage, floor=floor)
        case "full":
            return FullGaussianMixtures.flat(frames, count, shrinkage=shrinkage, floor=floor)
        case "autoregressive":
            return AutoregressiveMixtures.flat(frames, count, shrinkage=shrinkage)
        case "poisson":
            return PoissonMixtures.flat(frames, count, shrinkage=shrinkage)
        case _:
            return GaussianMixtures.flat(frames, count, shrinkage=shrinkage, floor=floor)
