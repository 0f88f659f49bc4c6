"""What the defaults of a single `HMM` rest on: its choice of topology, and its starts.

The words and pen digits are of the training splits. All else is synthetic.
Run `python scripts/defaults.py hmm [topology] [starts]`.
"""

import logging
import sys
from collections.abc import Iterator
from itertools import product
from typing import Any

import measuring
import numpy as np
from hmmlearn import hmm as peer

from recognizer import HMM, AudioFrontEnd, InkFrontEnd, load_corpus
from recognizer.corpus.kinds import load_as

SEEDS = range(20)
CASINO: dict[str, Any] = {
    "start": [1, 0],
    "transitions": [[0.95, 0.05], [0.1, 0.9]],
    "probabilities": [[1 / 6] * 6, [0.1] * 5 + [0.5]],
}


def takes() -> Iterator[tuple[str, list[np.ndarray]]]:
    """Sets of takes of one thing."""
    rng, corpora = np.random.default_rng(0), measuring.corpora()
    for name, kind, path, frontend in (
        ("spoken digits", "audio", "fsdd/train.csv", AudioFrontEnd.build(8000, "mfcc")),
        ("pen digits", "ink", "pendigits/pendigits-orig.tra", InkFrontEnd("trajectory")),
    ):
        corpus = load_corpus(corpora / path)
        for label, count in zip(sorted(set(corpus.labels)), [10, 40] * 5, strict=True):
            chosen = rng.permutation(np.flatnonzero(np.array(corpus.labels) == label))[:count]
            yield name, [frontend.extract(load_as(kind, corpus.samples[i])) for i in chosen]


def walks() -> Iterator[tuple[str, list[np.ndarray]]]:
    """Sets of sequences that go back and forth."""
    rng = np.random.default_rng(0)
    for states, stay, length, same in product((2, 4), (0.7, 0.9), (20, 100), (False, True)):
        moves = np.where(np.eye(states), stay, (1 - stay) / (states - 1))
        start = np.eye(states)[0] if same else np.ones(states) / states
        truth = HMM.from_parameters(
            start, moves, means=3 * np.arange(states), variances=[1] * states
        )
        name = f"walks of {length} frames from {'one' if same else 'any'} state"
        yield name, [truth.sample(length, rng).frames for _ in range(30)]


def stages() -> Iterator[tuple[str, list[np.ndarray]]]:
    """Sets of sequences that go through five stages in order, and often stop before the last."""
    rng, moves = np.random.default_rng(0), 0.9 * np.eye(5) + 0.1 * np.eye(5, k=1)
    moves[-1, -1] = 1
    truth = HMM.from_parameters(np.eye(5)[0], moves, means=4 * np.arange(5), variances=[1] * 5)
    for length in [20, 50] * 4:
        yield f"stages cut off at {length}", [truth.sample(length, rng).frames for _ in range(40)]


def topology() -> None:
    chosen: dict[str, list[tuple[bool, bool]]] = {}
    for (name, sequences), states in [
        *product([*takes(), *walks()], (2, 5)),
        *product(stages(), [5]),
    ]:
        model = HMM(states, iterations=0).fit(sequences)
        found = model.recipe.topology == "linear", model.end == "final"
        chosen.setdefault(name, []).append(found)
    print("| Sets of | Fits | Left-right | Must reach the last state |\n|---|---|---|---|")
    for name, each in chosen.items():
        print(f"| {name} | {len(each)} | {' | '.join(map(str, np.sum(each, axis=0)))} |")


def truths(seed: int) -> Iterator[tuple[str, HMM, int]]:
    """Models to find again, each with the length of its one sequence."""
    rng = np.random.default_rng(seed)
    yield "The casino, 5,000 rolls", HMM.from_parameters(**CASINO), 5000
    yield "The casino, 30,000 rolls", HMM.from_parameters(**CASINO), 30_000
    moves, table = rng.dirichlet([0.5] * 3, 3), rng.dirichlet([0.3] * 6, 3)
    yield (
        "3 random states of symbols",
        HMM.from_parameters(moves[0], moves, probabilities=table),
        3000,
    )
    moves, means = 0.8 * np.eye(5) + 0.2 * rng.dirichlet([1] * 5, 5), rng.normal(0, 2, (5, 2))
    gaussians: dict[str, Any] = {"means": means, "variances": rng.uniform(0.3, 2, (5, 2))}
    yield "5 random Gaussian states", HMM.from_parameters(moves[0], moves, **gaussians), 3000
    moves = np.array([[0.95, 0.04995, 0.00005], [0.05, 0.95, 0], [0.005, 0, 0.995]])
    rare = HMM.from_parameters(moves[0], moves, means=[0, 3, 8], variances=[1, 1, 1])
    yield "A state that has 0.5% of the frames", rare, 100_000
    moves = np.array([[0.98, 0.02], [0.03, 0.97]])
    yield "2 variances", HMM.from_parameters([1, 0], moves, means=[0, 0], variances=[1, 4]), 3000


def starts() -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    reached: dict[str, np.ndarray] = {}
    for seed in SEEDS:
        for name, truth, length in truths(seed):
            frames, count = truth.sample(length, seed).frames, truth.states
            column, symbols = frames.reshape(length, -1), frames.ndim == 1
            kind = peer.CategoricalHMM if symbols else peer.GaussianHMM
            theirs = kind(count, n_iter=100, random_state=seed, implementation="scaling")
            scores = [
                HMM(count, seed=seed).fit(frames).score(frames),
                HMM(count, seed=seed, init="random" if symbols else "segments")
                .fit(frames)
                .score(frames),
                theirs.fit(column).score(column),
            ]
            reached[name] = reached.get(name, 0) + (np.array(scores) >= truth.score(frames))
    print(f"| Of {len(SEEDS)} fits, as likely as the truth | Default | One start | hmmlearn |")
    print("|---|---|---|---|")
    for name, counts in reached.items():
        print(f"| {name} | {' | '.join(map(str, counts))} |")


def main() -> None:
    for section in sys.argv[1:] or ("topology", "starts"):
        {"topology": topology, "starts": starts}[section]()
