"""Viterbi beam search through a grammar whose words are HMMs, a few frames at a time."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.errors import InputError
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.transitions import Transitions
from recognizer.search import kernels
from recognizer.search.grammar import START, Grammar
from recognizer.search.kernels import Network

_SPARE_RECORDS = 4096


def build_network(
    grammar: Grammar,
    graphs: Sequence[Graph],
    transitions: Transitions,
    *,
    word_cost: float = 0.0,
    scale: float = 1.0,
) -> Network:
    """`graphs` go with the grammar's labels, and their log weights count `scale` times.

    A path pays `word_cost` for each word, and spends at least one frame in it.
    """
    words, nodes = grammar.words.copy(), np.arange(len(grammar.finals) + 1)
    words["weight"] -= word_cost
    sizes = np.array([len(graph) + 1 for graph in graphs])
    weights = [
        np.where((g.sources == OUTSIDE) & (g.targets == OUTSIDE), -np.inf, g.weights(transitions))
        for g in graphs
    ]
    arcs_into = np.concatenate([np.diff(graph.layout.first_arc) for graph in graphs])
    return Network(
        words,
        grammar.links,
        grammar.finals,
        grammar.first_word,
        grammar.first_link,
        np.r_[2 * nodes, 2 * nodes[-1] + sizes[words["label"]].cumsum()],
        np.r_[0, sizes.cumsum()],
        np.r_[0, arcs_into.cumsum()].astype(np.uint32),
        np.concatenate([graph.layout.sources for graph in graphs]),
        scale * np.concatenate([w[g.layout.order] for w, g in zip(weights, graphs, strict=True)]),
        np.concatenate([np.append(graph.densities, 0) for graph in graphs]).astype(np.uint32),
    )


class Segment(NamedTuple):
    """A word and its frames."""

    label: int
    start: int
    stop: int


class Path(NamedTuple):
    score: float
    segments: list[Segment]


class BeamSearch:
    """Finds the `top` best strings of words. The best does not depend on `top`.

    States that fall `beam` below the best are dropped, and the beam narrows while over
    `most_active` words and nodes are within it. So are states that differ from the best about
    words that ended `patience` frames ago, or `lull` frames ago while the best is a whole sentence.
    With none of the four, the search is exact. Unless it `settles`, it gives no word as it goes.
    """

    def __init__(
        self,
        network: Network,
        top: int = 1,
        *,
        beam: float = np.inf,
        most_active: int | None = None,
        patience: float = np.inf,
        lull: float = np.inf,
        settles: bool = True,
    ) -> None:
        self._network, self._patience, self._lull = network, patience, lull
        self._settles = settles
        cells = np.arange(len(network.first_slot) - 1)
        self._pruning = float(beam), most_active or len(cells)
        # The kernel clears a cell when it first needs it, so a large network costs little memory.
        self._tokens = np.zeros((2 * network.first_slot[-1], top), kernels.TOKEN)
        self._tokens["score"][:2] = -np.inf
        self._tokens["score"][0, 0] = 0.0
        self._beam = kernels.Beam(self._tokens, cells == START, cells, np.zeros(len(cells)))
        self._cutoff = -np.inf
        self._records, self._used = np.zeros(1, kernels.RECORD), 1  # the first is of no word
        self._settled = 0  # words
        self.frames = 0

    def advance(self, scores: np.ndarray, filler: np.ndarray) -> list[Segment]:
        """Take in `scores` (frames, densities), and give the words that are now certain.

        `filler` (frames,) scores all that may come between words: a pause, noise or other talk.
        A word is certain once every state's best path has it.
        """
        while (done := self._pass(scores, filler)) < len(scores):
            scores, filler = scores[done:], filler[done:]
            self._collect_records()
        return self._settle() if self._settles else []

    def next_start(self) -> int:
        """Where the best path begins its first word that is not settled, or else the present."""
        slots = self._live_slots()
        if not len(slots):
            return self.frames
        slot = slots[self._tokens["score"][slots, 0].argmax()]
        token = self._tokens[slot, 0]
        if segments := self._words_of(token["record"], self._settled):
            return segments[0].start
        return self.frames if self._node(slot) < len(self._network.finals) else int(token["start"])

    def sentences(self, *, unsettled: bool = False) -> list[Path]:
        """Whole sentences so far, all different, best first. The first `top` are the true best.

        With `unsettled`, they lack the words that `advance` gave. So they do if `top` is 1, for
        then those are forgotten, and memory stays bounded on an endless stream.
        """
        slots, finals = self._live_slots(), self._network.finals
        slots = slots[self._node(slots) < len(finals)]
        tokens = self._tokens[slots]
        totals = (tokens["score"] + finals[self._node(slots), None]).ravel()
        first = self._settled if unsettled or tokens.shape[1] == 1 else 0
        paths: dict[int, Path] = {}
        for index in np.argsort(-totals, kind="stable")[: np.isfinite(totals).sum()]:
            if (token := tokens.flat[index])["key"] not in paths:
                segments = self._words_of(token["record"], first)
                paths[token["key"]] = Path(float(totals[index]), segments)
        return list(paths.values())

    def _pass(self, scores: np.ndarray, filler: np.ndarray) -> int:
        # The kernel does not check bounds.
        if self._network.densities.max() >= scores.shape[1]:
            raise InputError("the model names a density that it does not have")
        done, self._cutoff, self._used = kernels.advance(
            self._network,
            self._beam,
            np.ascontiguousarray(scores, np.float64),
            np.ascontiguousarray(filler, np.float64).reshape(len(scores)),
            self.frames,
            *self._pruning,
            self._cutoff,
            self._records,
            self._used,
        )
        self.frames += done
        return done

    def _live_slots(self) -> np.ndarray:
        cells, first_slot = np.flatnonzero(self._beam.active), self._network.first_slot
        sizes = first_slot[cells + 1] - first_slot[cells]
        slots = np.arange(sizes.sum()) + np.repeat(first_slot[cells + 1] - sizes.cumsum(), sizes)
        slots += self.frames % 2 * first_slot[-1]
        return slots[self._tokens["score"][slots, 0] > -np.inf]

    def _node(self, slots: np.ndarray) -> np.ndarray:
        """The node of each slot; a number past the last node if it is in a word."""
        return slots % self._network.first_slot[-1] // 2

    def _words_of(self, index: int, first: int) -> list[Segment]:
        """From word number `first` of a path to its record `index`."""
        segments = []
        while self._records[index]["length"] > first:
            index, label, start, stop, _, _ = self._records[index].item()
            segments.append(Segment(label, start, stop))
        return segments[::-1]

    def _collect_records(self) -> None:
        """Keep the records that live tokens lead to, and make room for more."""
        slots, records, top = self._live_slots(), self._records, self._tokens.shape[1]
        tips = np.where(self._tokens["score"][slots] > -np.inf, self._tokens["record"][slots], 0)
        if top == 1:
            records["before"][: self._used] *= records["length"][: self._used] > self._settled
        kept, found = np.zeros(self._used, bool), np.append(tips, 0)
        while len(found := np.unique(found[~kept[found]])):
            kept[found] = True
            found = records["before"][found]
        renumbered, used = kept.cumsum() - 1, int(kept.sum())
        room = 2 * (used + len(self._network.words) * top) + _SPARE_RECORDS
        self._records = np.zeros(room, kernels.RECORD)
        self._records[:used] = records[: self._used][kept]
        self._records["before"][:used] = renumbered[self._records["before"][:used]]
        self._tokens["record"][slots], self._used = renumbered[tips], used

    def _settle(self) -> list[Segment]:
        slots, records, finals = self._live_slots(), self._records, self._network.finals
        if not len(slots):
            return []
        tips, best = self._tokens["record"][slots, 0], self._tokens["score"][slots, 0].argmax()
        node = self._node(slots[best])
        whole = node < len(finals) and finals[node] > -np.inf
        long_ago = max(self.frames - min(self._patience, self._lull if whole else np.inf), 0)
        past = tips.copy()
        # Paths may be different parses of the same words and times, so keys are what must agree.
        stops, lengths, keys = records["stop"], records["length"], records["key"]
        while (recent := (stops[past] > long_ago) & (lengths[past] > self._settled)).any():
            past[recent] = records["before"][past[recent]]
        agreed = keys[past] == keys[past[best]]
        self._tokens["score"][slots[~agreed]] = -np.inf
        tips = np.unique(tips[agreed])
        while (keys[tips] != keys[tips[0]]).any():
            tips = np.where(lengths[tips] == lengths[tips].max(), records["before"][tips], tips)
        segments = self._words_of(tips[0], self._settled)
        self._settled += len(segments)
        return segments


class Replay:
    """Stands in for a `BeamSearch` whose `segments` are known. Each comes `wait` frames late."""

    def __init__(self, segments: Sequence[Segment], wait: int) -> None:
        self._coming, self._wait = deque(segments), wait
        self.frames = 0

    def advance(self, scores: np.ndarray, filler: np.ndarray) -> list[Segment]:
        self.frames += len(scores)
        passed = []
        while self._coming and self._coming[0].stop + self._wait <= self.frames:
            passed.append(self._coming.popleft())
        return passed

    def next_start(self) -> int:
        return min(self._coming[0].start, self.frames) if self._coming else self.frames

    def sentences(self, *, unsettled: bool = False) -> list[Path]:
        return [Path(0.0, [*self._coming])]
