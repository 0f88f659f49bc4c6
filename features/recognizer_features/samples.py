"""What a person gives us, once it is in memory: a recording, a drawing or their own frames."""

from dataclasses import dataclass

import numpy as np

from recognizer_features.base.errors import InputError


@dataclass(frozen=True, eq=False)
class Audio:
    """A mono recording: `samples` is (n,) float32 with full scale at 1, `rate` is in hertz.

    A `synthetic` one is a synthesiser's take of a typed word, which training trusts less.
    """

    samples: np.ndarray
    rate: int
    synthetic: bool = False

    def __post_init__(self) -> None:
        samples = np.asarray(self.samples)
        if samples.dtype.kind == "i" and samples.itemsize <= 4:
            samples = samples / -float(np.iinfo(samples.dtype).min)
        elif samples.dtype == np.uint8:
            samples = samples / 128 - 1
        elif samples.dtype.kind != "f":
            raise InputError(f"give audio as floats with full scale at 1, not as {samples.dtype}")
        samples = np.ascontiguousarray(samples, dtype=np.float32)
        if samples.ndim != 1:
            raise InputError(f"audio must be one channel, not an array of shape {samples.shape}")
        if not samples.size:
            raise InputError("the recording holds no sound samples")
        if not np.isfinite(samples).all():
            raise InputError("the recording holds NaN or infinite values")
        if not self.rate > 0:
            raise InputError(f"the sample rate must be positive, not {self.rate}")
        object.__setattr__(self, "samples", samples)
        object.__setattr__(self, "rate", int(self.rate))

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


@dataclass(frozen=True, eq=False)
class Ink:
    """A drawing: `strokes` in writing order, each (points, 2) float64 as x, y with y down.

    Nested lists are accepted. Empty strokes, and columns after x and y, are dropped.
    """

    strokes: tuple[np.ndarray, ...]

    def __post_init__(self) -> None:
        try:
            strokes = [np.asarray(stroke, dtype=np.float64) for stroke in self.strokes]
        except (TypeError, ValueError, OverflowError):
            raise InputError("each stroke must be a list of [x, y] points") from None
        strokes = [stroke for stroke in strokes if stroke.size]
        if not strokes:
            raise InputError("the ink has no points")
        if any(stroke.ndim != 2 or stroke.shape[1] < 2 for stroke in strokes):
            raise InputError("each stroke must be a list of [x, y] points")
        strokes = [np.ascontiguousarray(stroke[:, :2]) for stroke in strokes]
        if not all(np.isfinite(stroke).all() for stroke in strokes):
            raise InputError("the ink holds NaN or infinite coordinates")
        object.__setattr__(self, "strokes", tuple(strokes))


# An array is the user's own sequence: (frames, dims) floats, or (frames,) integer symbols.
Sample = Audio | Ink | np.ndarray
