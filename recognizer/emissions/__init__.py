"""Banks of densities. Importing this package makes every kind known to the model file."""

from recognizer.emissions.bank import Counts, Emissions
from recognizer.emissions.discrete import Categoricals
from recognizer.emissions.gaussian import GaussianMixtures

__all__ = ["Categoricals", "Counts", "Emissions", "GaussianMixtures"]
