"""`recognizer inspect`."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recognizer.cli import options
from recognizer.errors import InputError, UsageError
from recognizer.runtime.outputs import write_output
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.model import Model

logger = logging.getLogger(__name__)

_MOST_CLASSES = 100
_MOST_PAIRS = 10


@click.command()
@options.model_name
@click.argument(
    "file", type=options.PATH, required=False, metavar="[FILE]", help="A recording or ink."
)
@click.option(
    "--output", "-o", type=options.PATH, metavar="PNG", help="By default NAME-alignment.png, here."
)
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Which sample, if FILE has many.",
)
@options.y_axis
@options.force
@options.as_json
@click.option("--label", "labels", multiple=True, help="With --json, only this class; may repeat.")
def inspect(
    model_name: str,
    file: Path | None,
    output: Path | None,
    sample: int,
    y_axis: str | None,
    force: bool,
    as_json: bool,
    labels: Sequence[str],
) -> None:
    """Show what a model holds, or how it reads one file.

    With FILE, draw the states of the best two classes over the spectrogram or the ink.
    --json prints the parameters of each class, or those two paths.
    """
    from recognizer.model import Model
    from recognizer.training.screening import label_text

    if output is not None and (file is None or output.suffix.lower() != ".png"):
        raise UsageError("--output names the .png picture of a FILE")
    if labels and (file is not None or not as_json):
        raise UsageError("--label picks the classes that --json prints, with no FILE")
    model = Model.load(model_name)
    if file is not None:
        picture = output if output or as_json else Path(f"{file.stem}-alignment.png")
        _align(model, file, sample, y_axis, picture, force, as_json)
    elif as_json:
        print(json.dumps(_contents(model, [label_text(label) for label in labels])))
    else:
        _describe(model)


def _contents(model: "Model", labels: list[str]) -> dict[str, Any]:
    chosen = labels or model.labels
    # Spelled classes would repeat the same few units thousands of times.
    bare = not labels and model.recipe.units != "whole" and len(chosen) > _MOST_CLASSES
    if bare:
        logger.info("of %d spelled classes, only those named by --label get an HMM", len(chosen))
    counts = dict(zip(model.labels, model.counts.tolist(), strict=True))
    sounds = set(model.labels) - set(model.without_sounds.labels)
    hmms = {x: None if bare or x in sounds else model.hmm(x).to_json() for x in chosen}
    return {
        "kind": model.kind,
        "credit": model.credit,
        "recipe": asdict(model.recipe),
        "threshold": model.threshold,
        "history": [asdict(stage) for stage in model.history],
        "silence": model.silence and model.silence.to_json(),
        "classes": [{"label": x, "samples": counts[x], "hmm": hmm} for x, hmm in hmms.items()],
    }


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

    words = np.flatnonzero(model.without_sounds.counts)
    pairs = similar_pairs(model.classifier.hmms, words, _MOST_PAIRS)
    rows = [(model.labels[a], model.labels[b], f"{distance:.2f}") for a, b, distance in pairs]
    if rows:
        print("\nMost similar pairs")
        console().print(table(("Class", "Class", ">Distance"), rows))


def _section(heading: str, lines: list[str]) -> None:
    print(f"\n{heading}", *map(printable, lines), sep="\n  ")


def _align(
    model: "Model",
    file: Path,
    number: int,
    y_axis: str | None,
    output: Path | None,
    force: bool,
    as_json: bool,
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
    if output is not None:
        write_output(output, alignment_plot(sample, paths), force=force)
    if as_json:
        found_paths = [asdict(path) for path in paths]
        print(json.dumps({"source": source, "paths": found_paths}, default=lambda a: a.tolist()))
        return
    print(printable(source))
    for path in paths:
        units = ", ".join(f"{name} frames {start}-{stop - 1}" for name, start, stop in path.units)
        print(printable(f"  {path.label} {path.confidence:.1%}  {units}".rstrip()))
    print(f"Picture: {printable(str(output))}")
