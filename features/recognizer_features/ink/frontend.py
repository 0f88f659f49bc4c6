"""Frames from ink: one for each equal step of the pen, on the paper or above it."""

from dataclasses import dataclass

import numpy as np

from recognizer_features.base.compiled import brief_kernel
from recognizer_features.base.errors import UsageError
from recognizer_features.base.stored import stored
from recognizer_features.ink.trace import COS, LIFTED, SIN, Trace, X, Y
from recognizer_features.ink.variation import distorted, reordered
from recognizer_features.samples import Ink

DIRECTIONS = 8
TRAJECTORY = ("x", "y", "cos", "sin", "turn cos", "turn sin", "lifted")


@stored("ink-front-end")
@dataclass(frozen=True)
class InkFrontEnd:
    """Turns `Ink` into chain codes or trajectory features.

    `chain` gives one symbol a step: 0 is right, 2 up, 4 left and 6 down, with 8 added while the
    pen is lifted. `trajectory` gives the columns named in `TRAJECTORY`, with y down and x, y
    within 0.5 of the centre. `step` is a share of the drawing's longer side. `reorder` is the
    share of variants whose stroke order or direction is changed. `squaring` stretches a narrow
    drawing toward a square, from 0 (not at all) to 1, so that its slopes use more of the codes.

    >>> InkFrontEnd("chain", step=0.5).extract(Ink([[[0, 0], [0, 9], [9, 9]]])).ravel().tolist()
    [6, 6, 0, 0]
    """

    features: str = "trajectory"
    step: float = 0.08
    reorder: float = 0.25
    squaring: float = 0.0

    def __post_init__(self) -> None:
        if self.features not in ("chain", "trajectory"):
            raise UsageError(f"ink has chain or trajectory features, not {self.features!r}")
        if not 0 < self.step <= 1:
            raise UsageError(f"the step must be above 0 and at most 1, not {self.step}")

    @property
    def streams(self) -> tuple[int, ...]:
        return (1,) if self.features == "chain" else (len(TRAJECTORY),)

    @property
    def alphabet(self) -> int:
        return 2 * DIRECTIONS if self.features == "chain" else 0

    def extract(self, sample: Ink) -> np.ndarray:
        """(frames, 1) int32 chain codes, or (frames, 7) float32 trajectory features."""
        return self._frames(Trace.of(sample))

    def variant(self, sample: Ink, rng: np.random.Generator) -> np.ndarray:
        """Like `extract`, of the drawing as another hand might have made it."""
        trace = distorted(Trace.of(sample), rng)
        return self._frames(reordered(trace, rng) if rng.random() < self.reorder else trace)

    def span(self, frames: np.ndarray) -> tuple[int, int]:
        """Ink has no silence around it."""
        return 0, len(frames)

    def locate(self, sample: Ink) -> np.ndarray:
        """(frames, 2): the middle of each frame's step, in the sample's own coordinates."""
        trace = Trace.of(sample)
        centre, radius = trace.box()
        places = self._path(trace)[:, [X, Y]] / trace.normalised().stretch(self.squaring)
        return centre + 2 * places * radius

    def _path(self, trace: Trace) -> np.ndarray:
        if self.squaring:
            trace = trace.normalised()
            trace = Trace(trace.points * trace.stretch(self.squaring), trace.bounds)
        return trace.path(self.step)

    def _frames(self, trace: Trace) -> np.ndarray:
        path = self._path(trace)
        return _chain_codes(path) if self.features == "chain" else _trajectory(path)


def _chain_codes(path: np.ndarray) -> np.ndarray:
    turns = np.arctan2(-path[:, SIN], path[:, COS]) / (2 * np.pi)
    codes = np.rint(turns * DIRECTIONS) % DIRECTIONS + DIRECTIONS * path[:, LIFTED]
    return codes.astype(np.int32)[:, None]


@brief_kernel
def _trajectory(path: np.ndarray) -> np.ndarray:
    frames = np.empty((len(path), len(TRAJECTORY)), np.float32)
    for at in range(len(path)):
        before, after = path[max(at - 1, 0)], path[min(at + 1, len(path) - 1)]
        for column in range(X, SIN + 1):
            frames[at, column] = path[at, column]
        frames[at, 4] = after[COS] * before[COS] + after[SIN] * before[SIN]
        frames[at, 5] = after[SIN] * before[COS] - after[COS] * before[SIN]
        frames[at, 6] = path[at, LIFTED]
    return frames
