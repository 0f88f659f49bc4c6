"""`recognizer crossval`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from recognizer.cli import options
from recognizer.corpus.reading import Reading
from recognizer.recipe import Recipe


@click.command()
@options.corpora
@click.option("--by", metavar="speaker|writer", help="Test on people left out of training.")
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    metavar="K",
    help="By default 5, or with --by one a person.",
)
@options.report
@options.force
@options.as_json
@options.training
def crossval(
    corpora: Sequence[Path],
    recipe: Recipe,
    reading: Reading,
    by: str | None,
    folds: int | None,
    report: Path | None,
    force: bool,
    as_json: bool,
    reject: Sequence[Path],
    skip_unusable: bool,
    jobs: int | None,
    seed: int,
    scheduler: str | None,
) -> None:
    """Measure a recipe by holding out each part of a corpus in turn."""
    from recognizer import evaluation
    from recognizer.cli import figures
    from recognizer.cli.corpora import read_corpus
    from recognizer.modalities.combinations import check_combination

    check_combination(recipe)
    planned = figures.planned_report(report, corpora, force)
    reading = replace(reading, raw=recipe.features == "raw")
    corpus = read_corpus(corpora, reading, skip_unusable, reject)
    corpus = figures.trainable(corpus, skip_unusable, jobs)
    result = evaluation.crossval(
        corpus, recipe, by=by, folds=folds, jobs=jobs, seed=seed, scheduler=scheduler
    )
    title = f"Cross-validation of {figures.names(corpora)}" + (f" by {by}" if by else "")
    figures.show(result, title, planned, as_json)
