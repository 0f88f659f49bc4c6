"""Audacity's label tracks: a line for each label, with its start, its end and its text."""

import re
from collections.abc import Iterable
from pathlib import Path

from recognizer.corpus.annotations.tiers import Interval, Tier
from recognizer.corpus.records import naming
from recognizer.corpus.tables.delimited import (
    HEADER_WITHIN_ROWS,
    decimal_mark,
    heading,
    looks_numeric,
    number,
    seconds_on_clock,
)
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

# Audacity puts tabs between the fields. A spreadsheet or a person may put semicolons or spaces.
_SPACED = re.compile(r"\s*[\d.,:]+ +[\d.,:]+( |$|\t[^\d])")


def is_audacity(text: str) -> bool:
    # Whole numbers between spaces are not enough: TIMIT's transcripts start with sample counts.
    lines = text.split("\n")[:HEADER_WITHIN_ROWS]
    return any(_fields(line) for line in lines if not re.match(r"\s*\d+ +\d+( |$)", line))


def read_audacity(path: Path) -> list[Tier]:
    rows = []
    for line_number, line in enumerate(read_text(path).replace("\ufeff", "").split("\n"), 1):
        if fields := _fields(line):
            rows.append((line_number, fields))
        # A backslash starts the frequencies of the label above.
        elif line.startswith(("\\", "#")) or not heading(line):
            continue
        elif rows or re.search(r"\d.*\t", line):  # Anything else is a title or a header.
            raise InputError(
                f"line {line_number} is not a start, an end and a label, with tabs between"
            )
    times = [time for _, fields in rows for time in fields[:2]]
    mark = decimal_mark(times, "\t") or ("," if "," in "".join(times) else ".")
    intervals = []
    for line_number, (start, end, label) in rows:
        with naming(f"line {line_number}"):
            if label:
                intervals.append(Interval(label, _seconds(start, mark), _seconds(end, mark)))
    return [Tier("", intervals)]


def _fields(line: str) -> list[str] | None:
    """The start, the end and the label, or None if the line does not begin with two times."""
    for separator in [r"\s+"] if _SPACED.match(line) else ["\t", ";"]:
        fields = [field.strip() for field in re.split(separator, line.strip(), maxsplit=2)]
        if line.startswith('"'):
            fields = [field[1:-1].replace('""', '"') for field in fields]
        if len(fields) > 1 and all(looks_numeric(time.replace(":", "")) for time in fields[:2]):
            return [*fields, ""][:3]
    return None


def _seconds(text: str, mark: str) -> float:
    clock = seconds_on_clock(text)
    return number(text, mark) if clock is None else clock


def audacity_bytes(intervals: Iterable[Interval]) -> bytes:
    return "".join(
        f"{each.start:.6f}\t{each.end:.6f}\t{each.label}\n" for each in intervals
    ).encode()
