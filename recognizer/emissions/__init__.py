"""Banks of densities. Importing this package makes every kind known to the model file."""

from recognizer.core.bank import Counts, Emissions
from recognizer.emissions.autoregressive import AutoregressiveMixtures
from recognizer.emissions.conditional import ConditionalMixtures
from recognizer.emissions.discrete import Categoricals
from recognizer.emissions.family import Family
from recognizer.emissions.full import FullGaussianMixtures
from recognizer.emissions.gaussian import GaussianMixtures
from recognizer.emissions.hybrid import Hybrid
from recognizer.emissions.partitioned import PartitionedMixtures
from recognizer.emissions.poisson import PoissonMixtures
from recognizer.emissions.semicontinuous import SemiContinuous
from recognizer.emissions.von_mises_fisher import VonMisesFisherMixtures

# By their values of --emission.
FAMILIES: dict[str, type[Family]] = {
    "discrete": Categoricals,
    "gmm": GaussianMixtures,
    "full": FullGaussianMixtures,
    "semicontinuous": SemiContinuous,
    "autoregressive": AutoregressiveMixtures,
    "partitioned": PartitionedMixtures,
    "conditional": ConditionalMixtures,
    "poisson": PoissonMixtures,
    "vmf": VonMisesFisherMixtures,
    "hybrid": Hybrid,
}


def emission_for_order(emission: str, criterion: str) -> str:
    """The density to choose a number of states with, by `criterion`, for a model of `emission`."""
    return emission if criterion in FAMILIES[emission].order_criteria else "gmm"


__all__ = [
    "FAMILIES",
    "AutoregressiveMixtures",
    "Categoricals",
    "Counts",
    "Emissions",
    "Family",
    "FullGaussianMixtures",
    "GaussianMixtures",
    "PoissonMixtures",
    "SemiContinuous",
    "VonMisesFisherMixtures",
    "emission_for_order",
]
