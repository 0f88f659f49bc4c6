"""How sure the figures are: intervals, a paired test, calibration and the rejection trade-off."""

import math
from typing import NamedTuple

import numpy as np

CALIBRATION_BINS = 10
_Z = 1.959963984540054  # 95% of a normal distribution lies within so many deviations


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
        if not self.total:
            return 0.0, 1.0
        # Importing scipy.stats for this would take as long as testing thousands of samples.
        middle, size = self.hits + _Z**2 / 2, self.total + _Z**2
        reach = _Z * math.sqrt(self.hits * (1 - self.share) + _Z**2 / 4)
        return max((middle - reach) / size, 0.0), min((middle + reach) / size, 1.0)


def tally(flags: np.ndarray) -> Tally:
    return Tally(int(flags.sum()), len(flags))


def mcnemar(gained: int, lost: int) -> float:
    """Exact two-sided p-value that two recognisers are equally good.

    `gained` and `lost` count the samples that only the one, or only the other, got right.
    """
    from scipy.special import bdtr

    return min(2 * float(bdtr(min(gained, lost), gained + lost, 0.5)), 1.0)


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


def detection_error_tradeoff(
    wanted: np.ndarray, unwanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """False-reject and false-accept shares at each threshold, from accepting all to none.

    The arguments are the confidences of the answers that should, and should not, be accepted.
    """
    from sklearn.metrics import det_curve

    is_wanted = np.repeat([True, False], [len(wanted), len(unwanted)])
    false_accepts, false_rejects, _ = det_curve(is_wanted, np.concatenate([wanted, unwanted]))
    # scikit-learn leaves out the ends, where only one of the two errors still changes.
    return np.r_[0, false_rejects, 1], np.r_[1, false_accepts, 0]
