"""The best path of every spelled class at once, and so the N best.

Each spelling is cut in two. The beginnings form a tree that is searched forward in time, and the
endings another that is searched backward. A class's score is the best sum of its two halves over
the frame at which they meet. The work grows with the number of different halves, and not with the
number of classes.
"""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.errors import InputError
from recognizer.hmm.compose import optional
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.spellings import NO_UNIT, Spellings
from recognizer.hmm.transitions import Transitions
from recognizer.search.beam import BeamSearch, build_network
from recognizer.search.grammar import LINK, START, WORD, Grammar
from recognizer_features.base.compiled import kernel
from recognizer_features.base.stored import stored

# At 150, the ten best of some Hangul syllables begin to differ from those of an exact search.
_BEAM = 250.0


class _PrefixTree:
    """`rows` (rows, length) of units that share their beginnings. Word `n` ends at node `n + 1`."""

    def __init__(self, rows: np.ndarray) -> None:
        self.parents, self.units = np.zeros((2, 0), np.int64)
        self.leaves = np.full(len(rows), START)  # the node at which each row ends
        for column in rows.T:
            going, base = column != NO_UNIT, int(column.max()) + 2
            pairs, which = np.unique(self.leaves[going] * base + column[going], return_inverse=True)
            self.leaves[going] = len(self.units) + 1 + which
            self.parents = np.r_[self.parents, pairs // base]
            self.units = np.r_[self.units, pairs % base]


class _Half:
    """A tree whose words are the units `graphs`, some of which may take no frames."""

    def __init__(self, tree: _PrefixTree, graphs: list[Graph], transitions: Transitions) -> None:
        skips = [
            g.weights(transitions)[(g.sources == OUTSIDE) & (g.targets == OUTSIDE)] for g in graphs
        ]
        words, reaching = [], [[(START, 0.0)]]
        for node, (parent, unit) in enumerate(zip(tree.parents, tree.units, strict=True), 1):
            words.append((parent, node, unit, 0.0))
            skipping = [(n, w + skips[unit].max()) for n, w in reaching[parent] if skips[unit].size]
            reaching.append([(node, 0.0), *skipping])
        links = [(n, node, w) for node, sources in enumerate(reaching) for n, w in sources]
        self._skips = [link for link in links if link[0] != link[1]]
        arcs = np.array(sorted(words), WORD), np.array(sorted(links), LINK)
        grammar = Grammar((), *arcs, np.zeros(len(reaching)))
        self._network, self.leaves = build_network(grammar, graphs, transitions), tree.leaves

    def scores(self, values: np.ndarray) -> np.ndarray:
        """(nodes, frames + 1): the best score of having reached each node after so many frames."""
        search = BeamSearch(self._network, beam=_BEAM)
        resting = search.node_scores(values, np.full(len(values), -np.inf))
        reached = np.full((resting.shape[1], len(values) + 1), -np.inf)
        reached[START, 0], reached[:, 1:] = 0.0, resting.T
        for source, target, weight in self._skips:
            reached[target] = np.maximum(reached[target], reached[source] + weight)
        return reached


@kernel
def _meet(
    forward: np.ndarray, backward: np.ndarray, heads: np.ndarray, tails: np.ndarray
) -> np.ndarray:
    """(classes,): the best sum of each class's two halves, over the frame at which they meet."""
    totals = np.empty(len(heads))
    for index in range(len(heads)):
        head, tail, best = forward[heads[index]], backward[tails[index]], -np.inf
        for frame in range(len(head)):
            best = max(best, head[frame] + tail[frame])
        totals[index] = best
    return totals


class SpelledClasses:
    """All the classes of a set of spelled models, ready to be searched."""

    def __init__(self, hmms: HmmSet) -> None:
        spellings = hmms.graphs.words
        if not isinstance(spellings, Spellings):
            raise InputError("only classes that are spelled in units can be searched as a network")
        graphs, table = spellings.unit_graphs, spellings.table
        if not NO_UNIT <= table.min() <= table.max() < len(graphs):
            raise InputError("the model names a unit that it does not have")
        if hmms.graphs.silence is not None:
            pauses = np.full((len(table), 1), len(graphs))
            graphs = [*graphs, optional(hmms.graphs.silence)]
            table = np.hstack([pauses, table, pauses])
        sizes = np.array([len(graph) for graph in graphs])
        cuts = (
            (_PrefixTree(table[:, :cut]), _PrefixTree(table[:, cut:][:, ::-1]))
            for cut in range(table.shape[1] + 1)
        )
        heads, tails = min(cuts, key=lambda two: sum(sizes[tree.units].sum() for tree in two))
        reverse = [replace(each, sources=each.targets, targets=each.sources) for each in graphs]
        self._heads = _Half(heads, graphs, hmms.transitions)
        self._tails = _Half(tails, reverse, hmms.transitions)
        self._emissions = hmms.emissions

    def scores(self, sequence: Sequences) -> np.ndarray:
        """(classes,) log scores of one sequence's best paths; -inf where none is left."""
        values = self._emissions.score(sequence, np.arange(len(self._emissions))).values.T
        forward, backward = self._heads.scores(values), self._tails.scores(values[::-1])
        return _meet(forward, backward[:, ::-1].copy(), self._heads.leaves, self._tails.leaves)


_built: WeakKeyDictionary[HmmSet, SpelledClasses] = WeakKeyDictionary()


@stored("network-search")
@dataclass(frozen=True)
class NetworkSearch:
    """Finds the `best` classes by the score of their best paths."""

    best: int

    def candidates(self, hmms: HmmSet, sequences: Sequences) -> np.ndarray:
        """(sequences, best) classes, the likeliest first."""
        if hmms not in _built:
            _built[hmms] = SpelledClasses(hmms)
        scores = (_built[hmms].scores(sequences.part(i, i + 1)) for i in range(len(sequences)))
        return np.stack([np.argsort(-each, kind="stable")[: self.best].copy() for each in scores])
