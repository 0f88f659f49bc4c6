"""Arguments and options that several commands share, as decorators."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from recognizer.corpus.reading import Reading
from recognizer.recipe import OPTIONS, PRESETS, Recipe, spelled

Command = Callable[..., None]

# What is wrong with a path is for its reader to say.
PATH = click.Path(path_type=Path, readable=False)


def _a_number(_context: click.Context, _option: click.Parameter, value: float | None) -> Any:
    if value is not None and math.isnan(value):  # which passes any range
        raise click.BadParameter("nan is not a number")
    return value


model_name = click.argument(
    "model_name", metavar="MODEL", help="A model file, or commands, pen-digits, latin or hangul."
)
_corpora = functools.partial(
    click.argument, "corpora", type=PATH, nargs=-1, help="Folders, CSV manifests or files of ink."
)
corpora = _corpora(required=True, metavar="CORPUS...")
optional_corpora = _corpora(metavar="[CORPUS]...")
output = click.option(
    "--output", "-o", type=PATH, required=True, metavar="MODEL", help="The file to write."
)
sound = click.option(
    "--sound",
    metavar="LABEL",
    multiple=True,
    help="Learn this class as a sound, even if it is like speech. May repeat.",
)
reject = click.option(
    "--reject",
    type=PATH,
    multiple=True,
    metavar="PATH",
    help="A file or folder of things to reject.",
)
force = click.option("--force", is_flag=True, help="Replace files that this program did not write.")
skip_unusable = click.option(
    "--skip-unusable", is_flag=True, help="Go on without the files that cannot be used."
)
jobs = click.option(
    "--jobs", type=click.IntRange(min=1), help="Cores to use; by default all of them.", metavar="N"
)
seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    help="The same seed gives the same model.",
    metavar="N",
)
y_axis = click.option("--y-axis", metavar="up|down", help="Override the ink format's y direction.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
report = click.option("--report", type=PATH, metavar="DIR", help="Write a report to this folder.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Use the Dask cluster at this address."
)
threshold = click.option(
    "--threshold",
    type=click.FloatRange(min=0, max=1),
    callback=_a_number,
    help="Reject answers of lower confidence.",
    metavar="X",
)
right_to_left = click.option(
    "--right-to-left", is_flag=True, help="Read a string of ink from right to left."
)
rate = click.option(
    "--rate", type=click.IntRange(min=1), metavar="HZ", help="The sample rate of raw 16-bit sound."
)
false_alarms = click.option(
    "--false-alarms",
    type=float,
    default=0.5,
    metavar="N",
    help="How often each word may fire in an hour of other talk.",
)

_KINDS = {int: "N", float: "X", bool: "yes|no", str: "FILE"}


def with_recipe(command: Command) -> Command:
    """`--recipe` and an option for each of its fields, which reach `command` as one `Recipe`."""

    @functools.wraps(command)
    def run(recipe: str, **arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in OPTIONS}
        command(recipe=Recipe.of(recipe, **options), **arguments)

    for name, option in reversed(OPTIONS.items()):
        metavar = "|".join([*option.words, *([_KINDS[option.kind]] if option.kind else [])])
        click.option(spelled(name), name, metavar=metavar, help=option.help)(run)
    presets, help = "|".join([*PRESETS, "FILE"]), "A preset, or a TOML file of options."
    return click.option("--recipe", default="auto", metavar=presets, help=help)(run)


def with_reading(command: Command) -> Command:
    """The options for reading a corpus, which reach `command` as one `Reading`."""

    @click.option("--pattern", help="Take labels from paths, as in '{label}_{speaker}_{take}.wav'.")
    @y_axis
    @click.option("--tier", metavar="NAME", help="The tier to take from label files.")
    @click.option(
        "--only", metavar="A,B", help="Make these labels the classes, and reject the others."
    )
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in ("pattern", "y_axis", "tier", "only")}
        command(reading=Reading(**options), **arguments)

    return run


def training(command: Command) -> Command:
    """The options of every command that trains models afresh."""
    return reject(skip_unusable(jobs(seed(scheduler(with_reading(with_recipe(command)))))))
