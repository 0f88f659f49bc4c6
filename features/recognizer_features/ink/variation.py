"""A drawing as another hand might have made it."""

import numpy as np

from recognizer_features.ink.trace import Trace

# Standard deviations: radians, shear, log of the aspect ratio, and shares of the drawing's size.
ROTATION = 0.08
SLANT = 0.15
STRETCH = 0.15
WOBBLE = 0.03
STROKE_SHIFT = 0.02
HOOK_LENGTHS = (0.05, 0.35)  # the least and the most, as shares of the stroke's size
# Corners of the boxes in which the symbol before ends, and the one after begins.
_BEFORE, _AFTER = ((-1.2, -0.5), (-0.5, 0.6)), ((0.3, -0.6), (1.2, 0.2))


def distorted(trace: Trace, rng: np.random.Generator) -> Trace:
    """Turned, slanted, stretched and smoothly bent, with each stroke a little out of place."""
    points, bounds = trace.normalised()
    turn, slant, stretch = rng.standard_normal(3) * (ROTATION, SLANT, STRETCH / 2)
    waves = np.sin(points @ rng.normal(0, 3, (2, 3)) + rng.uniform(0, 2 * np.pi, 3))
    shifts = rng.normal(0, STROKE_SHIFT, (len(bounds) - 1, 2)).repeat(np.diff(bounds), axis=0)
    points = points + waves @ rng.normal(0, WOBBLE, (3, 2)) + shifts
    return Trace(points @ [[np.exp(stretch), turn], [slant - turn, np.exp(-stretch)]], bounds)


def hooked(trace: Trace, rng: np.random.Generator, share: float = 0.5) -> Trace:
    """With a flick at a `share` of the strokes' ends, as when the pen lands early or leaves late.

    It points roughly the way through the air: to the next stroke, or on along the line.
    """
    points, bounds = trace.normalised()
    gaps = bounds.repeat(2)[1:-1]  # before and after each stroke
    tips = points[gaps - np.arange(len(gaps)) % 2]
    # Each stroke's end faces the next one's start, and the other way round.
    lifts = tips[1:-1].reshape(-1, 2, 2)[:, ::-1].reshape(-1, 2)
    facing = np.vstack([rng.uniform(*_BEFORE), lifts, rng.uniform(*_AFTER)])
    ways = facing - tips + rng.normal(0, 0.1, tips.shape)
    sizes = np.maximum.reduceat(points, bounds[:-1]) - np.minimum.reduceat(points, bounds[:-1])
    lengths = sizes.max(axis=1).repeat(2) * rng.uniform(*HOOK_LENGTHS, len(tips))
    lengths *= rng.random(len(tips)) < share
    ends = tips + ways * (lengths / np.hypot(*ways.T))[:, None]
    return Trace(np.insert(points, gaps, ends, axis=0), bounds + 2 * np.arange(len(bounds)))


def reordered(trace: Trace, rng: np.random.Generator) -> Trace:
    """With one stroke drawn at another time, or from its other end.

    A lone stroke stays as it is: its direction may be all that tells two gestures apart.
    """
    strokes = trace.strokes
    if len(strokes) == 1:
        return trace
    chosen, place = rng.choice(len(strokes), 2, replace=False)
    if rng.random() < 0.7:
        strokes.insert(place, strokes.pop(chosen))
    else:
        strokes[chosen] = strokes[chosen][::-1]
    return Trace.joining(strokes)
