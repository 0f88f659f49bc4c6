"""The best strings through a lattice of scored words, found by the same search as frames are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer.hmm.transitions import CERTAIN, TransitionBuilder
from recognizer.search.beam import BeamSearch, Path, build_network
from recognizer.search.grammar import Grammar


class Span(NamedTuple):
    """Steps `start` to `stop` as one word, with the log `scores` of the `labels` it may have."""

    start: int
    stop: int
    labels: np.ndarray
    scores: np.ndarray


def best_paths(spans: Sequence[Span], skips: np.ndarray, grammar: Grammar, top: int) -> list[Path]:
    """The `top` best strings of `grammar`. `skips` (steps,) score leaving a step out of all words.

    A step is a frame to the search, and a word's graph counts its steps and scores on the last.
    """
    offered = np.concatenate([np.zeros(0, int), *(span.labels for span in spans)])
    words = grammar.words[np.isin(grammar.words["label"], offered)]
    if not len(words):
        return [Path(float(skips.sum()), [])]
    labels, words["label"] = np.unique(words["label"], return_inverse=True)
    longest = max(span.stop - span.start for span in spans)
    counter = _counter(longest)
    # Density 0 is for the steps before a word's last, and the rest are by label and length.
    graphs = [_renumbered(counter, longest * index) for index in range(len(labels))]
    network = build_network(replace(grammar, words=words), graphs, TransitionBuilder().build())
    search = BeamSearch(network, max(top, 2))  # with one, it would forget the words it had settled
    ending: list[list[Span]] = [[] for _ in skips]
    for span in spans:
        ending[span.stop - 1].append(span)
    for step, own in enumerate(ending):
        scores = np.full((len(labels), longest), -np.inf)
        for span in own:
            rows = np.searchsorted(labels, span.labels).clip(max=len(labels) - 1)
            used = labels[rows] == span.labels
            scores[rows[used], span.stop - span.start - 1] = span.scores[used]
        search.advance(np.append(0.0, scores)[None], skips[step : step + 1])
    return [
        Path(score, [each._replace(label=int(labels[each.label])) for each in segments])
        for score, segments in search.sentences()[:top]
    ]


@lru_cache
def _counter(longest: int) -> Graph:
    """State `n` below `longest` ends a word of `n + 1` steps, and the others lead up to those."""
    waiting = [OUTSIDE, *range(longest, 2 * longest - 1)]
    arcs = [(state, OUTSIDE) for state in range(longest)]
    arcs += [*zip(waiting, range(longest), strict=True), *pairwise(waiting)]
    densities = np.append(np.arange(longest) + 1, np.zeros(longest - 1, int))
    sources, targets = np.array(arcs).T
    return Graph(densities, sources, targets, np.full((len(arcs), 1), CERTAIN), np.zeros(len(arcs)))


@lru_cache(maxsize=4096)
def _renumbered(counter: Graph, offset: int) -> Graph:
    return replace(counter, densities=counter.densities + offset * (counter.densities > 0))
