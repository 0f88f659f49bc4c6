"""The N best of thousands of spelled classes, by Soong and Huang's tree-trellis search.

A backward pass, in which spellings share all that they can, finds the best score of every way to
finish from every frame. The forward pass then grows the tree of spellings a unit at a time. It
knows exactly how well each beginning can end, so it keeps only N of them and loses nothing.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from recognizer.core.bank import Scores
from recognizer.errors import InputError
from recognizer.hmm.graph import OUTSIDE
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.spellings import NO_UNIT, Spellings
from recognizer.hmm.trellis import Trellis
from recognizer_features.base.stored import stored

_NO_BRANCH = -1


class _Level(NamedTuple):
    """The branches of the tree for one place in the spellings. Each leads to a node of the next.

    Branches with the same unit and the same ways to go on are one tail, and nodes with the same
    tails are one fork.
    """

    branches: np.ndarray  # (nodes, most) of each node, padded with _NO_BRANCH
    tails: np.ndarray  # (branches,)
    units: np.ndarray  # (tails,)
    next_forks: np.ndarray  # (tails,) in the next level
    forks: np.ndarray  # (forks, most) their tails, some repeated


def _tree(table: np.ndarray) -> tuple[list[_Level], np.ndarray]:
    """The levels for `table` (classes, places) of units, and the class of each leaf."""
    base, nodes, grown = int(table.max()) + 2, np.zeros(len(table), int), []
    for units in table.T:
        keys, nodes = np.unique(nodes * base + (units - NO_UNIT), return_inverse=True)
        grown.append(np.divmod(keys, base))
    classes, levels = np.unique(nodes, return_index=True)[1], list[_Level]()
    fork_of = np.zeros(len(classes), int)
    for parents, shifted in reversed(grown):
        keys, tails = np.unique(fork_of * base + shifted, return_inverse=True)
        counts = np.bincount(parents)[:, None]
        firsts, ranks = counts.cumsum()[:, None] - counts, np.arange(counts.max())
        own = firsts + np.minimum(ranks, counts - 1)
        forks, fork_of = np.unique(tails[own], axis=0, return_inverse=True)
        branches, fork_of = np.where(ranks < counts, own, _NO_BRANCH), fork_of.ravel()
        levels.append(_Level(branches, tails, keys % base + NO_UNIT, keys // base, forks))
    return levels[::-1], classes


class _Network:
    """All the classes of a set of spelled models, ready to be searched."""

    def __init__(self, hmms: HmmSet) -> None:
        spellings = hmms.graphs.words
        if not isinstance(spellings, Spellings) or hmms.graphs.silence is not None:
            raise InputError("only classes that are spelled in units can be searched as a network")
        units, table = spellings.units, spellings.table
        if not NO_UNIT <= table.min() <= table.max() < len(units):
            raise InputError("the model names a unit that it does not have")
        self._transitions = hmms.transitions
        self._levels, self._classes = _tree(table)
        self._units = units
        self._reversed = replace(units, sources=units.targets, targets=units.sources)
        # The score of passing each unit by, with no frame. NO_UNIT indexes the last.
        self._skips = np.append(np.full(len(units), -np.inf), 0.0)
        empty = (units.sources == OUTSIDE) & (units.targets == OUTSIDE)
        owners = np.arange(len(units)).repeat(units.sizes[:, 1])
        np.maximum.at(self._skips, owners[empty], units.weights(hmms.transitions)[empty])

    def best(self, scores: Scores, count: int) -> np.ndarray:
        """(sequences, count) classes, by the score of their best paths."""
        lengths = np.diff(scores.offsets)
        start = np.full((len(lengths), 1, lengths.max() + 1), -np.inf)
        start[..., 0] = 0.0
        rows = np.arange(len(lengths))[:, None]
        nodes, reached = np.zeros_like(rows), start
        trellis = Trellis(self._units, self._transitions, scores)
        for level, finishes in zip(self._levels, self._finishes(scores, start), strict=True):
            branches = level.branches[nodes]  # (sequences, kept, most)
            ways = reached[:, :, None] + finishes[rows[..., None], level.tails[branches]]
            # A class that no path fits still goes before one that does not exist.
            losses = np.where(branches == _NO_BRANCH, np.inf, np.nan_to_num(-ways.max(axis=3)))
            order = np.argsort(losses.reshape(len(rows), -1), axis=1, kind="stable")
            kept, ranks = np.divmod(order[:, : min(count, len(level.tails))], branches.shape[2])
            nodes = branches[rows, kept, ranks]
            if level is not self._levels[-1]:
                units = level.units[level.tails[nodes]]
                reached = self._through(trellis, units, reached[rows, kept])
        return self._classes[nodes]

    def _finishes(self, scores: Scores, start: np.ndarray) -> list[np.ndarray]:
        """By level, (sequences, tails, frames + 1) the best score of all from each frame on."""
        offsets = scores.offsets[-1] - scores.offsets[::-1]
        backward = Scores(scores.values[:, ::-1].copy(), scores.densities, offsets)
        trellis = Trellis(self._reversed, self._transitions, backward)
        remaining = np.diff(scores.offsets)[:, None, None] - np.arange(start.shape[2])
        finishes, after = [], start
        for level in reversed(self._levels):
            units = np.tile(level.units, (len(start), 1))
            tails = self._through(trellis, units, after[:, level.next_forks])
            after = tails[:, level.forks].max(axis=2)
            # Past a sequence's end the index wraps around, to where no path has reached.
            finishes.append(np.take_along_axis(tails[::-1], remaining, axis=2))
        return finishes[::-1]

    def _through(self, trellis: Trellis, units: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """Scores after `units` (sequences, k), from those before: (sequences, k, frames + 1)."""
        exits, real = entries + self._skips[units, None], units != NO_UNIT
        swept = trellis.sweep(units[real], real.nonzero()[0], entries[real])
        exits[real] = np.maximum(exits[real], swept)
        return exits


_built: WeakKeyDictionary[HmmSet, _Network] = WeakKeyDictionary()


@stored("network-search")
@dataclass(frozen=True)
class NetworkSearch:
    """Finds the `best` classes by the score of their best paths."""

    best: int

    def candidates(self, hmms: HmmSet, scores: Scores) -> np.ndarray:
        """(sequences, best) classes, the likeliest first."""
        if hmms not in _built:
            _built[hmms] = _Network(hmms)
        return _built[hmms].best(scores, self.best)
