"""Telling the rows of a text file of labels from its titles, and dividing them into cells."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress

from recognizer.corpus.tables.delimited import (
    decimal_mark,
    looks_numeric,
    number,
    seconds_on_clock,
)
from recognizer.errors import InputError

_AS_AUDACITY_WRITES = re.compile(r"(-?\d+[.,]\d{6}\t){2}|\\|\s*$")
_SPACED = re.compile(r"\s*([\d.,:]*\d\.?) +([\d.,:]*\d\.?)(?: |$|\t(?!\d))(.*)")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
# A lone backslash starts the frequencies of the label above. A cell such as #N/A is no comment.
_REMARK = re.compile(r'[\s";,]*(\\(?!\w)|#(?![^\s\d;,|][^\s;,|]*[\t;,|]+"?\d))')
_DATE = re.compile(r"\d{1,4}([./-])\d\d?\1\d{1,4}([ T]\d\d?:[\d:]+)?")
# It starts with a time, its first two words have digits, or a number is a cell before another.
_LIKE_A_ROW = re.compile(
    r"^[-\s;|]*\d*[.,:]\d|^\s*[^\s\d]*\d\S*\s+[^\s\d]*\d|(^|[\t;|])\d[\d.,:]*[\t;|]+[^\s;|]"
    r"|(^|,)\d[\d.:]*,+[^\s,]"
)
_ROUNDING = 0.0151  # seconds, by which three times of two decimals may disagree

Rows = dict[int, list[str]]  # the cells of each line, by its number


def timed_rows(lines: Sequence[str]) -> Rows:
    """The lines that hold two times. Commas divide them only where nothing else does."""
    # In Audacity's own files, quotes are part of the label.
    verbatim = all(map(_AS_AUDACITY_WRITES.match, lines))
    for separators in ("\t;|", ","):
        rows = {
            line_number: cells
            for line_number, line in enumerate(lines, 1)
            if not _is_remark(line) and (cells := _cells(line, separators, verbatim))
        }
        if rows:
            break
    return rows


def check_other_lines(lines: Sequence[str], rows: Rows) -> None:
    """Refuse what is neither a row nor a remark, unless it is a title or a header."""
    first = min(rows, default=len(lines) + 1)
    titles = set(lines[: first - 1])  # which come again where files were joined
    for line_number, line in enumerate(lines, 1):
        if line_number in rows or _is_remark(line):
            continue
        if line not in titles or _LIKE_A_ROW.search(_DATE.sub("", line[:200].replace('"', ""))):
            raise InputError(
                f"line {line_number} is not a start, an end and a label, with tabs between"
            )


def _is_remark(line: str) -> bool:
    return bool(_REMARK.match(line)) or not re.search(r"[^\W_]", line)


def _cells(line: str, separators: str, verbatim: bool) -> list[str]:
    if spaced := _SPACED.match(line):
        start, end, rest = (part.strip() for part in spaced.groups())
        first, _, after = rest.partition(" ")
        if after and not first.isdecimal() and ends_with_duration([start, end, first]):
            return [start, end, first, _unquoted(after.strip())]
        return [start, end, _unquoted(rest)]
    for separator in separators:
        cells = line.split(separator)
        if '"' in line and not verbatim:
            reader = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
            with suppress(csv.Error):  # Then its quotes were typed, as part of the label.
                cells = next(reader)
        cells = [cell.strip() for cell in cells]
        if sum(map(is_time, cells)) > 1 and (separator != "," or cells[2:]):
            return cells
    return []


def _unquoted(text: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(text)) else text


def is_time(cell: str) -> bool:
    return looks_numeric(cell.replace(":", ""))


def mark_of(times: Sequence[str]) -> str:
    """The decimal mark. A time such as 1,234 is not thousands."""
    return decimal_mark(times, "\t") or ("," if "," in "".join(times) else ".")


def seconds(cell: str, mark: str) -> float:
    clock = seconds_on_clock(cell)
    return number(cell, mark) if clock is None else clock


def ends_with_duration(cells: Sequence[str]) -> bool:
    """Whether `cells` are a start, an end and the time between them."""
    with suppress(InputError, ValueError):
        start, end, duration = (seconds(cell, mark_of(cells)) for cell in cells)
        return abs(end - start - duration) < _ROUNDING
    return False
