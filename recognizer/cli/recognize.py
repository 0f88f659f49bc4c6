"""`recognizer recognize`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recognizer.cli import options
from recognizer.cli.console import complain
from recognizer.errors import InputError
from recognizer.text import printable

if TYPE_CHECKING:
    from recognizer.model import Model


def recognize(
    model_name: options.ModelName,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings or ink.")],
    top: Annotated[int | None, typer.Option(min=1, help="How many answers to list.")] = None,
    threshold: options.Threshold = None,
    y_axis: options.YAxis = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Say what each file holds.

    A file that cannot be used is reported, and the rest go on.
    """
    from recognizer.model import Model

    model = Model.load(model_name)
    failed = False
    for answer in _isolated(model, files, top or (5 if as_json else 1), threshold, y_axis, jobs):
        if "error" in answer:
            failed = True
            complain(_named(answer["source"], answer["error"]))
        if as_json:
            print(json.dumps(answer))
        elif "error" not in answer:
            print(_line(answer))
    if failed:
        raise typer.Exit(1)


def _isolated(
    model: "Model",
    files: list[Path],
    top: int,
    threshold: float | None,
    y_axis: str | None,
    jobs: int | None,
) -> Iterator[dict[str, Any]]:
    from recognizer.corpus import read_samples

    found: list[tuple[str, Any]] = []
    for path in files:
        try:
            found += read_samples(path, y_axis=y_axis, raw=model.kind == "frames")
        except InputError as error:
            found.append((str(path), error))
    samples = [sample for _, sample in found if not isinstance(sample, InputError)]
    results = iter(model.recognize(samples, top, threshold, jobs))
    for source, sample in found:
        if isinstance(sample, InputError):
            yield {"source": source, "error": str(sample)}
        elif (result := next(results)).error:
            yield {"source": source, "error": result.error}
        else:
            yield {
                "source": source,
                "label": result.label,
                "confidence": result.confidence,
                "alternatives": [alternative._asdict() for alternative in result.alternatives],
            }


def _named(source: str, error: str) -> str:
    return error if error.startswith(f"{source}:") else f"{source}: {error}"


def _line(answer: dict[str, Any]) -> str:
    listed = [f"{printable(a['label'])} {a['confidence']:.1%}" for a in answer["alternatives"]]
    text = ", ".join(listed) if answer["label"] is not None else f"unknown ({', '.join(listed)})"
    return f"{printable(answer['source'])}: {text}"
