"""`recognizer crossval`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli import options
from recognizer.recipe import Recipe

if TYPE_CHECKING:
    from recognizer.corpus import Reading

_By = Annotated[
    str | None, typer.Option(metavar="speaker|writer", help="Test on people left out of training.")
]
_Folds = Annotated[
    int | None, typer.Option(min=2, metavar="K", help="By default 5, or with --by one a person.")
]


@options.with_recipe
@options.with_reading
def crossval(
    corpora: options.Corpora,
    recipe: Recipe,
    reading: "Reading",
    by: _By = None,
    folds: _Folds = None,
    report: options.Report = None,
    force: options.Force = False,
    as_json: options.Json = False,
    reject: options.Rejects = None,
    skip_unusable: options.SkipUnusable = False,
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure a recipe by holding out each part of a corpus in turn."""
    from recognizer import evaluation
    from recognizer.cli import figures
    from recognizer.cli.corpora import read_corpus
    from recognizer.modalities.combinations import check_combination

    check_combination(recipe)
    planned = figures.planned_report(report, corpora, force)
    reading = replace(reading, raw=recipe.features == "raw")
    corpus = read_corpus(corpora, reading, skip_unusable, reject or [])
    corpus = figures.trainable(corpus, skip_unusable, jobs)
    result = evaluation.crossval(
        corpus, recipe, by=by, folds=folds, jobs=jobs, seed=seed, scheduler=scheduler
    )
    title = f"Cross-validation of {figures.names(corpora)}" + (f" by {by}" if by else "")
    figures.show(result, title, planned, as_json)
