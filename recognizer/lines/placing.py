"""What a symbol's size and level in its line say: o or O, a point or a stray, a comma or a 1."""

from collections.abc import Sequence

import numpy as np

from recognizer.decoding.metrics import LEVEL, SIZE, SymbolMetrics, on_line
from recognizer.lines.groups import Group, normalised

_METRICS_WEIGHT = 2.0
# By size beside a usual symbol: the weight of a drawing's shape, and its log score as a dot.
_SIZES, _TRUST, _BLOT = (0.12, 0.45), (0.15, 1.0), (0.0, -15.0)
_DOT = np.log(0.15)  # a class of less size is one
_LARGEST_DOT = 0.25  # a longer mark at the foot of the line is more likely a comma
_LEADERS = 4  # the classes of each symbol that have a say in where the line runs
_MOST_LINES = 32
_RISES = np.array([-0.5, -0.25, 0.0, 0.25, 0.5])  # over the whole line, in symbols
_SLOPE_COST = 12.0
# In spreads from its class's level: where a symbol is as likely to be of no class.
_MARK_REACH, _REACH = 1.3, 3.5


def placed(
    metrics: SymbolMetrics, groups: Sequence[Group], read: Sequence[Group], slope: float
) -> tuple[list[Group], np.ndarray]:
    """`groups` on the line that the symbols `read` show, and (groups,) how well each fits there.

    `slope` is roughly the line's.
    """
    slope, usual = _line(metrics, read, slope)
    boxes = _boxes(groups, np.array(slope))
    places, sizes = on_line(boxes, usual), boxes[:, SIZE, None] / usual[SIZE]
    classes, shapes = _with_marks(metrics, groups)
    # The smaller a drawing, the less its shape means, and a dot may have any.
    trust = np.interp(sizes, _SIZES, _TRUST)
    blots = np.where(metrics.means[classes, SIZE] < _DOT, np.interp(sizes, _SIZES, _BLOT), -np.inf)
    scores = np.where(shapes > -np.inf, np.maximum(trust * shapes, blots), -np.inf)
    scores += _METRICS_WEIGHT * metrics.fit(classes, places)
    best = classes[np.arange(len(groups)), scores.argmax(axis=1)]
    # So a mark or a sign is known by its level.
    off = (places - metrics.means[best])[:, LEVEL] / metrics.spreads[best, LEVEL]
    known = np.array([group.known for group in groups])
    known = np.where(metrics.marks[best], known ** (trust[:, 0] - _TRUST[0]), known)
    known = np.where(
        metrics.means[best, SIZE] < _DOT, 1 / (1 + (sizes[:, 0] / _LARGEST_DOT) ** 12), known
    )
    known /= 1 + (off / np.where(metrics.marks[best], _MARK_REACH, _REACH)) ** 8
    rows = zip(groups, classes, normalised(scores), known.tolist(), strict=True)
    fits = np.logaddexp.reduce(scores, axis=1)
    return [g._replace(classes=c, log_posteriors=p, known=k) for g, c, p, k in rows], fits


def _with_marks(metrics: SymbolMetrics, groups: Sequence[Group]) -> tuple[np.ndarray, np.ndarray]:
    """(groups, k) classes and their log posteriors, to which the marks are added where missing."""
    classes, marks = np.array([group.classes for group in groups]), np.flatnonzero(metrics.marks)
    shapes = np.array([group.log_posteriors for group in groups])
    added = np.where((classes[..., None] == marks).any(axis=1), -np.inf, shapes[:, -1:])
    return np.hstack([classes, np.tile(marks, (len(groups), 1))]), np.hstack([shapes, added])


def _line(metrics: SymbolMetrics, read: Sequence[Group], slope: float) -> tuple[float, np.ndarray]:
    """The slope, and the size and level of a usual symbol, that explain those `read` best."""
    corners = np.array([group.box for group in read])
    rise = np.ptp(corners, axis=1).max() / (np.ptp(corners[..., 0]) or 1.0)
    slopes = np.append(0.0, slope + rise * _RISES)
    boxes = _boxes(read, slopes[:, None])  # (slopes, symbols, 2)
    classes = np.array([group.classes[:_LEADERS] for group in read])
    shapes = np.array([group.log_posteriors[:_LEADERS] for group in read])
    # Each symbol proposes the lines on which it would be a usual sample of its likeliest classes.
    lines = metrics.lines(classes[:, :2], boxes).reshape(len(slopes), -1, 2)
    lines = lines[:, :: lines.shape[1] // _MOST_LINES + 1]
    fits = metrics.fit(classes, on_line(boxes[:, None], lines[:, :, None]))
    totals = np.logaddexp.reduce(shapes + _METRICS_WEIGHT * fits, axis=-1).sum(axis=-1)
    totals -= _SLOPE_COST * abs(slopes[:, None])
    best = np.unravel_index(totals.argmax(), totals.shape)
    return float(slopes[best[0]]), lines[best]


def _boxes(groups: Sequence[Group], slopes: np.ndarray) -> np.ndarray:
    """(..., groups, 2) the longer side of each, and its middle y less what the slope adds."""
    corners = np.array([group.box for group in groups])
    x, y = corners.mean(axis=1).T
    sizes = np.ptp(corners, axis=1).max(axis=1)
    return np.stack(np.broadcast_arrays(sizes, y - slopes * x), axis=-1)
