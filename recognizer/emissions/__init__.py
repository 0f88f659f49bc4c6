"""Banks of densities. Importing this package makes every kind known to the model file."""

from recognizer.core.bank import Counts, Emissions
from recognizer.emissions.autoregressive import AutoregressiveMixtures
from recognizer.emissions.discrete import Categoricals
from recognizer.emissions.full import FullGaussianMixtures
from recognizer.emissions.gaussian import GaussianMixtures
from recognizer.emissions.poisson import PoissonMixtures
from recognizer.emissions.semicontinuous import SemiContinuous

__all__ = [
    "AutoregressiveMixtures",
    "Categoricals",
    "Counts",
    "Emissions",
    "FullGaussianMixtures",
    "GaussianMixtures",
    "PoissonMixtures",
    "SemiContinuous",
]
