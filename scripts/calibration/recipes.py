"""Compare the defaults for MFCCs and ink with alternatives on validation data; print Markdown.

No test split is read. Each section's docstring is the rule by which its default is chosen.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import measuring
import numpy as np
from measurements.clips import SPEECH_COMMANDS, in_noise, people, takes_in_names, where

from recognizer import Corpus, Recipe, load_corpus
from recognizer.api.training import train_on
from recognizer.evaluation import Evaluation, evaluate
from recognizer.modalities.ink import defaults as ink
from recognizer.modalities.speech import defaults as speech
from recognizer.training.calibration import rejection

Split = tuple[Corpus, Corpus]


def by_people(corpus: Corpus, folds: int) -> list[Split]:
    fold_of = np.unique(np.array(corpus.speakers), return_inverse=True)[1] % folds
    return [(where(corpus, fold_of != k), where(corpus, fold_of == k)) for k in range(folds)]


def pooled(splits: list[Split], preset: str = "auto", **options: Any) -> Evaluation:
    recipe = Recipe.of(preset, **options)
    results = (evaluate(train_on(taught, recipe), tried) for taught, tried in splits)
    return Evaluation([outcome for result in results for outcome in result.outcomes])


def errors(result: Evaluation) -> str:
    return f"{(~result.correct).sum()} of {len(result.outcomes):,}"


def new_speakers(corpora: Path) -> dict[str, list[Split]]:
    commands = load_corpus(corpora / "speech-commands/train", pattern=SPEECH_COMMANDS)
    taught, tried = (load_corpus(corpora / f"arabic-commands/{n}.csv") for n in ("train", "val"))
    return {"Speech Commands": by_people(commands, 4)[:2], "Arabic": [(taught, tried)]}


def passes(corpora: Path) -> Iterator[str]:
    """The shortest training whose doubling gains under half a point on every corpus."""
    digits = load_corpus(corpora / "fsdd/train.csv")
    early = takes_in_names(digits) < 15
    noisy = where(digits, ~early), in_noise(where(digits, early), 10)
    splits = new_speakers(corpora) | {"FSDD in noise": [noisy]}
    yield "| Errors, by passes over each sample | 15 | 30 | 60 |\n|---|---|---|---|"
    for name, folds in splits.items():
        cells = []
        for count in (15, 30, 60):
            with patch.multiple(speech, _PASSES=count, _MOST_PRESENTATIONS=np.inf):
                cells.append(errors(pooled(folds, features="mfcc")))
        yield f"| {name} | {' | '.join(cells)} |"


def threshold(corpora: Path) -> Iterator[str]:
    """The largest share that rejects at most 5% of new speakers' samples in each corpus."""
    shares = (0.005, 0.01, 0.015, 0.02, 0.03, 0.05)
    yield f"| Share of held-out right answers | {' | '.join(f'{s:.1%}' for s in shares)} |"
    yield "|---" * (len(shares) + 1) + "|"
    for name, folds in new_speakers(corpora).items():
        rejected = []
        for taught, tried in folds:
            with patch.object(rejection, "default_threshold", return_value=0.5) as asked:
                answers = train_on(taught, Recipe.of(features="mfcc")).recognize(tried.samples)
            (held,) = asked.call_args.args
            bars = [rejection.default_threshold(held, share) for share in shares]
            rejected += [answer.confidence < np.array(bars) for answer in answers]
        yield f"| Rejected, {name} | {' | '.join(f'{r:.1%}' for r in np.mean(rejected, axis=0))} |"


def one_take(corpora: Path) -> tuple[list[Split], list[Split]]:
    arabic, digits = (load_corpus(corpora / n / "train.csv") for n in ("arabic-commands", "fsdd"))
    # Speakers 1, 5 and 6 are those of the one-take test.
    others = sorted({name for name in arabic.speakers if name and int(name) not in (1, 5, 6)})
    words, takes = takes_in_names(arabic), takes_in_names(digits)
    return (
        [
            (where(arabic, own & (words == take)), where(arabic, own & (words != take)))
            for own in people(arabic, others)
            for take in (1, 2)
        ],
        [
            (where(digits, own & (takes == take)), where(digits, own & (takes >= 30)))
            for own in people(digits)
            for take in (5, 6)
        ],
    )


def few_takes(corpora: Path) -> Iterator[str]:
    """The least product of the two corpora's errors, so that the harder does not decide alone."""
    splits = one_take(corpora)
    yield "| One take a word | Errors, Arabic | Errors, FSDD |\n|---|---|---|"
    changes = {"mean_removal": 0.0, "silence": 16, "shrinkage": 100.0, "frames_per_state": 3.0}
    for options in ({}, *({name: value} for name, value in changes.items())):
        given = " ".join(f"`--{k.replace('_', '-')} {v:g}`" for k, v in options.items())
        results = " | ".join(
            errors(pooled(each, "auto", features="mfcc", **options)) for each in splits
        )
        yield f"| {given or 'The defaults'} | {results} |"


def squaring(corpora: Path) -> Iterator[str]:
    """The fewest errors."""
    splits = by_people(load_corpus(corpora / "pendigits/pendigits-orig.tra"), 3)
    yield "| Stretching toward a square | Errors, pen digits |\n|---|---|"
    for share in (0.0, 0.25, 0.5, 0.75, 1.0):
        with patch.object(ink, "_SQUARING", share):
            yield f"| {share:g} | {errors(pooled(splits, 'classic'))} |"


def own_class(corpora: Path) -> Iterator[str]:
    """The lower calibration error."""
    corpus, splits = load_corpus(corpora / "hangul/syllables.jsonl"), []
    labels = np.array(corpus.labels)
    for own in people(corpus, ("team01", "team03")):
        taught, firsts = np.unique(labels[~own], return_index=True)
        templates = corpus.subset(np.flatnonzero(~own)[firsts].tolist())
        splits.append((templates, where(corpus, own & np.isin(labels, taught))))
    yield "| The detector | Errors | Rejected | Calibration error |\n|---|---|---|---|"
    for name, most_classes in (("Left out", 0), ("Kept", len(labels))):
        with patch.object(rejection, "SHORTLIST", most_classes):
            result = pooled(splits)
        doubts = f"{result.rejected:.1%} | {result.reliability.error:.3f}"
        yield f"| {name} | {errors(result)} | {doubts} |"


SECTIONS = {each.__name__: each for each in (passes, threshold, few_takes, squaring, own_class)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    for name in parser.parse_args().only:
        print(f"## {name}\n\n{SECTIONS[name].__doc__}\n")
        for line in SECTIONS[name](measuring.corpora()):
            print(line, flush=True)
        print()
