"""The best strings of a grammar through a lattice of scored words.

A lattice has a few words a step, so plain Python is quicker here than arrays, and needs no numba.
"""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from recognizer.search.grammar import START, Grammar

_MOST_NODES = 60  # at a step

# By a path's node in the grammar and the hash of its labels: its score, and its words as a chain.
_Tokens = dict[tuple[int, int], tuple[float, Any]]


class Span(NamedTuple):
    """Steps `start` to `stop` as one word: the `labels` it may have and their log `scores`."""

    start: int
    stop: int
    labels: Sequence[int]
    scores: Sequence[float]


class Path(NamedTuple):
    score: float
    words: list[tuple[int, int]]  # the number of each one's span, and its label


def best_paths(
    spans: Sequence[Span], skips: Sequence[float], grammar: Grammar, top: int
) -> list[Path]:
    """The `top` best strings, all different. `skips` score leaving each step out of all words."""
    starting: list[list[int]] = [[] for _ in skips]
    for index, span in enumerate(spans):
        starting[span.start].append(index)
    arriving: list[_Tokens] = [{(START, 0): (0.0, None)}, *({} for _ in skips)]
    for step, skip in enumerate(skips):
        for score, node, key, chain in _leaders(arriving[step], top):
            _offer(arriving[step + 1], (node, key), score + skip, chain)
            moves = grammar.moves(node)
            for index in starting[step]:
                _, stop, labels, scores = spans[index]
                for label, own in zip(labels, scores, strict=True):
                    for target, weight in moves.get(label, ()):
                        state = target, hash((key, label))
                        _offer(arriving[stop], state, score + own + weight, (chain, index, label))
        arriving[step].clear()
    ended: _Tokens = {}
    for (node, key), (score, chain) in arriving[-1].items():
        _offer(ended, (START, key), score + float(grammar.finals[node]), chain)
    return [Path(score, _unchained(chain)) for score, _, _, chain in _leaders(ended, top)]


def _offer(tokens: _Tokens, state: tuple[int, int], score: float, chain: Any) -> None:
    if score > tokens.get(state, (float("-inf"),))[0]:
        tokens[state] = score, chain


def _leaders(tokens: _Tokens, top: int) -> list[tuple[float, int, int, Any]]:
    """The best tokens, with at most `top` at each of the best nodes."""
    ranked = [(score, node, key, chain) for (node, key), (score, chain) in tokens.items()]
    leaders, counts = [], Counter[int]()
    for token in sorted(ranked, key=itemgetter(0), reverse=True):
        counts[token[1]] += 1
        if len(counts) > _MOST_NODES:
            break
        if counts[token[1]] <= top:
            leaders.append(token)
    return leaders


def _unchained(chain: Any) -> list[tuple[int, int]]:
    words = []
    while chain:
        chain, index, label = chain
        words.append((index, label))
    return words[::-1]
