"""How large each symbol is beside the others, and how high on the line it sits."""

from dataclasses import dataclass

import numpy as np

from recognizer_features.base.stored import stored

_USUAL_STROKES = 14
SIZE, LEVEL = range(2)
_LEAST_SIZE = 0.1  # of a usual symbol's: all dots are about equally large
_LARGEST_MARK = 0.4
_DEGREES_OF_FREEDOM = 8


def on_line(boxes: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """(..., 2) log size and level of `boxes` (..., 2), each a longer side and a middle y.

    `lines` (..., 2) are the same for a usual symbol, whose size is the unit.
    """
    sizes = np.hypot(boxes[..., SIZE] / lines[..., SIZE], _LEAST_SIZE)
    return np.stack([np.log(sizes), (boxes - lines)[..., LEVEL] / lines[..., SIZE]], axis=-1)


@stored("symbol-metrics")
@dataclass(frozen=True, eq=False)
class SymbolMetrics:
    """The `means` and `spreads` (classes, 2) of what `on_line` gives."""

    means: np.ndarray
    spreads: np.ndarray
    most_strokes: int  # in one symbol

    @property
    def marks(self) -> np.ndarray:
        """(classes,) which are as small as a full stop."""
        return self.means[:, SIZE] < np.log(_LARGEST_MARK)

    def fit(self, classes: np.ndarray, places: np.ndarray) -> np.ndarray:
        """(..., classes) log-likelihoods, at most 0, of (..., 2) places. Student's t forgives."""
        errors = (places[..., None, :] - self.means[classes]) / self.spreads[classes]
        return -(_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(errors**2 / _DEGREES_OF_FREEDOM).sum(-1)

    def lines(self, classes: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(..., classes, 2) the lines on which `boxes` (..., 2) would be usual samples."""
        sizes = boxes[..., SIZE, None] / np.exp(self.means[classes, SIZE])
        return np.stack([sizes, boxes[..., LEVEL, None] - self.means[classes, LEVEL] * sizes], -1)


def unknown_metrics(classes: int) -> SymbolMetrics:
    """Those that favour no class."""
    return SymbolMetrics(np.zeros((classes, 2)), np.full((classes, 2), 100.0), _USUAL_STROKES)
