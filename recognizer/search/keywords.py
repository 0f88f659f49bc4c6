"""The keyword search: how well each word matches the speech that ends at each moment.

Other talk is a path of score 0, which any word may leave at any step. Each state of a word counts
once, however long it is stayed in, so a word cannot hurry past the part that was not said, and
scores of long and short words compare. It is numpy alone, so listening never loads the compiler.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from recognizer_features.base.stored import stored
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import normalised

# Half a minute. A match takes memory for states times steps, and a take may last ten minutes.
MOST_STATES = 750

_FLATTENING = 0.35  # so that a perfect half counts for less than a fair whole
_SKIP_COST = 0.2  # for two states in one step
_FIT_TO_STAY = 0.5  # a longer stay is free above this gain, and costs the shortfall below it
_STAY_WEIGHT = 0.7
_LEAST_STAY_COST = 0.01
# A word that is meant often follows a pause, and a chance likeness inside other words seldom does.
_PAUSE_BONUS, _PAUSE_MEMORY = 0.05, 6  # in score; in steps
_IMPOSSIBLE = -1e9


def _gains(cosines: np.ndarray) -> np.ndarray:
    """What entering a state earns."""
    return cosines - _FLATTENING * cosines * np.abs(cosines)


def _stay_costs(gains: np.ndarray) -> np.ndarray:
    return (_STAY_WEIGHT * (_FIT_TO_STAY - gains)).clip(_LEAST_STAY_COST)


class Match(NamedTuple):
    score: float  # the mean gain of the states, less the costs
    steps: np.ndarray  # (states,) at which each was entered


@stored("keywords")
@dataclass(frozen=True, eq=False)
class Keywords:
    """Chains of states, each lasting about a step. Word `w` owns `offsets[w]:offsets[w + 1]`."""

    means: np.ndarray  # (states, dims) of the frames of each
    offsets: np.ndarray  # (words + 1,)

    @classmethod
    def of(cls, words: Sequence[np.ndarray]) -> Self:
        """From the means (states, dims) of each word."""
        return cls(np.concatenate(words, dtype=np.float32), np.cumsum([0, *map(len, words)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, word: int) -> np.ndarray:
        """(states, dims) its directions."""
        return self._directions[self.offsets[word] : self.offsets[word + 1]]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def _directions(self) -> np.ndarray:
        return normalised(self.means)

    @cached_property
    def network(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Directions (dims, nodes); the node for other talk before each word; each last node."""
        directions = np.insert(self._directions, self.offsets[:-1], 0, axis=0)
        bounds = self.offsets + np.arange(len(self.offsets))
        return np.ascontiguousarray(directions.T), bounds[:-1], bounds[1:] - 1

    def match(self, word: int, steps: np.ndarray, *, to_end: bool = False) -> Match:
        """The best path of one word in `steps` (steps, dims); or the best that ends with them."""
        search = KeywordSearch(type(self).of([self[word]]))
        # Whatever is too short for the word is followed by silence.
        padding = np.zeros((0 if to_end else max(len(self[word]) // 2 + 1 - len(steps), 0), 1))
        padded = np.vstack([steps, padding.repeat(steps.shape[1], axis=1)], dtype=np.float32)
        tokens: list[np.ndarray] = []
        scores = search.advance(padded, tokens)[:, 0]
        step = len(scores) - 1 if to_end else int(scores.argmax())
        score, node, entries = float(scores[step]), len(self[word]), list[int]()
        while node > 0 and step >= 0:
            moved, entered, held = tokens[step][:, node]
            if entered >= held or not entries:
                count = 1 if moved >= entered else 2
                entries += [min(step, len(steps) - 1)] * count
                node -= count
            step -= 1
        return Match(score, np.array([*entries, *[0] * node][::-1]))


class KeywordSearch:
    """Viterbi over endless steps, in one stream or in `lanes` of them side by side."""

    def __init__(self, keywords: Keywords, lanes: tuple[int, ...] = ()) -> None:
        self._directions, self._talk, self._ends = keywords.network
        self._lengths = keywords.lengths.astype(np.float32)
        self._held = np.full((*lanes, self._directions.shape[1]), _IMPOSSIBLE, np.float32)
        self._bonuses = _PAUSE_BONUS * self._lengths
        self._held[..., self._talk] = self._bonuses

    def advance(self, steps: np.ndarray, tokens: list[np.ndarray] | None = None) -> np.ndarray:
        """Scores (steps, *lanes, words) of ending at each of `steps` (steps, *lanes, dims).

        For tracing back, `tokens` gets each node's score by a move, by any entry and by any way.
        """
        cosines = steps.reshape(-1, len(self._directions)) @ self._directions
        gains = _gains(cosines).reshape(len(steps), *self._held.shape)
        stays = _stay_costs(gains)
        gains[..., self._talk] = _IMPOSSIBLE  # one word does not lead into the next
        stays[..., self._talk] = self._bonuses / _PAUSE_MEMORY
        floors = np.full_like(gains, _IMPOSSIBLE)
        floors[..., self._talk] = self._bonuses * steps[..., SILENCE, None].clip(0)
        skips, held = gains - np.float32(_SKIP_COST), self._held.reshape(-1)
        moved, entered = np.full_like(held, _IMPOSSIBLE), np.full_like(gains, _IMPOSSIBLE)
        # Nor does one lane lead into the next, so they can lie end to end.
        rows = (each.reshape(-1, len(held)) for each in (gains, skips, stays, floors, entered))
        for gain, skip, stay, floor, entry in zip(*rows, strict=True):
            np.add(held[:-1], gain[1:], out=moved[1:])
            np.add(moved[:-1], skip[1:], out=entry[1:])
            np.maximum(entry, moved, out=entry)
            held -= stay
            np.maximum(held, floor, out=held)
            np.maximum(held, entry, out=held)
            if tokens is not None:
                tokens.append(np.array([moved, entry, held]))
        return entered[..., self._ends] / self._lengths
