"""Beam search through a grammar whose arcs are HMMs, a few frames at a time."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from recognizer.hmm.hmm_set import HmmSet
from recognizer.search import kernels
from recognizer.search.grammar import START, Grammar


@dataclass(frozen=True, eq=False)
class WordNetwork:
    """A `grammar`, and the HMM of each word in it. Its arcs of one word share that word's moves."""

    grammar: Grammar
    moves: np.ndarray  # of `kernels.MOVE`
    first_move: np.ndarray  # (labels + 1,)
    first_slot: np.ndarray  # (grammar's words + 1,)

    @classmethod
    def of(cls, grammar: Grammar, hmms: HmmSet, word_cost: float = 0.0, scale: float = 1.0) -> Self:
        """A path pays `word_cost` for each word. The HMMs' log weights count `scale` times."""
        states, counts = np.zeros((2, len(grammar.labels)), np.int64)
        tables = []
        for label in np.unique(grammar.words["label"]).tolist():
            graph = hmms.graphs.words[label]
            order = graph.layout.order  # making the layout checks that the arcs are in bounds
            moves = np.empty(len(order), kernels.MOVE)
            moves["source"], moves["target"] = graph.sources, graph.targets
            moves["weight"] = scale * graph.weights(hmms.transitions)
            moves["weight"][graph.sources < 0] -= word_cost
            moves["row"] = np.arange(len(hmms.emissions))[graph.densities[graph.targets]]
            tables.append(moves[(graph.sources >= 0) | (graph.targets >= 0)])
            states[label], counts[label] = len(graph), len(tables[-1])
        first_slot = np.cumsum([len(grammar.finals), *states[grammar.words["label"]]])
        return cls(grammar, np.concatenate(tables), np.cumsum([0, *counts]), first_slot)


class Segment(NamedTuple):
    """A word and its frames. `places` has the grammar's nodes before and after it in each parse."""

    label: int
    start: int
    stop: int
    places: frozenset[tuple[int, int]]


class Path(NamedTuple):
    score: float
    segments: list[Segment]


@dataclass(frozen=True, eq=False, slots=True)
class _History:
    """A path's last word. Paths share their past, and what none holds on to is freed."""

    segment: Segment
    node: int = START
    length: int = 0
    heard: int = 0  # a hash of all the labels and times, which several parses may share
    before: "_History | None" = field(default=None, repr=False)

    def since(self, length: int) -> list[Segment]:
        segments, history = [], self
        while history.before and history.length > length:
            segments.append(history.segment)
            history = history.before
        return segments[::-1]

    def as_of(self, frame: float) -> "_History":
        history = self
        while history.before and history.segment.stop > frame:
            history = history.before
        return history


