"""The keyword search: how well each word matches the speech that ends at each moment.

Other talk is a path of score 0, which any word may leave at any step. Each state of a word counts
once, however long it is stayed in, so a word cannot hurry past the part that was not said, and
scores of long and short words compare. It is numpy alone, so listening never loads the compiler.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from recognizer_features.base.stored import stored
from recognizer_features.pretrained.network import normalised

# Half a minute. A match takes memory for states times steps, and a take may last ten minutes.
MOST_STATES = 750
_IMPOSSIBLE = -1e9


@stored(None)
@dataclass(frozen=True)
class Costs:
    """How a path is scored. The defaults are those of models that do not store them."""

    flattening: float = 0.35  # so that a perfect half counts for less than a fair whole
    skip: float = 0.2  # for two states in one step
    fit_to_stay: float = 0.5  # a longer stay costs a share of its gain's shortfall from this
    stay_share: float = 0.7
    least_stay: float = 0.01
    # The share of its false alarms that a word's states are turned away from, for each state.
    contrast: float = 0.0

    def gains(self, cosines: np.ndarray) -> np.ndarray:
        """What entering a state earns."""
        return cosines - self.flattening * cosines * np.abs(cosines)

    def stays(self, gains: np.ndarray) -> np.ndarray:
        return np.maximum(self.stay_share * (self.fit_to_stay - gains), self.least_stay)


class Match(NamedTuple):
    word: int
    score: float  # the mean gain of the states, less the costs
    steps: np.ndarray  # (states,) at which each was entered


@stored("keywords")
@dataclass(frozen=True, eq=False)
class Keywords:
    """Chains of states, each lasting about a step. Word `w` owns `offsets[w]:offsets[w + 1]`."""

    means: np.ndarray  # (states, dims) of the frames of each
    offsets: np.ndarray  # (words + 1,)
    costs: Costs = field(default_factory=Costs)
    # (states, dims) what the search compares steps with, if not the means' own directions.
    sought: np.ndarray | None = None

    @classmethod
    def of(cls, words: Sequence[np.ndarray], costs: Costs | None = None) -> Self:
        """From the means (states, dims) of each word."""
        offsets = np.cumsum([0, *map(len, words)])
        return cls(np.concatenate(words, dtype=np.float32), offsets, costs or Costs())

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, word: int) -> np.ndarray:
        """(states, dims) its directions."""
        return self._directions[self.offsets[word] : self.offsets[word + 1]]

    def __add__(self, more: Self) -> Self:
        """With `more` words of the same costs after its own."""
        sought = None
        if self.sought is not None and more.sought is not None:
            sought = np.vstack([self.sought, more.sought])
        offsets = np.append(self.offsets, self.offsets[-1] + more.offsets[1:])
        return type(self)(np.vstack([self.means, more.means]), offsets, self.costs, sought)

    def only(self, words: list[int] | np.ndarray) -> Self:
        states = np.concatenate([np.arange(*self.offsets[word : word + 2]) for word in words])
        sought = None if self.sought is None else self.sought[states]
        offsets = np.cumsum([0, *self.lengths[words]])
        return type(self)(self.means[states], offsets, self.costs, sought)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def _directions(self) -> np.ndarray:
        return normalised(self.means)

    @cached_property
    def network(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Directions (dims, nodes); the node for other talk before each word; each last node."""
        sought = self._directions if self.sought is None else self.sought
        directions = np.insert(sought, self.offsets[:-1], 0, axis=0)
        bounds = self.offsets + np.arange(len(self.offsets))
        return np.ascontiguousarray(directions.T), bounds[:-1], bounds[1:] - 1

    def match(self, steps: np.ndarray, handicaps: np.ndarray | float = 0.0) -> Match:
        """The best path of the word that matches best anywhere in `steps` (steps, dims)."""
        # Whatever is too short for a word is followed by nothing.
        missing = max(int(self.lengths.max()) // 2 + 1 - len(steps), 0)
        search = KeywordSearch(self, memory=len(steps) + missing)
        scores = search.advance(np.vstack([steps, np.zeros((missing, steps.shape[1]), "f4")]))
        step, word = divmod(int((scores - handicaps).argmax()), len(self))
        path = search.path(word, step)
        return Match(word, float(scores[step, word]), np.minimum(path, len(steps) - 1))


class KeywordSearch:
    """Viterbi over endless steps, in one stream or in `lanes` of them side by side.

    A path can be traced through the last `memory` steps.
    """

    def __init__(self, keywords: Keywords, lanes: tuple[int, ...] = (), memory: int = 0) -> None:
        self._directions, self._talk, self._ends = keywords.network
        self._costs, self._lengths = keywords.costs, keywords.lengths.astype(np.float32)
        is_talk = np.zeros((*lanes, self._directions.shape[1]), bool)
        is_talk[..., self._talk] = True
        # One word does not lead into the next, nor one lane, so they can all lie end to end.
        self._barriers = np.where(is_talk, _IMPOSSIBLE, 0).astype(np.float32).ravel()
        self._in_word = (~is_talk).astype(np.float32).ravel()
        self._held, self._lanes = _IMPOSSIBLE * self._in_word, lanes
        # For each step, each node's score by a move, by any entry and by any way.
        self._tokens = deque[tuple[np.ndarray, np.ndarray, np.ndarray]](maxlen=memory)
        self.steps = 0

    def advance(self, steps: np.ndarray) -> np.ndarray:
        """Scores (steps, *lanes, words) of ending at each of `steps` (steps, *lanes, dims)."""
        cosines = steps.reshape(-1, len(self._directions)) @ self._directions
        gains = self._costs.gains(cosines).reshape(len(steps), -1)
        stays = self._costs.stays(gains) * self._in_word
        gains += self._barriers
        skips, before = gains[:, 1:] - np.float32(self._costs.skip), self._held
        moves, entries, holds = tokens = np.empty((3, *gains.shape), np.float32)
        tokens[:2, :, 0] = _IMPOSSIBLE
        rows = zip(gains[:, 1:], skips, stays, moves, entries, holds, strict=True)
        for gain, skip, stay, moved, entered, held in rows:
            np.add(before[:-1], gain, out=moved[1:])
            np.add(moved[:-1], skip, out=entered[1:])
            np.maximum(entered, moved, out=entered)
            before = np.maximum(np.subtract(before, stay, out=held), entered, out=held)
            self._tokens.append((moved, entered, held))
        self._held, self.steps = before, self.steps + len(steps)
        return entries.reshape(len(steps), *self._lanes, -1)[..., self._ends] / self._lengths

    def totals(self, step: int) -> np.ndarray:
        """(nodes,) the sum along the best path that is in each at `step`."""
        return self._tokens[step - self.steps][2]

    def path(self, word: int, end: int, lane: int = 0) -> np.ndarray:
        """(states,) the step at which each was entered, on the best path to step `end`."""
        first, oldest = lane * self._directions.shape[1], self.steps - len(self._tokens)
        talk, node = first + int(self._talk[word]), first + int(self._ends[word])
        step, entries = end, list[int]()
        while node > talk and step >= oldest:
            moved, entered, held = self._tokens[step - self.steps]
            if entered[node] >= held[node] or not entries:
                count = 1 if moved[node] >= entered[node] else 2
                entries += [step] * count
                node -= count
            step -= 1
        return np.array([*entries, *[oldest] * (node - talk)][::-1])
