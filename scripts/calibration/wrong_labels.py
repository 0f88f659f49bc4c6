"""Measure how `check` finds wrong labels in speech, on training data with labels swapped at random.

Each cell gives the share of the wrong labels that are found, and the good samples that are blamed.
"""

from dataclasses import replace
from functools import partial
from unittest import mock

import measuring
import numpy as np

from recognizer.corpus import Corpus, load_corpus
from recognizer.evaluation import suspects

# A corpus, and the takes of its classes in turn.
TASKS = {
    "Digits, 30 takes": ("fsdd/train.csv", [30]),
    "Digits, 5": ("fsdd/train.csv", [5]),
    "Digits, 60 and 4": ("fsdd/train.csv", [60, 4]),
    "Commands, 25": ("speech-commands/train", [25]),
    "Commands, 5": ("speech-commands/train", [5]),
    "Arabic, 6": ("arabic-commands/train.csv", [6]),
    "Wake words, 15": ("wake-words/teach", [15]),
}
OTHERS = {"PARTS": (2, 5), "RIDGE": (0.3, 3.0), "LEAD": (0.15, 0.35)}
ROUNDS, ROUNDS_OF_HMMS = 20, 2


def drawn(path: str, takes: list[int]) -> Corpus:
    corpus, rng = load_corpus(measuring.corpora() / path), np.random.default_rng(0)
    classes = [np.flatnonzero(np.equal(corpus.labels, x)) for x in sorted(set(corpus.labels))]
    chosen = (rng.permutation(own)[: takes[at % len(takes)]] for at, own in enumerate(classes))
    return corpus.subset(np.concatenate([*chosen]))


def cell(corpus: Corpus, hmms: bool) -> str:
    rng, rounds = np.random.default_rng(0), ROUNDS_OF_HMMS if hmms else ROUNDS
    if hmms:
        find = partial(suspects.by_hmms, jobs=1)
    else:
        vectors = suspects.word_vectors(corpus, jobs=1)
        assert vectors is not None
        find = partial(suspects.by_regression, vectors=vectors)
    count, found, blamed = max(len(corpus) // 20, 3), 0, 0
    for _ in range(rounds):
        labels, swapped = [*corpus.labels], rng.choice(len(corpus), count, replace=False)
        for at in swapped:
            labels[at] = str(rng.choice(sorted(set(corpus.labels) - {labels[at]})))
        named = {each.source for each in find(replace(corpus, labels=tuple(labels)))}
        wrong = {corpus.sources[at] for at in swapped}
        found, blamed = found + len(named & wrong), blamed + len(named - wrong)
    return f"{found / count / rounds:.0%}, {blamed / rounds:.1f}"


def main() -> None:
    corpora = [drawn(*task) for task in TASKS.values()]

    def row(name: str, hmms: bool = False) -> None:
        print(f"| {name} | {' | '.join(cell(each, hmms) for each in corpora)} |", flush=True)

    print(f"| | {' | '.join(TASKS)} |\n|---|{'---|' * len(TASKS)}")
    row("As it is")
    for name, values in OTHERS.items():
        for value in values:
            with mock.patch.object(suspects, name, value):
                row(f"{name} = {value}")
    row("HMMs, as for ink and sounds", hmms=True)
