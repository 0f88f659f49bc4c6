"""A drawing as another hand might have made it."""

import numpy as np

from recognizer_features.ink.trace import Trace
from recognizer_features.samples import Ink

# Standard deviations: radians, shear, log of the aspect ratio, and shares of the drawing's size.
ROTATION = 0.08
SLANT = 0.15
STRETCH = 0.15
WOBBLE = 0.03
STROKE_SHIFT = 0.02
HOOK_LENGTHS = (0.05, 0.35)  # the least and the most, as shares of the stroke's size


def distorted(trace: Trace, rng: np.random.Generator) -> Trace:
    """Turned, slanted, stretched and smoothly bent, with each stroke a little out of place."""
    points, bounds = trace.normalised()
    turn, slant, stretch = rng.standard_normal(3) * (ROTATION, SLANT, STRETCH / 2)
    waves = np.sin(points @ rng.normal(0, 3, (2, 3)) + rng.uniform(0, 2 * np.pi, 3))
    shifts = rng.normal(0, STROKE_SHIFT, (len(bounds) - 1, 2)).repeat(np.diff(bounds), axis=0)
    points = points + waves @ rng.normal(0, WOBBLE, (3, 2)) + shifts
    return Trace(points @ [[np.exp(stretch), turn], [slant - turn, np.exp(-stretch)]], bounds)


def hooked(ink: Ink, rng: np.random.Generator, share: float = 0.5) -> Ink:
    """With a flick at a `share` of the strokes' ends, as when the pen lands early or leaves late.

    It points roughly the way through the air: to the next stroke, or on along the line.
    """
    strokes = Trace.of(ink).normalised().strokes
    before = [rng.uniform((-1.2, -0.5), (-0.5, 0.6)), *(stroke[-1] for stroke in strokes)]
    after = [*(stroke[0] for stroke in strokes[1:]), rng.uniform((0.3, -0.6), (1.2, 0.2))]

    def flick(tip: np.ndarray, toward: np.ndarray, size: float) -> np.ndarray:
        way = toward - tip + rng.normal(0, 0.1, 2)
        end = tip + way / np.hypot(*way) * size * rng.uniform(*HOOK_LENGTHS)
        return end[None][: int(rng.random() < share)]

    for at, stroke in enumerate(strokes):
        size = np.ptp(stroke, axis=0).max()
        ends = flick(stroke[0], before[at], size), flick(stroke[-1], after[at], size)
        strokes[at] = np.vstack([ends[0], stroke, ends[1]])
    return Ink(tuple(strokes))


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
