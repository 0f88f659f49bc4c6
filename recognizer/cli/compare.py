"""`recognizer compare`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import click

from recognizer.cli import options
from recognizer.corpus.reading import Reading
from recognizer.errors import UsageError
from recognizer.recipe import Recipe


@click.command()
@options.corpora
@click.option(
    "--test",
    type=options.PATH,
    multiple=True,
    required=True,
    metavar="CORPUS",
    help="What to test on; may repeat.",
)
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="OPTION=A,B,...",
    help="A recipe option, or 'recipe', and its values. Repeat it for every combination.",
)
@options.report
@options.force
@options.as_json
@options.training
def compare(
    corpora: Sequence[Path],
    test: Sequence[Path],
    vary: Sequence[str],
    recipe: Recipe,
    reading: Reading,
    report: Path | None,
    force: bool,
    as_json: bool,
    reject: Sequence[Path],
    skip_unusable: bool,
    jobs: int | None,
    seed: int,
    scheduler: str | None,
) -> None:
    """Train variants of a recipe and test them side by side.

    Each is set against the first with a paired significance test.
    """
    from recognizer import evaluation
    from recognizer.cli import figures
    from recognizer.cli.corpora import read_corpus

    recipes = variants(recipe, vary)
    planned = figures.planned_report(report, test, force)
    reading = replace(reading, raw=any(each.features == "raw" for each in recipes.values()))
    corpus = read_corpus(corpora, reading, skip_unusable, reject)
    held_out = read_corpus(test, replace(reading, classes=tuple(set(corpus.labels))), skip_unusable)
    corpus = figures.trainable(corpus, skip_unusable, jobs)
    result = evaluation.compare(
        corpus, held_out, recipes, jobs=jobs, seed=seed, scheduler=scheduler
    )
    title = f"Variants trained on {figures.names(corpora)} and tested on {figures.names(test)}"
    figures.show(result, title, planned, as_json)


def variants(base: Recipe, varied: Sequence[str]) -> dict[str, Recipe]:
    """A named recipe for each combination of the `varied` options, each "OPTION=A,B,..."."""
    from recognizer.modalities.combinations import check_combination

    axes: dict[str, list[str]] = {}
    for text in varied:
        option, _, listed = text.partition("=")
        option = option.strip().lstrip("-").replace("_", "-")
        values = [value.strip() for value in listed.split(",")]
        if not all(values):
            raise UsageError(f"--vary takes OPTION=A,B,... such as mixtures=2,8, not {text!r}")
        axes.setdefault(option, []).extend(values)
    if "recipe" in axes and base.preset != "auto":
        raise UsageError("give --recipe or --vary recipe=..., not both")

    recipes = {}
    for combination in product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        name = " ".join(f"{option}={value}" for option, value in chosen.items())
        start = Recipe.of(chosen.pop("recipe"), **base.choices()) if "recipe" in chosen else base
        recipes[name] = Recipe.of(start, **chosen)
        check_combination(recipes[name])
    return recipes
