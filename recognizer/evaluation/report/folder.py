"""A report folder: one self-contained page, and its figures as CSV, JSON and PNG.

Every name starts with "report", so that a manifest in the same folder is never overwritten.
"""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from recognizer.evaluation.comparison import Comparison
from recognizer.evaluation.evaluation import Evaluation, rejections
from recognizer.evaluation.report import error_examples, plots
from recognizer.evaluation.text import csv_bytes, percent
from recognizer.runtime.outputs import check_folder, check_output, write_outputs
from recognizer.runtime.text import printable

_MOST_ERRORS = 60
_MOST_ROWS = 60
_LARGEST_JSON_MATRIX = 2_000
_FILES = (
    "report.html",
    "report.json",
    *(
        f"report-{name}.csv"
        for name in ("samples", "classes", "speakers", "confusion", "comparison")
    ),
    *(f"report-{name}.png" for name in ("confusion", "rejection", "reliability", "comparison")),
)


def check_report_folder(folder: Path, *, force: bool = False) -> None:
    """Refuse, before the long work, a folder that a report could not be written to."""
    check_folder(folder)
    for name in _FILES:
        check_output(folder / name, force=force)


def write_report(
    evaluation: Evaluation, folder: str | Path, title: str = "Evaluation", *, force: bool = False
) -> Path:
    """Write the report of one test into `folder`, and return the path of its page."""
    files = _tables(evaluation)
    figures = evaluation.to_json(matrix=len(evaluation.labels) <= _LARGEST_JSON_MATRIX)
    files["report.json"] = f"{json.dumps(figures)}\n".encode()
    pictures = {
        "confusion": plots.confusion_plot(evaluation),
        "rejection": plots.rejection_plot(evaluation),
        "reliability": plots.reliability_plot(evaluation),
    }
    files |= {f"report-{name}.png": picture for name, picture in pictures.items()}

    matrix = evaluation.confusion if len(evaluation.labels) <= plots.MATRIX_LABELS else None
    tested = [figures for figures in evaluation.classes if figures.recall.total]
    files["report.html"] = _page(
        "evaluation.html",
        title=title,
        evaluation=evaluation,
        pictures=pictures,
        matrix=matrix,
        shading=None if matrix is None else plots.shading(matrix),
        classes=sorted(tested, key=lambda figures: figures.recall.share),
        speakers=sorted(evaluation.speakers.items(), key=lambda item: item[1].share),
        exhibits=list(error_examples.exhibits(evaluation.errors[:_MOST_ERRORS])),
        box=(error_examples.WIDTH, error_examples.HEIGHT),
        most_rows=_MOST_ROWS,
    )
    return _write(Path(folder), files, force)


def write_comparison(
    comparison: Comparison, folder: str | Path, title: str = "Comparison", *, force: bool = False
) -> Path:
    """Write the report of a comparison into `folder`, and return the path of its page."""
    files = {"report.json": f"{json.dumps(comparison.to_json())}\n".encode()}
    rows = [trial.figures() for trial in comparison.trials]
    for row in rows:
        row["low"], row["high"] = row.pop("interval")
    files["report-comparison.csv"] = csv_bytes(list(rows[0]), (list(row.values()) for row in rows))
    files["report-comparison.png"] = picture = plots.comparison_plot(comparison)
    files["report.html"] = _page(
        "comparison.html",
        title=title,
        trials=comparison.trials,
        evaluation=comparison.trials[0].evaluation,
        picture=picture,
    )
    return _write(Path(folder), files, force)


def _write(folder: Path, files: dict[str, bytes], force: bool) -> Path:
    earlier = [folder / name for name in _FILES]
    write_outputs(
        {folder / name: data for name, data in files.items()}, force=force, obsolete=earlier
    )
    return folder / "report.html"


def _tables(evaluation: Evaluation) -> dict[str, bytes]:
    files = {}
    files["report-samples.csv"] = csv_bytes(
        ("source", "speaker", "truth", "answer", "confidence", "correct", "rejected", "error"),
        (
            (
                *(o.source, o.speaker, o.truth, o.answer, round(o.recognition.confidence, 6)),
                int(o.correct),
                int(o.answer is not None and o.recognition.label is None),
                o.recognition.error,
            )
            for o in evaluation.outcomes
        ),
    )
    files["report-classes.csv"] = csv_bytes(
        ("number", "label", "samples", "correct", "recall", "answered", "precision"),
        (
            (
                *(number, label, recall.total, recall.hits),
                round(recall.share, 6) if recall.total else None,
                precision.total,
                round(precision.share, 6) if precision.total else None,
            )
            for number, (label, recall, precision) in enumerate(evaluation.classes, 1)
        ),
    )
    files["report-speakers.csv"] = csv_bytes(
        ("speaker", "samples", "correct", "accuracy"),
        ((name, t.total, t.hits, round(t.share, 6)) for name, t in evaluation.speakers.items()),
    )
    files["report-confusion.csv"] = csv_bytes(
        ("truth", "answer", "samples"),
        ((*pair, count) for pair, count in evaluation.pairs.most_common()),
    )
    return files


def _page(template: str, **values: Any) -> bytes:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        percent=percent,
        printable=printable,
        rejections=rejections,
        number="{:,}".format,
        base64=lambda data: base64.b64encode(data).decode(),
        points=_points,
    )
    return pages.get_template(template).render(values).encode()


def _points(line: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in line)
