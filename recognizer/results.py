"""What recognition returns."""

from dataclasses import dataclass
from typing import NamedTuple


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
