"""`recognizer train`."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli import options
from recognizer.cli.outputs import advise, check_model_output, save_model
from recognizer.recipe import Recipe
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.corpus import Reading
    from recognizer.model import Model

_Connected = Annotated[
    bool, typer.Option("--connected", help="Take every label as a transcript, and learn its words.")
]


@options.with_recipe
@options.with_reading
def train(
    corpora: options.Corpora,
    output: options.Output,
    recipe: Recipe,
    reading: "Reading",
    reject: options.Rejects = None,
    connected: _Connected = False,
    force: options.Force = False,
    skip_unusable: options.SkipUnusable = False,
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Learn from a corpus and save the model.

    With no recipe options, every choice is made from the data.
    """
    from recognizer.api.training import train_on
    from recognizer.cli.corpora import read_corpus
    from recognizer.modalities.combinations import check_combination

    started = time.perf_counter()
    check_combination(recipe)
    check_model_output(output, force)
    reading = replace(reading, raw=recipe.features == "raw")
    corpus = read_corpus(corpora, reading, skip_unusable, reject or [])
    model = train_on(
        corpus,
        recipe,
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
