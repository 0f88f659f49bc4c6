"""Mixtures of Gaussian autoregressive processes (Juang and Rabiner), for frames of a waveform."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recognizer.emissions.exponential import ExponentialMixtures
from recognizer.recipe import Recipe
from recognizer_features.audio.prediction import autocorrelation, lag_filters, levinson
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline

# Frames overlap and speech is no stationary process, so a frame counts as far fewer samples than
# it has. At its true length the transitions would have no say.
EFFECTIVE_SAMPLES = 16
# The front end scales each frame so that its own best filter leaves a power of 1.
_LOWEST_GAIN = 0.5
_SPECTRUM_SIZE = 512
# The halves of a split component tilt its log spectrum by this much at either end.
_SPLIT_TILT = 0.3


@stored("autoregressive-mixtures")
@dataclass(frozen=True, eq=False)
class AutoregressiveMixtures(ExponentialMixtures):
    """The statistics are `[r(0), ..., r(order), 1]`, where `r` is the frame's autocorrelation.

    A component is the all-pole filter `a` and the gain `g` that fit its mean autocorrelation. The
    log density of a sample is `-(log(2 pi g) + e / g) / 2`, where `e` is the power that `a` leaves
    of the frame, which is linear in `r`. Components are drawn toward white noise of power 1.
    """

    reads = "autocorrelations"
    features = ("lpc",)
    purpose = "models sound by its linear prediction"

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Self:
        return cls.flat(frames, count, shrinkage=recipe.shrinkage)

    @classmethod
    def flat(cls, frames: np.ndarray, count: int, *, shrinkage: float) -> Self:
        """`count` densities, each the one filter that fits `frames` (frames, order + 1)."""
        lags = _possible(frames.mean(axis=0, dtype=np.float64, keepdims=True))
        return cls(np.ones((count, 1)), np.tile(np.append(lags, 1.0), (count, 1, 1)), shrinkage)

    @property
    def order(self) -> int:
        return self.moments.shape[2] - 2

    def _statistics(self, frames: np.ndarray) -> np.ndarray:
        return np.column_stack([frames[:, : self.order + 1], np.ones(len(frames))])

    def _natural(self, moments: np.ndarray) -> np.ndarray:
        filters, gains = _fit(moments)
        errors = autocorrelation(filters, self.order) / gains[:, None]
        errors[:, 1:] *= 2
        return -0.5 * EFFECTIVE_SAMPLES * np.column_stack([errors, np.log(2 * np.pi * gains)])

    def _estimate(self, sums: np.ndarray, shrinkage: float) -> np.ndarray:
        sums = sums.copy()
        sums[:, [0, -1]] += shrinkage
        return _with_ones(_possible(sums[:, :-1] / sums[:, -1:]))

    def _closeness(self, moments: np.ndarray) -> np.ndarray:
        filters, gains = _fit(moments)
        return 0.5 * EFFECTIVE_SAMPLES * (1 - np.log(gains) - np.vecdot(filters, filters) / gains)

    def _moved(self, moments: np.ndarray, sides: np.ndarray) -> np.ndarray:
        spectra = _spectra(moments)
        slope = np.cos(np.linspace(0, np.pi, spectra.shape[1]))
        return _with_ones(self._lags(spectra * np.exp(_SPLIT_TILT * sides[:, None] * slope)))

    def _described(self, moments: np.ndarray) -> dict[str, np.ndarray]:
        filters, gains = _fit(moments)
        return {"filters": filters, "gains": gains[:, None]}

    def _draw(self, moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        # The periodogram of a Gaussian process is its spectrum times exponential noise.
        spectra = _spectra(moments)
        return self._lags(spectra * rng.exponential(size=spectra.shape))

    def _lags(self, spectra: np.ndarray) -> np.ndarray:
        return spectra @ lag_filters(_SPECTRUM_SIZE, self.order)


def _fit(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    filters, gains = levinson(moments[:, :-1])
    return filters, gains.clip(_LOWEST_GAIN)


def _spectra(moments: np.ndarray) -> np.ndarray:
    filters, gains = _fit(moments)
    return gains[:, None] / np.square(np.abs(np.fft.rfft(filters, _SPECTRUM_SIZE)))


def _with_ones(lags: np.ndarray) -> np.ndarray:
    return np.column_stack([lags, np.ones(len(lags))])


def _possible(lags: np.ndarray) -> np.ndarray:
    """`lags` (n, order + 1), with white noise added to those that no process could have.

    Discriminative training subtracts frames, and may leave such a thing.
    """
    steps = np.arange(lags.shape[1])
    lowest = np.linalg.eigvalsh(lags[:, np.abs(steps - steps[:, None])])[:, 0]
    return lags + np.where(lowest > 0, 0.0, _LOWEST_GAIN - lowest)[:, None] * (steps == 0)
