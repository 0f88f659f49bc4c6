"""`recognizer train`."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from recognizer.cli import options
from recognizer.errors import InputError
from recognizer.recipe import Recipe
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.model import Model


@options.with_recipe
def train(
    corpora: options.Corpora,
    output: options.Output,
    recipe: Recipe,
    pattern: options.Pattern = None,
    y_axis: options.YAxis = None,
    reject: options.Rejects = None,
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
    check_output(output)
    raw = recipe.features == "raw"
    corpus = read_corpus(corpora, pattern, y_axis, raw, skip_unusable, reject or [])
    model = train_on(
        corpus, recipe, skip_unusable=skip_unusable, jobs=jobs, seed=seed, scheduler=scheduler
    )
    model.save(output)
    _summarise(model)
    print(f"Saved {printable(str(output))} after {time.perf_counter() - started:.1f} s")


def check_output(path: Path) -> None:
    """Refuse now what would otherwise fail, or destroy something, after the long work."""
    from recognizer.storage.model_file import is_model_file

    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is a folder or a device; name the model file to write")
    if path.exists() and path.stat().st_size and not is_model_file(path):
        raise InputError(f"{path}: this file is not a model, so it will not be overwritten")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder cannot be written to")


def _summarise(model: "Model") -> None:
    from recognizer.model.summary import describe_recipe, describe_stage

    print(f"Learned {len(model.labels):,} classes from {model.counts.sum():,} samples")
    for line in describe_recipe(model):
        print(f"  {printable(line)}")
    print("Training")
    for stage in model.history:
        print(f"  {describe_stage(stage)}")
