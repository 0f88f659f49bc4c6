"""The record of training that a model carries."""

from dataclasses import dataclass

from recognizer_features.base.stored import stored


@stored("stage")
@dataclass(frozen=True)
class Stage:
    """One run of iterations.

    `objective` is what the stage optimises, before each update: for Baum-Welch and segmental
    k-means, the log-likelihood plus the log prior, a frame. `converged` is False when the stage
    ran out of iterations first. `held_out` is the figure that decided when to stop, if one did.
    """

    name: str
    objective: tuple[float, ...]
    converged: bool
    held_out: tuple[float, ...] = ()
