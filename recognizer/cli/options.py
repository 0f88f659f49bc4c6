"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from recognizer.recipe import OPTIONS, PRESETS, Option, Recipe, spelled

Corpora = Annotated[
    list[Path], typer.Argument(metavar="CORPUS...", help="Folders, CSV manifests or files of ink.")
]
ModelName = Annotated[
    str,
    typer.Argument(metavar="MODEL", help="A model file, or commands, pen-digits or hangul."),
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")]
YAxis = Annotated[
    str | None, typer.Option(metavar="up|down", help="Override the ink format's y direction.")
]
SkipUnusable = Annotated[
    bool, typer.Option("--skip-unusable", help="Go on without the files that cannot be used.")
]
Rejects = Annotated[
    list[Path] | None,
    typer.Option("--reject", metavar="PATH", help="A file or folder of things to reject."),
]
RightToLeft = Annotated[
    bool, typer.Option("--right-to-left", help="Read a string of ink from right to left.")
]
Threshold = Annotated[
    float | None, typer.Option(min=0, max=1, help="Reject answers of lower confidence.")
]
FalseAlarms = Annotated[
    float,
    typer.Option(metavar="N", help="How often each word may fire in an hour of other talk."),
]
Rate = Annotated[
    int | None, typer.Option(min=1, metavar="HZ", help="The sample rate of raw 16-bit sound.")
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use; by default all of them.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use the Dask cluster at this address.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that this program did not write.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Report = Annotated[Path | None, typer.Option(metavar="DIR", help="Write a report to this folder.")]

_READING = {
    "pattern": Annotated[
        str | None,
        typer.Option(help="Take labels from paths, as in '{label}_{speaker}_{take}.wav'."),
    ],
    "y_axis": YAxis,
    "tier": Annotated[
        str | None, typer.Option(metavar="NAME", help="The tier to take from label files.")
    ],
    "only": Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Make these labels the classes, and reject the others."),
    ],
}
_RECIPE = Annotated[
    str,
    typer.Option(metavar="|".join([*PRESETS, "FILE"]), help="A preset, or a TOML file of options."),
]
_KINDS = {int: "N", float: "X", bool: "yes|no", str: "FILE"}


def _parameter(name: str, option: Option) -> inspect.Parameter:
    metavar = "|".join([*option.words, *([_KINDS[option.kind]] if option.kind else [])])
    declared = typer.Option(spelled(name), metavar=metavar, help=option.help)
    annotation = Annotated[str | None, declared]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def with_recipe(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `recipe: Recipe` parameter into `--recipe` and an option for each field."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in OPTIONS}
        command(recipe=Recipe.of(arguments.pop("recipe"), **options), **arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter("recipe", keyword, default="auto", annotation=_RECIPE),
        *(_parameter(name, option) for name, option in OPTIONS.items()),
    ]
    return _exchanging(run, "recipe", added)


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `reading: Reading` parameter into the options for reading a corpus."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from recognizer.corpus import Reading

        options = {name: arguments.pop(name) for name in _READING}
        command(reading=Reading(**options), **arguments)

    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _READING.items()
    ]
    return _exchanging(run, "reading", added)


def _exchanging(
    command: Callable[..., None], name: str, added: list[inspect.Parameter]
) -> Callable[..., None]:
    """`command`, showing Typer the `added` parameters in place of the one called `name`."""
    own = inspect.signature(command).parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [*(each.replace(kind=keyword) for each in own if each.name != name), *added]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
