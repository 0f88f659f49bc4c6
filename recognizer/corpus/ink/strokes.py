"""Taking out of strokes what left no mark: the pen's way through the air, and what was erased."""

from itertools import pairwise

import numpy as np


def inked_runs(points: np.ndarray, inked: np.ndarray) -> list[np.ndarray]:
    """The unbroken runs of `points` (n, 2) where `inked` (n,) is true."""
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False))
    return [points[start:stop] for start, stop in edges.reshape(-1, 2)]


def erased(strokes: list[np.ndarray], eraser: np.ndarray, radius: float) -> list[np.ndarray]:
    """What is left of `strokes` without the points within `radius` of the path `eraser` (n, 2)."""
    if not strokes:
        return []
    points = np.concatenate(strokes)
    kept = np.ones(len(points), dtype=bool)
    for start, end in pairwise([eraser[0], *eraser]):
        step, offsets = end - start, points - start
        along = (offsets @ step / (step @ step or 1)).clip(0, 1)
        kept &= np.hypot(*(offsets - np.outer(along, step)).T) > radius
    masks = np.split(kept, np.cumsum([len(stroke) for stroke in strokes])[:-1])
    return [run for pair in zip(strokes, masks, strict=True) for run in inked_runs(*pair)]
