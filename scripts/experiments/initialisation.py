"""Table 1 of Kim, Sin and Kim: how training starts, with chain codes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recognizer import Corpus, Recipe, load_corpus

from .common import TOP, fit, pen_digits, ranks, table

# The options of each method, and the paper's first-choice and top-five figures.
METHODS = {
    "1. Baum-Welch, flat start": ({"init": "flat"}, "90.65% / 99.94%"),
    "2. Segmental, flat start": ({"init": "flat", "training": "segmental"}, "84.65% / 99.61%"),
    "3. plus the segment-wise start": ({"training": "segmental"}, "96.90% / 99.95%"),
    "4. plus duration": ({"training": "segmental", "duration": "rescore"}, "97.27% / 99.95%"),
}
FOLDS = 4


def run(shared: Path, jobs: int | None) -> str:
    corpora = {"Vowels": _vowel_folds(shared), "Digits": [pen_digits(shared)]}
    return _compare("classic", corpora, jobs)


def run_own_system(shared: Path, jobs: int | None) -> str:
    return _compare("kim-sin-kim", {"Vowels": _vowel_folds(shared)}, jobs)


def _compare(preset: str, corpora: dict[str, list[tuple[Corpus, Corpus]]], jobs: int | None) -> str:
    rows = []
    for name, (options, printed) in METHODS.items():
        recipe = Recipe.of(preset, **{"training": "baum-welch", "duration": "none"} | options)
        cells = [cell for splits in corpora.values() for cell in _try(recipe, splits, jobs)]
        rows.append([name, printed, *cells])
    heads = [f"{name}, {part}" for name in corpora for part in ("training", "test")]
    return table(["Method", "Paper, training", *heads], rows)


def _vowel_folds(shared: Path) -> list[tuple[Corpus, Corpus]]:
    """Each fold tests on five writers that it does not train on."""
    jamo = load_corpus(shared / "corpora/hangul/jamo.jsonl")
    is_vowel = np.array(["ㅏ" <= label <= "ㅣ" for label in jamo.labels])
    writers = np.array(jamo.speakers)
    tested = (np.isin(writers, fold) for fold in np.array_split(np.unique(writers), FOLDS))
    return [
        (
            jamo.subset(np.flatnonzero(is_vowel & ~test)),
            jamo.subset(np.flatnonzero(is_vowel & test)),
        )
        for test in tested
    ]


def _try(recipe: Recipe, splits: Sequence[tuple[Corpus, Corpus]], jobs: int | None) -> list[str]:
    folds = []
    for split in splits:
        model = fit(split[0], recipe, jobs)
        folds.append([ranks(model, part, jobs) for part in split])
    pooled = map(np.concatenate, zip(*folds, strict=True))
    return [f"{(each == 0).mean():.1%} / {(each < TOP).mean():.1%}" for each in pooled]
