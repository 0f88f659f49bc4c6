"""What a drawing looks like, whatever its stroke order: blurred maps of its directions."""

import numpy as np

from recognizer_features.ink.trace import COS, LENGTH, LIFTED, SIN, Trace, X, Y

GRID = 8
DIRECTIONS = 8
# Maps: 4 orientations, which ignore the way a line was drawn; 8 directions; starts and ends.
DIMS = (DIRECTIONS // 2 + DIRECTIONS + 2) * GRID * GRID
_GROUP_WEIGHTS = (1.0, 0.7, 0.3)
_STEP = 0.04
_SPAN = 3.6  # standard deviations of ink across the grid
_BLUR = 0.65  # cells
_BANDS = np.array([-1.3, 0.0, 1.3])[:, None, None]
_KNOTS = np.linspace(-3, 3, 13)


def direction_maps(trace: Trace) -> np.ndarray:
    """(DIMS,) float32 of unit length: how much ink runs which way in each part of the drawing."""
    path = trace.path(_STEP)
    down = np.concatenate(([False], path[:, LIFTED] == 0, [False]))
    tips = np.array([~down[:-2], ~down[2:]])[:, down[1:-1]]
    path = path[down[1:-1]]
    ink = np.maximum(path[:, LENGTH], _STEP / 4)  # a dot has no length, but it is ink
    ink /= ink.sum()

    places = path.T[[X, Y]]
    places -= (places @ ink)[:, None]
    spread = np.sqrt(places**2 @ ink + 2.5e-4)
    scale = np.sqrt(spread * spread.max())  # halfway to square: a thin drawing stays thinner
    places = _evened(_straightened(places / scale[:, None], ink), ink, spread / spread.max())
    cells = np.clip(places / _SPAN + 0.5, 0, 1) * GRID - 0.5
    across, downward = np.exp(-0.5 * ((cells[:, :, None] - np.arange(GRID)) / _BLUR) ** 2)
    blots = (downward[:, :, None] * across[:, None, :]).reshape(len(path), -1)

    angles = np.arctan2(path[:, SIN] / scale[1] ** 0.5, path[:, COS] / scale[0] ** 0.5)
    apart = (angles / (2 * np.pi) * DIRECTIONS - np.arange(DIRECTIONS)[:, None]) % DIRECTIONS
    directed = (np.maximum(abs(apart - DIRECTIONS / 2) - (DIRECTIONS / 2 - 1), 0) * ink) @ blots
    groups = directed.reshape(2, -1).sum(axis=0), directed.ravel(), (tips @ blots).ravel()
    # Square roots make the variance of a cell much the same whether it holds little ink or much.
    shares = [g * (w * w / g.sum()) for g, w in zip(groups, _GROUP_WEIGHTS, strict=True)]
    joined = np.concatenate(shares)
    return np.sqrt(joined / joined.sum(), dtype=np.float32)


def _straightened(places: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """(2, n) places, with each of three soft bands across each axis partly centred and scaled.

    The top and bottom of a character, or its left and right, then need not line up exactly.
    """
    bands = np.exp(-0.5 * ((places[::-1] - _BANDS) / 0.9) ** 2).clip(1e-12)  # (3, 2, n)
    bands /= bands.sum(axis=0)
    weights = ink * (bands + 1 / 3)
    weights /= weights.sum(axis=2, keepdims=True)
    centred = places - (weights * places).sum(axis=2, keepdims=True)
    variances = (weights * centred**2).sum(axis=2, keepdims=True) + 0.05
    return (bands * centred * np.sqrt((places**2 @ ink + 0.05)[:, None] / variances)).sum(axis=0)


def _evened(places: np.ndarray, ink: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """(2, n) places, with crowded parts given more room, and less so along a thin axis."""
    ranks = 1.8 * np.tanh(3 * (_KNOTS[:, None] - places[:, None, :])) @ ink
    even = [np.interp(axis, _KNOTS, rank) for axis, rank in zip(places, ranks, strict=True)]
    return places + extents[:, None] / 2 * (even - places)
