"""What the commands that measure have in common: getting ready, and showing the result."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from recognizer.corpus import Corpus
from recognizer.evaluation import Comparison, Evaluation
from recognizer.evaluation.terminal import comparison_summary, summary
from recognizer.runtime.text import printable
from recognizer.runtime.workers import working
from recognizer.training.screening import usable_samples


def check_report(folder: Path | None, force: bool) -> None:
    if folder is not None:
        from recognizer.evaluation.report.folder import check_report_folder

        check_report_folder(folder, force=force)


def trainable(corpus: Corpus, skip_unusable: bool, jobs: int | None) -> Corpus:
    """Open every sample once, so that no training of several stops at a bad file."""
    with working(jobs) as workers:
        usable, rejects = usable_samples(
            corpus.samples, corpus.sources, corpus.rejects, skip_unusable, workers, raw=False
        )
    return replace(corpus.subset(usable), rejects=tuple(each.sample for each in rejects))


def show(
    result: Evaluation | Comparison, title: str, report: Path | None, as_json: bool, force: bool
) -> None:
    if as_json:
        print(json.dumps(result.to_json()))
    elif isinstance(result, Evaluation):
        console().print(summary(result))
    else:
        console().print(comparison_summary(result))
    if report is not None:
        from recognizer.evaluation.report import write_comparison, write_report

        if isinstance(result, Evaluation):
            page = write_report(result, report, title, force=force)
        else:
            page = write_comparison(result, report, title, force=force)
        print(f"\nReport: {printable(str(page))}", file=sys.stderr if as_json else sys.stdout)


def names(paths: list[Path]) -> str:
    return ", ".join(path.resolve().name for path in paths)


def console() -> Console:
    # A pipe has no width, and lines folded at 80 columns would be hard to search.
    return Console(width=None if sys.stdout.isatty() else 200)
