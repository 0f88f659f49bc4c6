"""Measure the Hangul network on real handwriting, and print Markdown."""

import argparse
import time
from collections.abc import Iterator
from itertools import compress

import measuring
import numpy as np

from recognizer import Corpus, Model, load_corpus
from recognizer.api.training import train
from recognizer.evaluation import Evaluation, evaluate
from recognizer.evaluation.cross_validation import crossval
from recognizer.hangul.synthesis import synthetic_syllables
from recognizer.recipe import Recipe

# The descriptions and defaults were settled on these two writers, and on no others.
DEVELOPMENT = ("team01", "team03")
AUTO = Recipe.of(units="hangul")
CLASSIC = Recipe.of("classic", units="hangul")
SEGMENTS = Recipe.of(CLASSIC, training="segmental")
TIMED = Recipe.of(SEGMENTS, duration="rescore")
# Each method of the paper's Table 2 with its figures, and then what its conclusion proposes.
TABLE_2 = {
    "1. Flat start, Baum-Welch": (Recipe.of(CLASSIC, init="flat"), "74.06% / 83.78%"),
    "2. Segment-wise start, best-path training": (SEGMENTS, "81.39% / 89.13%"),
    "3. Method 2 with durations": (TIMED, "84.66% / 92.01%"),
    "Method 3 with several paths a jamo": (Recipe.of(TIMED, topology="parallel"), "not tried"),
}


def figures(evaluation: Evaluation, chosen: np.ndarray | None = None) -> str:
    """Top-1 and top-5 accuracy, over all samples or the `chosen` ones."""
    if chosen is not None:
        evaluation = Evaluation(list(compress(evaluation.outcomes, chosen)))
    return f"{evaluation.accuracy:.1%} / {evaluation.top5:.1%}"


def in_development(corpus: Corpus) -> np.ndarray:
    return np.isin(np.array(corpus.speakers), DEVELOPMENT)


def fit(corpus: Corpus, recipe: Recipe) -> Model:
    return train(corpus.samples, corpus.labels, recipe, speakers=corpus.speakers, jobs=1)


def headline(corpus: Corpus) -> Iterator[str]:
    yield "| Trained on | All 8 writers | The 6 test writers | The 2 development writers |"
    yield "|---|---|---|---|"
    known = in_development(corpus)
    starter = fit(synthetic_syllables(3000), Recipe.of(AUTO, copies=0))
    results = {
        "The other 7 writers": crossval(corpus, AUTO, by="writer", jobs=1),
        "Synthetic ink alone": evaluate(starter, corpus, jobs=1),
    }
    for name, each in results.items():
        yield f"| {name} | {figures(each)} | {figures(each, ~known)} | {figures(each, known)} |"


def options(corpus: Corpus) -> Iterator[str]:
    yield "| Options | The 2 development writers | Training | A syllable |\n|---|---|---|---|"
    known = in_development(corpus)
    test, rest = (corpus.subset(np.flatnonzero(mask).tolist()) for mask in (known, ~known))
    for option in ({}, {"duration": "none"}, {"topology": "linear"}, {"refine": "mmi"}):
        start = time.process_time()
        model = fit(rest, Recipe.of(AUTO, **option))
        trained = time.process_time()
        result = evaluate(model, test, jobs=1)
        each = (time.process_time() - trained) / len(test)
        name = " ".join(f"`--{key} {value}`" for key, value in option.items()) or "The defaults"
        yield f"| {name} | {figures(result)} | {trained - start:.0f} s | {each * 1000:.0f} ms |"


def paper(corpus: Corpus) -> Iterator[str]:
    yield "| Method | Here, new writers | The paper |\n|---|---|---|"
    for name, (recipe, published) in TABLE_2.items():
        yield f"| {name} | {figures(crossval(corpus, recipe, by='writer', jobs=1))} | {published} |"


TABLES = {table.__name__: table for table in (headline, options, paper)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    names = parser.parse_args().only
    corpus = load_corpus(measuring.corpora() / "hangul/syllables.jsonl")
    for name in names:
        for line in TABLES[name](corpus):
            print(line, flush=True)
        print()
