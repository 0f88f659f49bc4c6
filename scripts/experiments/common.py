"""What several experiments need: the corpora, ranks of the true labels, and tables."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from recognizer import Corpus, Model, Recipe, load_corpus
from recognizer.api.training import train

TOP = 5
# The comparisons on pen digits use these, whatever the defaults are.
FINE_STATES = {"frames_per_state": 2.5, "variance_floor": 0.05}


def pen_digits(shared: Path) -> tuple[Corpus, Corpus]:
    folder = shared / "corpora/pendigits"
    return load_corpus(folder / "pendigits-orig.tra"), load_corpus(folder / "pendigits-orig.tes")


def speech_commands(shared: Path) -> tuple[Corpus, Corpus]:
    folder, pattern = shared / "corpora/speech-commands", "{label}/{speaker}_nohash_{take}.flac"
    return load_corpus(folder / "train", pattern=pattern), load_corpus(folder / "test")


def fit(corpus: Corpus, recipe: Recipe, jobs: int | None, seed: int = 0) -> Model:
    samples, labels = corpus.samples, corpus.labels
    return train(samples, labels, recipe, speakers=corpus.speakers, jobs=jobs, seed=seed)


def ranks(model: Model, corpus: Corpus, jobs: int | None) -> np.ndarray:
    """Where each true label comes: 0 if first, and `TOP` if it is not among that many."""
    results = model.recognize(corpus.samples, top=TOP, jobs=jobs, cache=True)
    answers = ([each.label for each in result.alternatives] for result in results)
    pairs = zip(answers, corpus.labels, strict=True)
    return np.array([names.index(label) if label in names else TOP for names, label in pairs])


def table(heads: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = (heads, ["---"] * len(heads), *rows)
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
