"""What recognition returns."""

from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from recognizer.errors import UsageError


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
    """One word of a longer recording; `start` and `end` are seconds, or frame numbers."""

    label: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True)
class Detection(Word):
    """A word that was spotted amid other talk. `score` grows with the match, up to about 0.7."""

    score: float


@dataclass(frozen=True)
class Onset(Detection):
    """A sound that has begun and still lasts. A `Detection` with its `start` follows at its end."""


@dataclass(frozen=True)
class Sentence(Detection):
    """A grammar's `words`. `label` joins them; `confidence` and `score` are the lowest of any."""

    words: tuple[Detection, ...]


@dataclass(frozen=True)
class Symbol:
    """One written symbol. Its `strokes` count from 0 as written, and its `line` from the top."""

    label: str
    strokes: tuple[int, ...]  # neighbours that are joined share one
    confidence: float
    line: int = 0


@dataclass(frozen=True)
class Transcript:
    """A whole sample's `words`. `label` joins them, and is None unless they are one sentence.

    `confidence` is that of the weakest word. `alternatives` are whole strings, best first; the
    first has every clear word, even if they make no sentence.
    """

    label: str | None
    confidence: float
    alternatives: tuple[Alternative, ...]
    words: tuple[Any, ...]  # each a `Word`, or in ink a `Symbol`


@dataclass(frozen=True, eq=False)
class Aligned:
    """A sample's best path through one class."""

    label: str
    confidence: float
    positions: np.ndarray  # (frames,) seconds or frame numbers, or (frames, 2) points on the ink
    states: np.ndarray  # (frames,) numbered from 0 within the class; -1 in silence
    units: tuple[tuple[str, int, int], ...]  # name, first frame and stop of each unit, if spelled
    edges: np.ndarray | None = None  # (frames + 1,) where frames begin and end; ink has none

    def runs(self, tier: str) -> list[tuple[str, int, int]]:
        """Name, first frame and stop of the `"words"` (one), the `"units"` or the `"states"`."""
        spoken = np.flatnonzero(self.states >= 0).tolist()
        stays = ((state, [*run]) for state, run in groupby(spoken, self.states.__getitem__))
        return {
            "words": [(self.label, spoken[0], spoken[-1] + 1)],
            "units": [*self.units],
            "states": [(f"{self.label}/{state}", run[0], run[-1] + 1) for state, run in stays],
        }[tier]

    def timed(self, tier: str = "words") -> list[Word]:
        """The `runs` by their times, each with the word's confidence."""
        if self.edges is None:
            raise UsageError("ink has no times; use runs and positions")
        edges = self.edges.tolist()
        return [Word(name, edges[a], edges[b], self.confidence) for name, a, b in self.runs(tier)]


def fields_of(word: Word) -> dict[str, Any]:
    """A live stream's JSON object. Only an `Onset` has `onset`."""
    return asdict(word) | ({"onset": True} if isinstance(word, Onset) else {})
