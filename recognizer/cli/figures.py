"""What the commands that measure have in common: getting ready, and showing the result."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rich.console import Console, Group

from recognizer.corpus import Corpus
from recognizer.evaluation import Comparison, Evaluation, SpottingEvaluation
from recognizer.evaluation.report.folder import check_report_folder, write_comparison, write_report
from recognizer.evaluation.report.spotting import spotting_summary, write_spotting_report
from recognizer.evaluation.report.terminal import comparison_summary, summary
from recognizer.runtime.text import printable
from recognizer.runtime.workers import working

_MOST_NAMES = 4
_WAYS: dict[type, tuple[Callable[..., Group], Callable[..., Path]]] = {
    Evaluation: (summary, write_report),
    Comparison: (comparison_summary, write_comparison),
    SpottingEvaluation: (spotting_summary, write_spotting_report),
}


class Report(NamedTuple):
    folder: Path
    corpora: Sequence[Path]  # the report names files relative to these
    force: bool


def planned_report(folder: Path | None, corpora: Sequence[Path], force: bool) -> Report | None:
    """Refuse now a report that would fail after the long work."""
    if folder is None:
        return None
    check_report_folder(folder, force=force)
    return Report(folder, corpora, force)


def trainable(corpus: Corpus, skip_unusable: bool, jobs: int | None) -> Corpus:
    """Open every sample once, so that no training of several stops at a bad file."""
    from recognizer.training.screening import usable_samples

    with working(jobs) as workers:
        usable, rejects = usable_samples(
            corpus.samples, corpus.sources, corpus.rejects, skip_unusable, workers, raw=False
        )
    return replace(corpus.subset(usable), rejects=tuple(each.sample for each in rejects))


def show(
    result: Evaluation | Comparison | SpottingEvaluation,
    title: str,
    report: Report | None,
    as_json: bool,
) -> None:
    summarise, write = next(way for kind, way in _WAYS.items() if isinstance(result, kind))
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        console().print(summarise(result))
    if report is not None:
        page = write(result, report.folder, title, corpora=report.corpora, force=report.force)
        print(f"\nReport: {printable(str(page))}", file=sys.stderr if as_json else sys.stdout)


def names(paths: Sequence[Path]) -> str:
    shown = ", ".join(path.resolve().name for path in paths[:_MOST_NAMES])
    return f"{shown} and {len(paths) - _MOST_NAMES:,} more" if paths[_MOST_NAMES:] else shown


def console() -> Console:
    # A pipe has no width, and lines folded at 80 columns would be hard to search.
    return Console(width=None if sys.stdout.isatty() else 200)
