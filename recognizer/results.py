"""What recognition returns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Alternative(NamedTuple):
    label: str
    confidence: float


@dataclass(frozen=True)
class Recognition:
    """The answer for one sample.

    `label` is None when the sample is rejected; `alternatives`, best first, are there even then.
    A sample that could not be scored has an `error` and no alternatives.
    """

    label: str | None
    confidence: float
    alternatives: tuple[Alternative, ...]
    error: str | None = None


@dataclass(frozen=True)
class Word:
    """One word of a longer recording; `start` and `end` are in seconds."""

    label: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True, eq=False)
class Aligned:
    """A sample's best path through one class."""

    label: str
    confidence: float
    positions: np.ndarray  # (frames,) seconds or frame numbers, or (frames, 2) points on the ink
    states: np.ndarray  # (frames,) numbered from 0 within the class; -1 in silence
    units: tuple[tuple[str, int, int], ...]  # name, first frame and stop of each unit, if spelled
