"""Mixtures of multinomial distributions, for frames that count the outcomes of some trials."""

from dataclasses import dataclass

import numpy as np

from recognizer.emissions.poisson import PoissonMixtures, log_factorials
from recognizer_features.base.stored import stored


@stored("multinomial-mixtures")
@dataclass(frozen=True, eq=False)
class MultinomialMixtures(PoissonMixtures):
    """Poisson counts, given their sum. So only the proportions of the rates are scored.

    Frames may differ in their numbers of trials. A draw has its component's mean number.
    """

    order_criteria = ("bic", "held-out")

    def _base(self, frames: np.ndarray) -> np.ndarray:
        return super()._base(frames) + log_factorials(frames.sum(axis=1))

    def _natural(self, moments: np.ndarray) -> np.ndarray:
        return np.column_stack([np.log(_shares(moments)), np.zeros(len(moments))])

    def _closeness(self, moments: np.ndarray) -> np.ndarray:
        return np.log(_shares(moments) * self.background.sum() / self.background) @ self.background

    def _moved(self, moments: np.ndarray, sides: np.ndarray) -> np.ndarray:
        # Moving all the rates one way would leave their proportions as they are.
        up, down = super()._moved(moments, sides), super()._moved(moments, -sides)
        return np.where(np.arange(moments.shape[1]) % 2, up, down)

    def _described(self, moments: np.ndarray) -> dict[str, np.ndarray]:
        return {"probabilities": _shares(moments)}

    def _draw(self, moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        trials = moments[:, :-1].sum(axis=1).round().astype(int)
        return rng.multinomial(trials, _shares(moments)).astype(np.float64)


def _shares(moments: np.ndarray) -> np.ndarray:
    rates = moments[:, :-1]
    return rates / rates.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
