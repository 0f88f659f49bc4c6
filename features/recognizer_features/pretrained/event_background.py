"""The bursts and held sounds in hours of talk and noise, from `scripts/defaults.py`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

QUANTUM = 0.4  # of a whitened coordinate; rounding adds 1% to its variance


def background_path(edition: int) -> Path:
    return Path(__file__).with_name(f"events-{edition}.npz")


@dataclass(frozen=True, eq=False)
class EventBackground:
    """A sample of the events, in the order heard. Common ones stand for several."""

    centre: np.ndarray  # (features,)
    axes: np.ndarray  # (features, dims) which whiten them
    codes: np.ndarray  # (events, dims) int8 coordinates, in units of `QUANTUM`
    held: np.ndarray  # (events,) bool
    rates: np.ndarray  # (events,) how many an hour each stands for

    @classmethod
    @cache
    def load(cls, edition: int) -> Self:
        with np.load(background_path(edition)) as file:
            return cls(**file)
