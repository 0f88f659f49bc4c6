"""How sure the figures are: intervals, a paired test, calibration and the rejection trade-off."""

import math
from typing import NamedTuple

import numpy as np

_Z_95 = 1.959963984540054
CALIBRATION_BINS = 10


class Tally(NamedTuple):
    """So many `hits` out of `total`."""

    hits: int
    total: int

    @property
    def share(self) -> float:
        return self.hits / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for `share`, which stays sensible at 0 and at 100%."""
        misses, spread = self.total - self.hits, _Z_95**2
        half = _Z_95 * math.sqrt(misses * self.share + spread / 4)
        low, high = ((self.hits + spread / 2 + h) / (self.total + spread) for h in (-half, half))
        return low if self.hits else 0.0, high if misses else 1.0


def tally(flags: np.ndarray) -> Tally:
    return Tally(int(flags.sum()), len(flags))


def mcnemar(gained: int, lost: int) -> float:
    """Exact two-sided p-value that two recognisers are equally good.

    `gained` and `lost` count the samples that only the one, or only the other, got right.
    """
    from scipy.stats import binom

    return min(1.0, 2 * float(binom.cdf(min(gained, lost), gained + lost, 0.5)))


class Reliability(NamedTuple):
    """Mean `confidence`, `accuracy` and `sizes` of each occupied confidence bin, all (bins,)."""

    confidence: np.ndarray
    accuracy: np.ndarray
    sizes: np.ndarray

    @property
    def error(self) -> float:
        """Expected calibration error: the gap between confidence and accuracy, on average."""
        gaps = np.abs(self.confidence - self.accuracy)
        return float(gaps @ self.sizes / max(self.sizes.sum(), 1))


def reliability(confidence: np.ndarray, correct: np.ndarray) -> Reliability:
    """Group (samples,) answers into equally wide bins of confidence."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    _, members, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    return Reliability(
        np.bincount(members, confidence) / sizes, np.bincount(members, correct) / sizes, sizes
    )


def tradeoff(wanted: np.ndarray, unwanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False-reject and false-accept shares at each threshold, from accepting all to none.

    The arguments are the confidences of the answers that should, and should not, be accepted.
    """
    thresholds = np.append(np.union1d(wanted, unwanted), np.inf)
    false_rejects = np.searchsorted(np.sort(wanted), thresholds) / len(wanted)
    false_accepts = 1 - np.searchsorted(np.sort(unwanted), thresholds) / len(unwanted)
    return false_rejects, false_accepts
