"""Audacity's label tracks: a line for each label, with its start, its end and its text."""

import re
from collections.abc import Iterable
from pathlib import Path

from recognizer.corpus.annotations.tiers import Interval, Tier
from recognizer.corpus.tables.delimited import HEADER_WITHIN_ROWS, heading, number, seconds_on_clock
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

_TIME = r"-?\d{1,9}(?::\d\d){0,2}(?:[.,]\d*)?(?:[eE][-+]?\d{1,2})?"
_LINE = re.compile(rf"\s*({_TIME})\s+({_TIME})(?:\s(.*))?")
# Whole numbers between spaces are not enough: TIMIT's transcripts start with sample counts.
_TELLING = re.compile(rf" *{_TIME} *\t *{_TIME}(\s.*)?| *\d+[.,]\d+ +\d+[.,]\d+(\s.*)?")


def is_audacity(text: str) -> bool:
    return any(map(_TELLING.fullmatch, text.split("\n")[:HEADER_WITHIN_ROWS]))


def read_audacity(path: Path) -> list[Tier]:
    intervals, begun = [], False
    for line_number, line in enumerate(read_text(path).replace("\ufeff", "").split("\n"), 1):
        if match := _LINE.fullmatch(line):
            begun = True
            if label := (match[3] or "").strip():
                intervals.append(Interval(label, _seconds(match[1]), _seconds(match[2])))
        # A backslash starts the frequencies of the label above. A title or a header has no times.
        elif line.startswith(("\\", "#")) or not heading(line):
            continue
        elif begun or re.match(rf"{_TIME}\t", line):
            raise InputError(
                f"line {line_number} is not a start, an end and a label, with tabs between"
            )
    return [Tier("", intervals)]


def _seconds(text: str) -> float:
    if (clock := seconds_on_clock(text)) is not None:
        return clock
    return number(text, "," if "," in text else ".")


def audacity_bytes(intervals: Iterable[Interval]) -> bytes:
    return "".join(
        f"{each.start:.6f}\t{each.end:.6f}\t{each.label}\n" for each in intervals
    ).encode()
