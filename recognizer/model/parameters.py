"""One HMM as plain arrays, under the names that textbooks use."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.hmm_set import HmmSet
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.scaling import Scaler


@dataclass(frozen=True, eq=False, repr=False)
class Parameters:
    """Read-only copies. The entries of `emissions`, such as `means`, are attributes too.

    The nodes of a plain model are its states. Durations, second order and a unit that a spelling
    repeats give a state several nodes.
    """

    start_probabilities: np.ndarray  # (nodes,)
    transition_matrix: np.ndarray  # (nodes, nodes), from row to column
    final_probabilities: np.ndarray  # (nodes,); all 1 if a sequence may stop anywhere at no cost
    node_states: np.ndarray  # (nodes,)
    emissions: dict[str, np.ndarray]

    @classmethod
    def of(
        cls,
        hmms: HmmSet,
        graph: Graph,
        states: np.ndarray,
        pipeline: FeaturePipeline,
        mixtures: int,
    ) -> Self:
        """`states` are the graph's densities, in the order in which to number them."""
        matrix = graph.matrix(hmms.transitions)
        order = np.argsort(states)
        node_states = order[np.searchsorted(states, graph.densities, sorter=order)]

        emissions = hmms.emissions.select(states).parameters()
        if pipeline.quantiser:
            size, codebooks = pipeline.alphabet, pipeline.quantiser.codebooks
            repeated = [np.resize(book, (size, book.shape[1])) for book in codebooks]
            emissions["codebook_means"] = np.hstack(repeated, dtype=np.float64)
        if pipeline.scaler:
            emissions = {n: _unscaled(n, array, pipeline.scaler) for n, array in emissions.items()}
        # As in hmmlearn, there is an axis for components only if mixtures were asked for.
        if mixtures == 1 or "weights" not in emissions:
            emissions = {name: _without_lone_axis(array) for name, array in emissions.items()}
        chain = matrix[OUTSIDE, :OUTSIDE], matrix[:OUTSIDE, :OUTSIDE], matrix[:OUTSIDE, OUTSIDE]
        return cls(*chain, node_states, emissions)

    def __post_init__(self) -> None:
        for array in self.arrays().values():
            array.flags.writeable = False

    @property
    def states(self) -> int:
        return int(self.node_states.max()) + 1

    def arrays(self) -> dict[str, np.ndarray]:
        """Every array, by its name."""
        chain = {name: array for name, array in vars(self).items() if name != "emissions"}
        return chain | self.emissions

    def to_json(self) -> dict[str, Any]:
        return {"states": self.states} | {n: array.tolist() for n, array in self.arrays().items()}

    def __getattr__(self, name: str) -> np.ndarray:
        emissions = vars(self).get("emissions", {})  # absent while it is being unpickled
        if name not in emissions:
            raise AttributeError(f"there is no {name!r}; the states have {', '.join(emissions)}")
        return emissions[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.emissions]

    def __repr__(self) -> str:
        return f"<Parameters of {self.states} states with {', '.join(self.emissions)}>"


def _unscaled(name: str, array: np.ndarray, scaler: Scaler) -> np.ndarray:
    """In the units of the front end's frames. A column that never varied gets variance 0."""
    gain = scaler.gain[: array.shape[-1]].astype(np.float64)
    deviation = np.divide(1, gain, out=np.zeros_like(gain), where=gain > 0)
    match name.rpartition("_")[2]:
        case "means":
            return scaler.mean[: len(gain)] + deviation * array
        case "variances":
            return deviation**2 * array
        case "covariances":
            return np.outer(deviation, deviation) * array
    return array


def _without_lone_axis(array: np.ndarray) -> np.ndarray:
    return array[:, 0] if array.ndim > 2 and array.shape[1] == 1 else array
