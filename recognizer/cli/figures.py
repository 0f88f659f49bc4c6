"""What the commands that measure have in common: getting ready, and showing the result."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from recognizer.corpus import Corpus
from recognizer.evaluation import Comparison, Evaluation
from recognizer.evaluation.report.folder import check_report_folder, write_comparison, write_report
from recognizer.evaluation.report.terminal import comparison_summary, summary
from recognizer.runtime.text import printable
from recognizer.runtime.workers import working
from recognizer.training.screening import usable_samples


class Report(NamedTuple):
    folder: Path
    corpora: list[Path]  # the report names files relative to these
    force: bool


def planned_report(folder: Path | None, corpora: list[Path], force: bool) -> Report | None:
    """Refuse now a report that would fail after the long work."""
    if folder is None:
        return None
    check_report_folder(folder, force=force)
    return Report(folder, corpora, force)


def trainable(corpus: Corpus, skip_unusable: bool, jobs: int | None) -> Corpus:
    """Open every sample once, so that no training of several stops at a bad file."""
    with working(jobs) as workers:
        usable, rejects = usable_samples(
            corpus.samples, corpus.sources, corpus.rejects, skip_unusable, workers, raw=False
        )
    return replace(corpus.subset(usable), rejects=tuple(each.sample for each in rejects))


def show(result: Evaluation | Comparison, title: str, report: Report | None, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_json()))
    elif isinstance(result, Evaluation):
        console().print(summary(result))
    else:
        console().print(comparison_summary(result))
    if report is not None:
        folder, corpora, force = report
        if isinstance(result, Evaluation):
            page = write_report(result, folder, title, corpora=corpora, force=force)
        else:
            page = write_comparison(result, folder, title, corpora=corpora, force=force)
        print(f"\nReport: {printable(str(page))}", file=sys.stderr if as_json else sys.stdout)


def names(paths: list[Path]) -> str:
    return ", ".join(path.resolve().name for path in paths)


def console() -> Console:
    # A pipe has no width, and lines folded at 80 columns would be hard to search.
    return Console(width=None if sys.stdout.isatty() else 200)
