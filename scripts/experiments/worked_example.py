"""Example 1 of Kim, Sin and Kim: the first guess decides where segmental training ends."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.emissions import Categoricals
from recognizer.hmm.graph import OUTSIDE, Graph, GraphPack
from recognizer.hmm.hmm_set import ClassGraphs, HmmSet
from recognizer.hmm.transitions import CERTAIN, TransitionBuilder
from recognizer.training.examples import Shard
from recognizer.training.reestimation.likelihood import maximise
from recognizer.training.reestimation.statistics import expect, total

from .common import table

# The paper's models emit on transitions, so each of its moves is a node here.
MOVES = ((1, 1), (1, 2), (2, 2), (2, 3))
# The probability of "a" on the move from state 1 to itself, and what the paper prints.
CASES = ((0.4, "1222223", "0.00864"), (0.6, "1111123", "0.06554"))
ITERATIONS = 3


def run(shared: Path, jobs: int | None) -> str:
    rows = []
    for case, (first_a, *printed) in enumerate(CASES, 1):
        path, probability = trained(first_a)
        rows.append([case, first_a, *printed, path, f"{probability:.5f}"])
    return table(["Case", "b11(a)", "Paper's path", "Paper's P", "Path", "P"], rows)


def trained(first_a: float) -> tuple[str, float]:
    """The best path of "aaaabb" and its probability, after training with no smoothing."""
    word = Sequences.pack([np.array([["ab".index(symbol)] for symbol in "aaaabb"])])
    hmms = _model(first_a)
    for _ in range(ITERATIONS):
        hmms = maximise(hmms, total([expect(Shard(0, word), hmms, best_path=True)], hmms))
    path = "1" + "".join(str(MOVES[node][1]) for node in hmms.decode(0, word)[1].states)
    _, best = hmms.align(0, word, best_path=True)
    return path, float(np.exp(best.log_likelihoods[0]))


def _model(first_a: float) -> HmmSet:
    builder = TransitionBuilder()
    entries = builder.add(np.ones(len(MOVES)), np.array([origin - 1 for origin, _ in MOVES]))
    reached = {OUTSIDE: 1} | {node: state for node, (_, state) in enumerate(MOVES)}
    arcs = [
        (source, target, entries[target])
        for source, state in reached.items()
        for target, (origin, _) in enumerate(MOVES)
        if origin == state
    ]
    sources, targets, ties = np.array([*arcs, (len(MOVES) - 1, OUTSIDE, CERTAIN)]).T
    graph = Graph(np.arange(len(MOVES)), sources, targets, ties[:, None], np.zeros(len(ties)))
    tables = np.full((len(MOVES), 1, 2), 0.5)
    tables[0] = first_a, 1 - first_a
    return HmmSet(
        ClassGraphs(GraphPack.of([graph])),
        replace(builder.build(), pseudocount=0.0),
        Categoricals(tables, tables[-1], shrinkage=0.0),
    )
