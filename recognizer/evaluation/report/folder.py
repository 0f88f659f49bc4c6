"""A report folder: a page, its figures as CSV, JSON and PNG, and the recordings that it plays.

Every name starts with "report", so that a report can share a folder with a corpus.
"""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.corpus.tables.spreadsheets import csv_bytes
from recognizer.evaluation.comparison import Comparison
from recognizer.evaluation.evaluation import Evaluation, rejections
from recognizer.evaluation.report.error_examples import RECORDINGS, error_examples
from recognizer.evaluation.report.relative_paths import with_relative_paths
from recognizer.evaluation.report.tables import tables
from recognizer.evaluation.report.text import percent, share_text
from recognizer.modalities import display
from recognizer.runtime.outputs import check_folder, check_output, write_outputs
from recognizer.runtime.text import clock, printable

_PAIRS_BESIDE_A_MATRIX, _PAIRS_ALONE = 12, 36
_MOST_ROWS = 60
_LARGEST_JSON_MATRIX = 2_000
_FILES = (
    "report.html",
    "report.json",
    *(
        f"report-{name}.csv"
        for name in ("samples", "classes", "speakers", "confusion", "comparison", "hits", "curve")
    ),
    *(
        f"report-{name}.png"
        for name in ("confusion", "rejection", "reliability", "comparison", "curve")
    ),
)


def check_report_folder(folder: Path, *, force: bool = False) -> None:
    """Refuse, before the long work, a folder that a report could not be written to."""
    check_folder(folder)
    for name in _FILES:
        check_output(folder / name, force=force)


def write_report(
    evaluation: Evaluation,
    folder: str | Path,
    title: str = "Evaluation",
    *,
    corpora: Sequence[str | Path] = (),
    force: bool = False,
) -> Path:
    """Write the report of one test into `folder`, and return the path of its page.

    Files are named relative to the `corpora` that they were read from.
    """
    from recognizer.evaluation.report import plots  # matplotlib is slow to import

    evaluation = with_relative_paths(evaluation, corpora)
    files = tables(evaluation)
    figures = evaluation.to_json(matrix=len(evaluation.labels) <= _LARGEST_JSON_MATRIX)
    files["report.json"] = f"{json.dumps(figures)}\n".encode()
    pictures = {
        "confusion": plots.confusion_plot(evaluation),
        "rejection": plots.rejection_plot(evaluation),
        "reliability": plots.reliability_plot(evaluation),
    }
    files |= {f"report-{name}.png": picture for name, picture in pictures.items()}

    matrix = evaluation.confusion if len(evaluation.labels) <= plots.MATRIX_LABELS else None
    listed = _PAIRS_ALONE if matrix is None else _PAIRS_BESIDE_A_MATRIX
    examples = error_examples(evaluation, listed, every_pair=matrix is not None)
    files |= examples.recordings
    tested = [figures for figures in evaluation.classes if figures.recall.total]
    files["report.html"] = render_page(
        "evaluation.html",
        title=title,
        evaluation=evaluation,
        pictures=pictures,
        matrix=matrix,
        shading=None if matrix is None else plots.shading(matrix),
        classes=sorted(tested, key=lambda figures: figures.recall.share),
        speakers=sorted(evaluation.speakers.items(), key=lambda item: item[1].share),
        examples=examples,
        listed=listed,
        box=(display.WIDTH, display.HEIGHT),
        most_rows=_MOST_ROWS,
    )
    return write_folder(Path(folder), files, force)


def write_comparison(
    comparison: Comparison,
    folder: str | Path,
    title: str = "Comparison",
    *,
    corpora: Sequence[str | Path] = (),
    force: bool = False,
) -> Path:
    """Write the report of a comparison into `folder`, and return the path of its page."""
    from recognizer.evaluation.report import plots

    files = {"report.json": f"{json.dumps(comparison.to_json())}\n".encode()}
    rows = [trial.figures() for trial in comparison.trials]
    for row in rows:
        row["low"], row["high"] = row.pop("interval")
    files["report-comparison.csv"] = csv_bytes(list(rows[0]), (list(row.values()) for row in rows))
    files["report-comparison.png"] = picture = plots.comparison_plot(comparison)
    files["report.html"] = render_page(
        "comparison.html",
        title=title,
        trials=comparison.trials,
        evaluation=with_relative_paths(comparison.trials[0].evaluation, corpora),
        picture=picture,
    )
    return write_folder(Path(folder), files, force)


def write_folder(folder: Path, files: dict[str, bytes], force: bool) -> Path:
    earlier = [*(folder / name for name in _FILES), *folder.glob(f"{RECORDINGS}/*.???")]
    write_outputs(
        {folder / name: data for name, data in files.items()}, force=force, obsolete=earlier
    )
    return folder / "report.html"


def render_page(template: str, **values: Any) -> bytes:
    import jinja2

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        percent=percent,
        share_text=share_text,
        clock=clock,
        printable=printable,
        rejections=rejections,
        number="{:,}".format,
        base64=lambda data: base64.b64encode(data).decode(),
        points=_points,
    )
    return pages.get_template(template).render(values).encode()


def _points(line: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in line)
