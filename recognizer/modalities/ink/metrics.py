"""Learning each symbol's size and level from single samples, beside their writer's others."""

from collections.abc import Sequence

import numpy as np

from recognizer.decoding.metrics import LEVEL, SIZE, SymbolMetrics, on_line, unknown_metrics
from recognizer.model.extraction import Source

_LEAST_SPREADS = (0.15, 0.2)
# With one take of each class, size may mean something, but the place on the pad may be chance.
_UNKNOWN_SPREADS = (0.3, 100.0)
_SPARE_STROKES = 2
# People draw a lone mark in the middle of the pad, so where it belongs cannot be learned.
_LEVELS_OF_MARKS = {".": 0.45, ",": 0.55, "。": 0.4, "、": 0.4, "'": -0.5, "·": 0.0}
_SPREADS_OF_MARKS = (1.0, 0.25)


def box_of(points: np.ndarray) -> np.ndarray:
    """(2,) the longer side and the middle y of (n, 2) points."""
    low, high = points.min(axis=0), points.max(axis=0)
    return np.array([(high - low).max(), (low[1] + high[1]) / 2])


def measure(
    sources: Sequence[Source],
    targets: np.ndarray,
    writers: Sequence[str | None],
    labels: Sequence[str],
    old: SymbolMetrics | None,
) -> SymbolMetrics:
    strokes = max(len(source.sample.strokes) for source in sources) + _SPARE_STROKES
    if old:
        return _extended(old, len(labels), strokes)
    boxes = np.array([box_of(np.concatenate(source.sample.strokes)) for source in sources])
    hands = np.unique([str(writer) for writer in writers], return_inverse=True)[1]
    lines = np.array([np.median(boxes[hands == hand], axis=0) for hand in np.unique(hands)])
    lines[lines[:, SIZE] == 0, SIZE] = boxes[:, SIZE].max() or 1.0
    places, counts = on_line(boxes, lines[hands]), np.bincount(targets)
    means = np.column_stack([np.bincount(targets, column) / counts for column in places.T])
    spread = np.array(_UNKNOWN_SPREADS)
    if freedom := len(targets) - len(labels):
        variance = np.square(places - means[targets]).sum(axis=0) / freedom
        spread = np.hypot(np.sqrt(variance * (1 + len(labels) / len(targets))), _LEAST_SPREADS)
    metrics = SymbolMetrics(means, np.tile(spread, (len(labels), 1)), strokes)
    for mark in np.flatnonzero(metrics.marks).tolist():
        if labels[mark] in _LEVELS_OF_MARKS:
            means[mark, LEVEL] = _LEVELS_OF_MARKS[labels[mark]]
            metrics.spreads[mark] = _SPREADS_OF_MARKS
    return metrics


def _extended(metrics: SymbolMetrics, classes: int, strokes: int) -> SymbolMetrics:
    """With room for more classes, whose samples may come from a pad of another scale."""
    new = unknown_metrics(classes - len(metrics.means))
    return SymbolMetrics(
        np.vstack([metrics.means, new.means]),
        np.vstack([metrics.spreads, new.spreads]),
        max(metrics.most_strokes, strokes),
    )
