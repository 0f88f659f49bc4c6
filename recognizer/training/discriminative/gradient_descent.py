"""One step down the gradient of the loss, as Jeon, Na and Ann take it (eq. 12)."""

from dataclasses import replace

from recognizer.emissions.reduced_gradient import reduced_step
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.discriminative.competitors import Accumulator

# The step size, times the mean weight that the samples put on a density.
_RATE = 2.0


def update(
    hmms: HmmSet,
    numerator: Accumulator,
    denominator: Accumulator,
    anchor: HmmSet,
    frames: float,
    damping: float,
) -> HmmSet:
    """One step size serves all parameters; `damping` divides it. Nothing holds them to `anchor`."""
    bank, table = hmms.emissions, hmms.transitions
    weight = (numerator.transitions + denominator.transitions).sum() / len(bank)
    if not weight:
        return hmms
    rate = _RATE / damping / weight
    gains = rate * (numerator.transitions - denominator.transitions)
    return replace(
        hmms,
        emissions=bank.gradient_step(rate * (numerator.emissions - denominator.emissions)),
        transitions=table.normalise(reduced_step(table.probabilities, gains, table.groups)),
    )
