"""Which strings of a model's words may be said, as a weighted automaton."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from recognizer.corpus.limits import NESTING
from recognizer.corpus.records import naming
from recognizer.corpus.text import read_text
from recognizer.search import jsgf
from recognizer.search.jsgf import error_at
from recognizer.search.vocabulary import Vocabulary

FILE_BYTES = 2**20
MOST_WORDS = 50_000  # with every reference to a rule written out
MOST_STEPS = 500_000  # of writing the rules out and of following what may be skipped

START, _END = 0, 1
WORD = np.dtype([("source", "i8"), ("target", "i8"), ("label", "i8"), ("weight", "f8")])
LINK = np.dtype([("source", "i8"), ("target", "i8"), ("weight", "f8")])
_Word = tuple[int, int, int, float]  # the fields of `WORD`

Parses = Mapping[int, float]  # the nodes that some words lead to, each with its best log weight
NO_WORDS: Parses = {START: 0.0}


@dataclass(frozen=True, eq=False)
class Grammar:
    """A sentence begins at node `START` and takes one of `links`, one of `words`, a link, ...

    It may end after a word, at a node whose entry of `finals` (nodes,) is finite. Weights are log
    probabilities. Only a `chain` does not allow saying nothing at all.
    """

    labels: tuple[str, ...]
    words: np.ndarray  # (arcs,) of `WORD`, sorted by source; "label" is an index into `labels`
    links: np.ndarray  # of `LINK`, sorted by source
    finals: np.ndarray

    @classmethod
    def loop(cls, labels: Sequence[str]) -> Self:
        """Any number of words in any order."""
        words = [(START, START, label, -math.log(len(labels))) for label in range(len(labels))]
        links = np.array([(START, START, 0.0)], LINK)
        return cls(tuple(labels), np.array(words, WORD), links, np.zeros(1))

    @classmethod
    def chain(cls, labels: Sequence[str], said: Sequence[int]) -> Self:
        """Exactly the words `said`, which are indices into `labels`."""
        words = [(node, node + 1, label, 0.0) for node, label in enumerate(said)]
        links = np.array([(node, node, 0.0) for node in range(len(said))], LINK)
        finals = np.append(np.full(len(said), -np.inf), 0.0)
        return cls(tuple(labels), np.array(words, WORD), links, finals)

    @classmethod
    def parse(cls, text: str, labels: Sequence[str]) -> "Grammar":
        """The sentences of any public rule of the JSGF grammar `text`."""
        return _Compiler(jsgf.parse_rules(text), tuple(labels)).grammar()

    @classmethod
    def read(cls, path: str | Path, labels: Sequence[str]) -> "Grammar":
        with naming(path):
            return cls.parse(read_text(Path(path), limit=FILE_BYTES), labels)

    @property
    def is_loop(self) -> bool:
        return len(self.finals) == 1

    def with_backoff(self, cost: float) -> Self:
        """Also any other string, at `cost` for each word outside the grammar and for ending early.

        Such a word may come at any node, and leads back to `START`.
        """
        nodes, others = len(self.finals), self.loop(self.labels).words
        others["source"] = nodes
        ways_out = np.array([(node, nodes, -cost) for node in range(nodes)], LINK)
        links = np.concatenate([self.links, ways_out])
        links = links[links["source"].argsort(kind="stable")]
        finals = np.append(np.where(self.finals > -np.inf, self.finals, -cost), -np.inf)
        return type(self)(self.labels, np.concatenate([self.words, others]), links, finals)

    @cached_property
    def first_word(self) -> np.ndarray:
        """(nodes + 1,) divides `words` by source."""
        return np.searchsorted(self.words["source"], np.arange(len(self.finals) + 1))

    @cached_property
    def first_link(self) -> np.ndarray:
        return np.searchsorted(self.links["source"], np.arange(len(self.finals) + 1))

    def following(self, parses: Parses) -> np.ndarray:
        """(labels,) the log weight of each label as the next word. The likeliest has 0."""
        words, weights = self._next_words(parses), np.full(len(self.labels), -np.inf)
        np.maximum.at(weights, words["label"], words["weight"])
        return weights - weights.max() if len(words) else weights

    def after(self, parses: Parses, label: int) -> Parses:
        """The parses with one more word; none if it cannot come next."""
        words = self._next_words(parses)
        return _best_by_target(words[words["label"] == label])

    def moves(self, node: int) -> dict[int, list[tuple[int, float]]]:
        """By the label of the next word, each node that it leads to and the log weight."""
        if node not in self._moves:
            moves = defaultdict(list)
            for _, target, label, weight in self._next_words({node: 0.0}).tolist():
                moves[label].append((target, weight))
            self._moves[node] = dict(moves)
        return self._moves[node]

    @cached_property
    def _moves(self) -> dict[int, dict[int, list[tuple[int, float]]]]:
        return {}

    def is_whole(self, parses: Parses) -> bool:
        return any(self.finals[node] > -np.inf for node in parses)

    def allows(self, labels: Iterable[int]) -> bool:
        return self.is_whole(reduce(self.after, labels, NO_WORDS))

    def _next_words(self, parses: Parses) -> np.ndarray:
        linked = _best_by_target(_leaving(self.links, self.first_link, parses))
        return _leaving(self.words, self.first_word, linked)


def _leaving(arcs: np.ndarray, first_arc: np.ndarray, parses: Parses) -> np.ndarray:
    """The `arcs` from the nodes of `parses`, with the weights of those added to their own."""
    found = arcs[[arc for node in parses for arc in range(first_arc[node], first_arc[node + 1])]]
    found["weight"] += [parses[source] for source in found["source"].tolist()]
    return found


def _best_by_target(arcs: np.ndarray) -> Parses:
    arcs = arcs[arcs["weight"].argsort()]
    return dict(zip(arcs["target"].tolist(), arcs["weight"].tolist(), strict=True))


class _Part(NamedTuple):
    """An expansion that has yet to become the arcs from node `start` to node `end`."""

    expansion: jsgf.Expansion
    start: int
    end: int
    weight: float
    rule_end: int  # where the rule that holds it ends
    unfinished: tuple[jsgf.Reference, ...]  # enclosing references that have something after them


class _Compiler:
    """Writes the rules out as arcs of tokens and of nothing, then joins tokens into labels."""

    def __init__(self, rules: dict[str, jsgf.Rule], labels: tuple[str, ...]) -> None:
        self._rules, self._labels = rules, labels
        self._new_node = count(_END + 1).__next__
        self._tokens: dict[int, list[tuple[jsgf.Token, int, float]]] = defaultdict(list)
        self._skips: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self._entries: dict[tuple[str, int], int] = {}
        self._closures: dict[int, dict[int, float]] = {}
        self._steps = self._written = 0
        self._line = 0  # of the public rule that is to blame for the size

    def grammar(self) -> Grammar:
        for name, rule in reversed(self._rules.items()):
            if rule.public:
                self._line = rule.line
                pending = [_Part(jsgf.Reference(name, rule.line), START, _END, 0.0, _END, ())]
                while pending:
                    self._step()
                    pending += self._write(pending.pop())
        words = self._sharing_prefixes(self._completable(self._words()))
        sources, resting = {word[0] for word in words}, {START, *(word[1] for word in words)}
        if sources.isdisjoint(self._closure(START)):
            raise error_at(self._line, "no sentence with a word in it can ever be completed")
        number = {node: index for index, node in enumerate(sorted(sources | resting))}
        links = [
            (number[node], number[reached], weight)
            for node in sorted(resting)
            for reached, weight in self._closure(node).items()
            if reached in sources
        ]
        finals = np.full(len(number), -np.inf)
        for node in resting:
            finals[number[node]] = self._closure(node).get(_END, -np.inf)
        finals[START] = 0.0
        arcs = [(number[source], number[target], *rest) for source, target, *rest in words]
        return Grammar(self._labels, np.array(arcs, WORD), np.array(links, LINK), finals)

    def _write(self, part: _Part) -> Iterator[_Part]:
        """Add the arcs of `part` itself, and give its parts. None enters its start."""
        expansion, start, end, weight = part[:4]
        match expansion:
            case jsgf.Token():
                self._written += 1
                self._tokens[start].append((expansion, end, weight))
            case jsgf.Series(()):
                self._skips[start].append((end, weight))
            case jsgf.Series(items):
                nodes = [start, *(self._new_node() for _ in items[1:]), end]
                for item, (before, after) in zip(items, pairwise(nodes), strict=True):
                    yield _Part(item, before, after, weight if before == start else 0.0, *part[4:])
            case jsgf.Choice(options):
                for item, share in options:
                    yield part._replace(expansion=item, weight=weight + share)
            case jsgf.Repeat(item):
                before, after = self._new_node(), self._new_node()
                self._skips[start].append((before, weight))
                self._skips[after] += [(before, 0.0), (end, 0.0)]
                yield _Part(item, before, after, 0.0, *part[4:])
            case jsgf.Reference(name):
                # Uses of a rule that go on alike share its arcs, which makes recursion a loop.
                if (name, end) not in self._entries:
                    entry = self._entries[name, end] = self._new_node()
                    unfinished = self._unfinished(expansion, part)
                    yield _Part(self._rules[name].expansion, entry, end, 0.0, end, unfinished)
                self._skips[start].append((self._entries[name, end], weight))

    @staticmethod
    def _unfinished(reference: jsgf.Reference, part: _Part) -> tuple[jsgf.Reference, ...]:
        if part.end == part.rule_end:
            return part.unfinished
        if reference in part.unfinished:
            cause = f"<{reference.name}> leads back to itself, so it must come last in its rule"
            raise error_at(reference.line, cause)
        if len(part.unfinished) == NESTING:
            raise error_at(reference.line, f"rules are nested more than {NESTING} deep")
        return (*part.unfinished, reference)

    def _words(self) -> list[_Word]:
        """An arc for each run of tokens that spells a label, as `zoom (in | out)` does twice."""
        spelled: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, label in enumerate(self._labels):
            spelled[tuple(label.split())].append(index)
        beginnings = {parts[:length] for parts in spelled for length in range(1, len(parts))}
        runs: list[tuple[int, tuple[jsgf.Token, ...], int, float]] = [
            (start, (token,), end, weight)
            for start, arcs in self._tokens.items()
            for token, end, weight in arcs
        ]
        unused = {tokens[0] for _, tokens, _, _ in runs}
        words: dict[tuple[int, int, int], float] = {}
        while runs:
            start, tokens, end, weight = runs.pop()
            parts = tuple(token.text for token in tokens)
            for index in spelled.get(parts, ()):
                words[start, end, index] = max(weight, words.get((start, end, index), -np.inf))
                unused.difference_update(tokens)
            if parts in beginnings:
                for node, skipped in self._closure(end).items():
                    for token, after, last in self._tokens.get(node, ()):
                        self._step()
                        runs.append((start, (*tokens, token), after, weight + skipped + last))
        if unused:
            first = min(unused, key=lambda token: (token.line, token.text))
            raise error_at(first.line, Vocabulary(self._labels).lacking(first.text))
        self._written = len(words)
        self._step()
        return [(*arc, weight) for arc, weight in sorted(words.items())]

    def _completable(self, words: list[_Word]) -> list[_Word]:
        """Without the words that lead only to <VOID>, which would lure the search to a dead end."""
        before = defaultdict(list)
        for source, target, _, _ in words:
            before[target].append(source)
        for source, skips in self._skips.items():
            for target, _ in skips:
                before[target].append(source)
        live, pending = {_END}, [_END]
        while pending:
            found = set(before[pending.pop()]) - live
            live |= found
            pending += found
        return [word for word in words if word[1] in live]

    def _sharing_prefixes(self, words: list[_Word]) -> list[_Word]:
        """`words` with one arc for each label that leaves a node, so that sentences form a tree.

        A node takes over the arcs of those that only its skips lead to. That never adds an arc,
        where full determinisation can add exponentially many, or not end at all.
        """
        leaving = defaultdict(list)
        for word in words:
            leaving[word[0]].append(word[1:])
        skips, shared = self._skips, []
        arrivals = Counter([START, _END, *(word[1] for word in words)])
        arrivals.update(target for arcs in skips.values() for target, _ in arcs)
        pending, seen = [START], {START}
        while pending:
            node = pending.pop()
            own, by_label = [(node, 0.0)], defaultdict(list)
            while own:
                part, offset = own.pop()
                for target, label, weight in leaving.pop(part, ()):
                    by_label[label].append((target, offset + weight))
                for target, weight in skips.pop(part, ()):
                    private = arrivals[target] == 1
                    (own if private else skips[node]).append((target, offset + weight))
            targets = [target for target, _ in skips[node]]
            for label, arcs in by_label.items():
                target, total = arcs[0]
                if len(arcs) > 1:
                    # The word takes the weight of all that follow, so that the beam sees it early.
                    target, total = self._new_node(), np.logaddexp.reduce([w for _, w in arcs])
                    skips[target] = [(after, weight - total) for after, weight in arcs]
                shared.append((node, target, label, total))
                targets.append(target)
            pending += sorted(set(targets) - seen)
            seen.update(targets)
        self._closures.clear()
        return sorted(shared)

    def _closure(self, start: int) -> dict[int, float]:
        """The best weight of each node that can be reached from `start` with no word."""
        if start not in self._closures:
            reached = self._closures[start] = {}
            heap = [(0.0, start)]
            while heap:
                self._step()
                cost, node = heapq.heappop(heap)
                if node not in reached:
                    reached[node] = -cost
                    for target, weight in self._skips.get(node, ()):
                        heapq.heappush(heap, (cost - weight, target))
        return self._closures[start]

    def _step(self) -> None:
        self._steps += 1
        if self._written > MOST_WORDS:
            raise error_at(self._line, f"written out, the grammar has over {MOST_WORDS:,} words")
        if self._steps > MOST_STEPS:
            cause = f"writing the grammar out takes over {MOST_STEPS:,} steps; simplify it"
            raise error_at(self._line, cause)
