"""A drawing as another hand might have made it."""

from itertools import pairwise

import numpy as np

from recognizer_features.ink.trace import Trace

# Standard deviations: radians, shear, log of the aspect ratio, and shares of the drawing's size.
ROTATION = 0.08
SLANT = 0.15
STRETCH = 0.15
WOBBLE = 0.03
STROKE_SHIFT = 0.02


def distorted(trace: Trace, rng: np.random.Generator) -> Trace:
    """Turned, slanted, stretched and smoothly bent, with each stroke a little out of place."""
    points, bounds = trace.normalised()
    turn, slant, stretch = rng.standard_normal(3) * (ROTATION, SLANT, STRETCH / 2)
    waves = np.sin(points @ rng.normal(0, 3, (2, 3)) + rng.uniform(0, 2 * np.pi, 3))
    shifts = rng.normal(0, STROKE_SHIFT, (len(bounds) - 1, 2)).repeat(np.diff(bounds), axis=0)
    points = points + waves @ rng.normal(0, WOBBLE, (3, 2)) + shifts
    return Trace(points @ [[np.exp(stretch), turn], [slant - turn, np.exp(-stretch)]], bounds)


def reordered(trace: Trace, rng: np.random.Generator) -> Trace:
    """With one stroke drawn at another time, or from its other end.

    A lone stroke stays as it is: its direction may be all that tells two gestures apart.
    """
    strokes = [trace.points[start:stop] for start, stop in pairwise(trace.bounds.tolist())]
    if len(strokes) == 1:
        return trace
    chosen, place = rng.choice(len(strokes), 2, replace=False)
    if rng.random() < 0.7:
        strokes.insert(place, strokes.pop(chosen))
    else:
        strokes[chosen] = strokes[chosen][::-1]
    return Trace.joining(strokes)