class BeamSearch:
    """Finds the `top` best strings of words. The best does not depend on `top`.

    States that fall `beam` below the best are dropped. So are those that differ from the best
    about words that ended `patience` frames ago, or `lull` frames ago while the best is a whole
    sentence. With none of the three, the search is exact.
    """

    def __init__(
        self,
        network: WordNetwork,
        top: int = 1,
        *,
        beam: float = np.inf,
        patience: float = np.inf,
        lull: float = np.inf,
    ) -> None:
        self._network, self._beam, self._patience, self._lull = network, beam, patience, lull
        grammar, first_slot = network.grammar, network.first_slot
        self._tokens = np.zeros((first_slot[-1], top), kernels.TOKEN)
        self._tokens["score"], self._tokens["word"] = -np.inf, kernels.PAUSING
        self._tokens["score"][START, 0] = 0.0
        self._active = np.zeros(len(grammar.words), bool)
        rows = len(grammar.finals) + np.diff(first_slot).max() + 1
        self._scratch = np.zeros((rows, top), kernels.TOKEN)
        self._histories = [_History(Segment(-1, 0, 0, frozenset()))]
        self._settled = 0  # words
        self.frames = 0

    def advance(self, scores: np.ndarray) -> list[Segment]:
        """Take in `scores` (frames, densities + 1), and give the words that are now certain.

        The last column scores a pause. A word is certain once every state's best path has it.
        """
        network, grammar, used = self._network, self._network.grammar, len(self._histories)
        most = len(scores) * len(grammar.finals) * self._tokens.shape[1]
        records = np.empty(used + most, kernels.RECORD)
        kernels.advance(
            grammar.words,
            grammar.links,
            grammar.finals,
            network.moves,
            network.first_move,
            network.first_slot,
            np.ascontiguousarray(scores, np.float64),
            self.frames,
            float(self._beam),
            self._tokens,
            self._active,
            self._scratch,
            records,
            used,
        )
        self.frames += len(scores)
        self._collect(records)
        return self._settle()

    def next_start(self, segment: Segment) -> int:
        """Where the best path begins its next word after `segment`, or else the present."""
        best = self._tokens[self._tokens["score"][:, 0].argmax(), 0]
        start = self.frames if best["word"] == kernels.PAUSING else int(best["start"])
        history = self._histories[best["history"]]
        while history.before and history.segment.start >= segment.stop:
            start, history = history.segment.start, history.before
        return start

    def sentences(self) -> list[Path]:
        """The best whole sentences so far, all different, best first."""
        finals = self._network.grammar.finals
        tokens = self._tokens[: len(finals)].ravel()
        totals = (self._tokens["score"][: len(finals)] + finals[:, None]).ravel()
        paths: dict[int, Path] = {}
        for index in np.argsort(-totals, kind="stable"):
            if totals[index] == -np.inf or len(paths) == self._tokens.shape[1]:
                break
            if (key := tokens[index]["key"]) not in paths:
                segments = self._histories[tokens[index]["history"]].since(0)
                paths[key] = Path(float(totals[index]), segments)
        return list(paths.values())

    def _collect(self, records: np.ndarray) -> None:
        """Make histories of the `records` that live tokens lead to, and forget all others."""
        words, known = self._network.grammar.words, dict(enumerate(self._histories))
        live = self._tokens["score"] > -np.inf
        wanted, self._tokens["history"][live] = np.unique(
            self._tokens["history"][live], return_inverse=True
        )
        pending = wanted.tolist()
        while pending:
            index = pending.pop()
            if index in known:
                continue
            earlier, arc, start, stop = records[index].item()
            if (before := known.get(earlier)) is None:
                pending += [index, earlier]
                continue
            _, target, label, _ = words[arc].item()
            segment = Segment(label, start, stop, frozenset({(before.node, target)}))
            heard = hash((before.heard, label, start, stop))
            known[index] = _History(segment, target, before.length + 1, heard, before)
        self._histories = [known[index] for index in wanted.tolist()]

    def _settle(self) -> list[Segment]:
        leaders = self._tokens[:, 0]
        slots = np.flatnonzero(leaders["score"] > -np.inf)
        indices = leaders["history"][slots]
        histories = {index: self._histories[index] for index in np.unique(indices).tolist()}
        best, finals = leaders["score"].argmax(), self._network.grammar.finals
        whole = best < len(finals) and finals[best] > -np.inf
        long_ago = self.frames - min(self._patience, self._lull if whole else np.inf)
        agreed = histories[leaders["history"][best]].as_of(long_ago).heard
        for index, history in list(histories.items()):
            if history.as_of(long_ago).heard != agreed:
                self._tokens["score"][slots[indices == index]] = -np.inf
                del histories[index]
        tips = set(histories.values())
        while len({tip.heard for tip in tips}) > 1:
            longest = max(tip.length for tip in tips)
            tips = {tip.before if tip.before and tip.length == longest else tip for tip in tips}
        segments = [
            parses[0]._replace(places=frozenset().union(*(parse.places for parse in parses)))
            for parses in zip(*(tip.since(self._settled) for tip in tips), strict=True)
        ]
        self._settled += len(segments)
        return segments
