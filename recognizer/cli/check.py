"""`recognizer check`."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognizer.cli import options
from recognizer.corpus.reading import Reading
from recognizer.errors import InputError, UsageError
from recognizer.runtime.text import printable

if TYPE_CHECKING:
    from recognizer.corpus import Corpus
    from recognizer.corpus.checking import Findings, Problem

_MOST_NAMES = 100
_MOST_LINES = 20
_HEADINGS = {
    "unusable": "Cannot be used",
    "silent": "Silent",
    "clipped": "Clipped",
    "duplicate": "Duplicates",
    "too-few": "Classes with too few samples",
    "similar-labels": "Labels that look alike",
    "mislabelled": "Possibly mislabelled, worst first",
}


@click.command()
@options.corpora
@click.option("--features", metavar="raw", help="Read tables as your own features.")
@click.option("--quick", is_flag=True, help="Do not look for wrong labels.")
@options.jobs
@options.as_json
@options.with_reading
def check(
    corpora: Sequence[Path],
    reading: Reading,
    features: str | None,
    quick: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Count what a corpus holds and list its problems.

    The exit status is 1 if a file cannot be used.
    """
    from recognizer.corpus.checking import examine
    from recognizer.corpus.loading import survey

    if features not in (None, "raw"):
        raise UsageError(f"check takes only --features raw, not {features!r}")
    findings, sound = examine(*survey(corpora, replace(reading, raw=bool(features))))
    if not quick:
        findings.problems.extend(_found_by_training(sound, jobs))
    if as_json:
        print(json.dumps(asdict(findings)))
    else:
        _show_counts(findings)
        _show_problems(findings)
    if any(problem.kind == "unusable" for problem in findings.problems):
        sys.exit(1)


def _found_by_training(corpus: "Corpus", jobs: int | None) -> list["Problem"]:
    from recognizer.corpus.checking import Problem
    from recognizer.evaluation.suspects import find_suspects

    try:
        suspects = find_suspects(corpus, jobs)
    except InputError as error:
        return [Problem("unusable", line) for line in str(error).split("\n")]
    return [
        Problem("mislabelled", f"{source}: labelled {label!r}, but more like {resembles!r}")
        for _, source, label, resembles in suspects
    ]


def _show_counts(findings: "Findings") -> None:
    print(f"Samples   {findings.samples:,}")
    if findings.rejects:
        print(f"To reject {findings.rejects:,}")
    if findings.lengths:
        least, median, most, total = (f"{round(x, 2):,.12g}" for x in findings.lengths.values())
        print(f"Length    {least} to {most} {findings.unit}, median {median}, {total} in all")
    if findings.rates:
        rates = (f"{rate:,} Hz ({count:,})" for rate, count in findings.rates.items())
        print(f"Rates     {', '.join(rates)}")
    for title, counts in (("Classes", findings.classes), ("People", findings.speakers)):
        if len(counts) > _MOST_NAMES:
            fewest, largest = min(counts.values()), max(counts.values())
            print(f"{title:10}{len(counts):,}, with {fewest:,} to {largest:,} samples each")
        elif counts:
            print(f"{title:10}{len(counts)}")
            _print_columns(f"  {printable(name, 40)} ({n:,})" for name, n in counts.items())


def _print_columns(cells: Iterable[str]) -> None:
    from rich.columns import Columns
    from rich.console import Console
    from rich.text import Text

    Console().print(Columns(map(Text, cells), padding=(0, 1)))


def _show_problems(findings: "Findings") -> None:
    for kind, heading in _HEADINGS.items():
        messages = [problem.message for problem in findings.problems if problem.kind == kind]
        if messages:
            print(f"\n{heading}: {len(messages):,}")
            shown = messages if kind == "unusable" else messages[:_MOST_LINES]
            print("\n".join(f"  {printable(message)}" for message in shown))
            if len(shown) < len(messages):
                print(f"  and {len(messages) - len(shown):,} more, which --json lists")
    if not findings.problems:
        print("\nNo problems found")
