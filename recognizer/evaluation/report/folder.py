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
from recognizer.evaluation.text import percent, write_csv
from recognizer.runtime.text import printable

_MOST_ERRORS = 60
_MOST_ROWS = 60
_LARGEST_JSON_MATRIX = 2_000


def write_report(evaluation: Evaluation, folder: str | Path, title: str = "Evaluation") -> Path:
    """Write the report of one test into `folder`, and return the path of its page."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    _write_tables(evaluation, folder)
    figures = evaluation.to_json(matrix=len(evaluation.labels) <= _LARGEST_JSON_MATRIX)
    (folder / "report.json").write_text(json.dumps(figures) + "\n", encoding="utf-8")
    pictures = {
        "confusion": plots.confusion_plot(evaluation),
        "rejection": plots.rejection_plot(evaluation),
        "reliability": plots.reliability_plot(evaluation),
    }
    for name, picture in pictures.items():
        (folder / f"report-{name}.png").write_bytes(picture)

    matrix = evaluation.confusion if len(evaluation.labels) <= plots.MATRIX_LABELS else None
    tested = [figures for figures in evaluation.classes if figures.recall.total]
    return _write_page(
        folder / "report.html",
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


def write_comparison(comparison: Comparison, folder: str | Path, title: str = "Comparison") -> Path:
    """Write the report of a comparison into `folder`, and return the path of its page."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.json").write_text(json.dumps(comparison.to_json()) + "\n", encoding="utf-8")
    rows = [trial.figures() for trial in comparison.trials]
    for row in rows:
        row["low"], row["high"] = row.pop("interval")
    write_csv(folder / "report-comparison.csv", list(rows[0]), (list(row.values()) for row in rows))
    (folder / "report-comparison.png").write_bytes(picture := plots.comparison_plot(comparison))
    return _write_page(
        folder / "report.html",
        "comparison.html",
        title=title,
        trials=comparison.trials,
        evaluation=comparison.trials[0].evaluation,
        picture=picture,
    )


def _write_tables(evaluation: Evaluation, folder: Path) -> None:
    write_csv(
        folder / "report-samples.csv",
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
    write_csv(
        folder / "report-classes.csv",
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
    write_csv(
        folder / "report-speakers.csv",
        ("speaker", "samples", "correct", "accuracy"),
        ((name, t.total, t.hits, round(t.share, 6)) for name, t in evaluation.speakers.items()),
    )
    write_csv(
        folder / "report-confusion.csv",
        ("truth", "answer", "samples"),
        ((*pair, count) for pair, count in evaluation.pairs.most_common()),
    )


def _write_page(path: Path, template: str, **values: Any) -> Path:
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
    path.write_text(pages.get_template(template).render(values), encoding="utf-8")
    return path


def _points(line: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in line)
