"""`recognizer train`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognizer.cli import options
from recognizer.cli.outputs import advise, check_model_output, save_model
from recognizer.cli.typed_words import Typed, with_typed_words
from recognizer.corpus.reading import Reading
from recognizer.errors import UsageError
from recognizer.recipe import Recipe
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.model import Model


@click.command()
@options.optional_corpora
@options.output
@with_typed_words
@options.sound
@click.option(
    "--connected", is_flag=True, help="Take every label as a transcript, and learn its words."
)
@options.force
@options.training
def train(
    corpora: Sequence[Path],
    output: Path,
    typed: Typed,
    recipe: Recipe,
    reading: Reading,
    reject: Sequence[Path],
    sound: Sequence[str],
    connected: bool,
    force: bool,
    skip_unusable: bool,
    jobs: int | None,
    seed: int,
    scheduler: str | None,
) -> None:
    """Learn from a corpus or typed words, and save the model.

    With no recipe options, every choice is made from the data.
    """
    from recognizer.api.training import train_on
    from recognizer.cli.corpora import read_corpus
    from recognizer.modalities.combinations import check_combination

    if not corpora and not typed.given:
        raise UsageError("give a corpus to learn from, or --word")
    started = time.perf_counter()
    check_combination(recipe)
    check_model_output(output, force)
    reading = replace(reading, raw=recipe.features == "raw")
    corpus = read_corpus(corpora, reading, skip_unusable, reject, needs_classes=not typed.given)
    model = train_on(
        typed.added_to(corpus),
        recipe,
        sounds=sound,
        connected=connected,
        skip_unusable=skip_unusable,
        jobs=jobs,
        seed=seed,
        scheduler=scheduler,
    )
    save_model(model, output, force)
    _summarise(model)
    advise(model)
    print(f"Saved {printable(str(output))} after {time.perf_counter() - started:.1f} s")


def _summarise(model: "Model") -> None:
    from recognizer.model.summary import describe_recipe, describe_stage

    print(f"Learned {len(model.labels):,} classes from {model.counts.sum():,} samples")
    for line in describe_recipe(model):
        print(f"  {printable(line)}")
    print("Training")
    for stage in model.history:
        print(f"  {describe_stage(stage)}")
