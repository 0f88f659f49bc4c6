"""`recognizer align`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recognizer.cli import options
from recognizer.errors import UsageError
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.results import Aligned, Word

_TIERS = ("words", "units", "states")
_TIERED_FORMATS = ("textgrid", "eaf")


@click.command()
@options.model_name
@click.argument("file", type=options.PATH, metavar="FILE", help="A recording, frames or a drawing.")
@click.option("--text", required=True, metavar='"LABEL..."', help="The words that it holds.")
@click.option(
    "--annotations", type=options.PATH, metavar="DIR", help="Write a label file to this folder."
)
@click.option(
    "--format",
    default="audacity",
    metavar="audacity|textgrid|eaf|csv",
    help="The label file's format.",
)
@click.option(
    "--tier",
    multiple=True,
    metavar="|".join(_TIERS),
    help="What to list and write; may be repeated.",
)
@options.force
@options.y_axis
@options.as_json
def align(
    model_name: str,
    file: Path,
    text: str,
    annotations: Path | None,
    format: str,
    tier: Sequence[str],
    force: bool,
    y_axis: str | None,
    as_json: bool,
) -> None:
    """Find where known words, and their units and states, lie in a file."""
    from recognizer.cli.reading import reading_for
    from recognizer.corpus import Reading, read_each
    from recognizer.corpus.annotations import annotation_paths, check_annotations, write_annotations
    from recognizer.corpus.records import naming
    from recognizer.model import Model

    if unknown := set(tier or ()) - set(_TIERS):
        raise UsageError(f"--tier is one of {', '.join(_TIERS)}, not {min(unknown)!r}")
    format = format.lower()
    (output,) = annotation_paths([file], annotations or Path(), format)
    names = tier or (_TIERS if format in _TIERED_FORMATS else _TIERS[:1])
    model = Model.load(model_name)
    if "units" in (tier or ()) and not model.classifier.hmms.graphs.words.unit_names(0):
        raise UsageError(
            "this model has no units, since it learned whole words: use --tier states,"
            " or train it with --units"
        )
    if annotations is not None:
        if not model.reads.sampled:
            raise UsageError("label files are for recordings; use --json for other samples")
        check_annotations(output, file, names, format, force=force)
    for source, sample in read_each(file, reading_for(model, Reading(y_axis))):
        if isinstance(sample, Exception):
            raise sample
        with naming(source):
            paths = model.align(sample, label=text)
        if paths[0].edges is None:
            tiers = _drawn(paths[0], sample)
        else:
            timed = _timed(paths)
            tiers = {name: [*map(asdict, timed[name])] for name in _TIERS}
            if annotations is not None:
                written = {name: timed[name] for name in names if timed[name]}
                write_annotations(output, file, written, format, force=force)
        if as_json:
            print(json.dumps({"source": source, **tiers}))
        else:
            print(f"{printable(source)}: {printable(text)}")
            for name in tier or _TIERS[:1]:
                print(*map(_row, tiers[name]), sep="\n", end="\n" if tiers[name] else "")


def _timed(paths: list["Aligned"]) -> dict[str, list["Word"]]:
    return {name: [word for path in paths for word in path.timed(name)] for name in _TIERS}


def _drawn(path: "Aligned", ink: Any) -> dict[str, list[dict[str, Any]]]:
    """Ink has no times, so the word names its strokes and each part its points."""
    sure, strokes = {"confidence": path.confidence}, len(ink.strokes)
    parts = {
        name: [
            {"label": label, "points": path.positions[start:stop].tolist(), **sure}
            for label, start, stop in path.runs(name)
        ]
        for name in _TIERS[1:]
    }
    return {"words": [{"label": path.label, "strokes": [*range(strokes)], **sure}], **parts}


def _row(part: dict[str, Any]) -> str:
    times = f"{part['start']:8.2f} {part['end']:8.2f} " if "start" in part else ""
    return f"  {times}{part['confidence']:7.1%}  {printable(part['label'])}"
