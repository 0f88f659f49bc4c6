"""`recognizer inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli import options
from recognizer.errors import InputError, UsageError
from recognizer.runtime.outputs import write_output
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.model import Model

_MOST_CLASSES = 100
_MOST_PAIRS = 10

_File = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A recording or ink.")]
_Picture = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="PNG", help="By default NAME-alignment.png, here."),
]
_Sample = Annotated[int, typer.Option(min=1, metavar="N", help="Which sample, if FILE has many.")]


def inspect(
    model_name: options.ModelName,
    file: _File = None,
    output: _Picture = None,
    sample: _Sample = 1,
    y_axis: options.YAxis = None,
    force: options.Force = False,
) -> None:
    """Show what a model holds, or how it reads one file.

    With FILE, draw the states of the best two classes over the spectrogram or the ink.
    """
    from recognizer.model import Model

    if output is not None and (file is None or output.suffix.lower() != ".png"):
        raise UsageError("--output names the .png picture of a FILE")
    model = Model.load(model_name)
    if file is None:
        _describe(model)
    else:
        _draw(model, file, sample, y_axis, output or Path(f"{file.stem}-alignment.png"), force)


def _describe(model: "Model") -> None:
    import numpy as np

    from recognizer.cli.figures import console
    from recognizer.evaluation.report.terminal import table
    from recognizer.hmm.distance import similar_pairs
    from recognizer.model.summary import describe_recipe, describe_stage

    print(f"{len(model.labels):,} classes of {model.kind}, from {model.counts.sum():,} samples")
    if model.credit:
        print(printable(model.credit))
    _section("Recipe", describe_recipe(model))
    _section("Training", [describe_stage(stage) for stage in model.history])

    trained = np.flatnonzero(model.counts)
    shown = trained[:_MOST_CLASSES]
    listed = [f"{model.labels[index]} ({model.counts[index]:,})" for index in shown]
    if rest := len(model.labels) - len(shown):
        listed.append(f"and {rest:,} more")
    _section("Classes (samples)", [", ".join(listed[i : i + 6]) for i in range(0, len(listed), 6)])

    pairs = similar_pairs(model.classifier.hmms, trained, _MOST_PAIRS)
    rows = [(model.labels[a], model.labels[b], f"{distance:.2f}") for a, b, distance in pairs]
    if rows:
        print("\nMost similar pairs")
        console().print(table(("Class", "Class", ">Distance"), rows))


def _section(heading: str, lines: list[str]) -> None:
    print(f"\n{heading}", *map(printable, lines), sep="\n  ")


def _draw(
    model: "Model", file: Path, number: int, y_axis: str | None, output: Path, force: bool
) -> None:
    from recognizer.cli.reading import reading_for
    from recognizer.corpus import Reading, load_sample, read_each
    from recognizer.corpus.records import naming
    from recognizer.evaluation.report.alignment import alignment_plot

    found = read_each(file, reading_for(model, Reading(y_axis)))
    if number > len(found):
        raise InputError(f"{file}: there is no sample {number}; the file holds {len(found)}")
    source, stored = found[number - 1]
    if isinstance(stored, InputError):
        raise stored
    sample = load_sample(stored)
    with naming(source):
        paths = model.align(sample, top=2)
    write_output(output, alignment_plot(sample, paths), force=force)
    print(printable(source))
    for path in paths:
        units = ", ".join(f"{name} frames {start}-{stop - 1}" for name, start, stop in path.units)
        print(printable(f"  {path.label} {path.confidence:.1%}  {units}".rstrip()))
    print(f"Picture: {printable(str(output))}")
