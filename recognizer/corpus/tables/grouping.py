"""Which rows of a table make one sample, and which columns only number them."""

import math
import re
from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from recognizer.corpus.records import tidy
from recognizer.corpus.tables.delimited import Table, cell, heading, seconds_on_clock
from recognizer.errors import InputError

Rows = list[tuple[int, list[str]]]

_ROWS_TO_JUDGE_BY = 1000
IDENTITY = {
    "sample": ("sample", "sampleid", "drawing", "drawingid", "sequence", "sequenceid", "take"),
    "label": ("label", "class"),
    "writer": ("writer", "speaker", "subject", "writerid", "speakerid", "subjectid", "participant"),
}
# Other headings of columns that number samples, or the sittings that they come from.
NUMBERING = re.compile(
    r"(sample|drawing|seq(uence)?|take|trial|gesture|rep(etition)?|attempt|instance|example|run"
    r"|recording|session|utt(erance)?|participant|user)(id|no|nr|num|number|idx|index)?"
)
CLOCK = re.compile(
    r"(t|time(stamp)?|(seconds)?elapsed(time)?|millis|frame(id|no|nr|number|idx|index)?)"
    r"([mun]?s|secs?|seconds)?"
)


class Sample(NamedTuple):
    source: str
    rows: Rows


def group_rows(path: Path, table: Table, most_rows: int, clock: int | None) -> list[Sample]:
    """Adjacent rows with the same numbering, label and writer, until the `clock` starts again."""
    numbering = [
        place
        for place, title in table.other_titles.items()
        if NUMBERING.fullmatch(heading(title)) and _repeats(table, place)
    ]
    places = [*numbering, *(table.columns[name] for name in IDENTITY if name in table.columns)]
    # Within a numbered sample, a clock that starts again is that of each stroke.
    if clock is not None and ("sample" in table.columns or not _ticks(table, clock)):
        clock = None
    runs: list[Rows] = []
    for _, run in groupby(table.rows(), lambda row: [tidy(cell(row[1], at)) for at in places]):
        runs += _timed_runs(run, table, clock, most_rows)
    for rows in runs if len(runs) > 1 else ():
        if len(rows) == 1 and "stroke" not in table.columns:
            raise InputError(
                f"line {rows[0][0]} would be a sample by itself; each row of a sample must repeat "
                "its label, and a column named 'sample' must number samples, not rows"
            )
    return [Sample(f"{path}:{rows[0][0]}" if len(runs) > 1 else str(path), rows) for rows in runs]


def _repeats(table: Table, place: int) -> bool:
    """False of a column that numbers rows, as a logger's 'sample_no' does."""
    return any(a == b for a, b in pairwise(cell(cells, place) for _, cells in table.rows()))


def _ticks(table: Table, place: int) -> bool:
    """False of a 't' that keeps falling, as a temperature may and a clock cannot."""
    rows = islice(table.rows(), _ROWS_TO_JUDGE_BY)
    values = [value for _, cells in rows if (value := _value(cell(cells, place))) is not None]
    return not any(
        a > b > c > d for a, b, c, d in zip(*(values[n:] for n in range(4)), strict=False)
    )


def _timed_runs(
    rows: Iterator[tuple[int, list[str]]], table: Table, clock: int | None, most_rows: int
) -> Iterator[Rows]:
    run: Rows = []
    first = previous = math.nan
    for row in rows:
        time = None if clock is None else _value(cell(row[1], clock))
        if time is not None:
            # Readings that arrive a little out of order do not go back that far.
            back = previous > first and time <= (3 * first + previous) / 4
            if back and not _is_next_stroke(table, run[-1][1], row[1]):
                yield run
                run = []
            first, previous = time if back or math.isnan(first) else first, time
        run.append(row)
        if len(run) > most_rows:
            raise InputError(
                f"the sample from line {run[0][0]} is over the limit of {most_rows:,} rows"
            )
    yield run


def _is_next_stroke(table: Table, before: list[str], after: list[str]) -> bool:
    if (place := table.columns.get("stroke")) is None:
        return False
    one, other = cell(before, place), cell(after, place)
    return (len(other), other) > (len(one), one)


def _value(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return seconds_on_clock(text)


def counts_runs(samples: list[Sample], place: int, fewest: int) -> bool:
    """Whether a column of whole numbers, in runs of several rows, counts up through `fewest`.

    It may start again where a sample does. Measurements seldom look like that; numbering does.
    """
    runs: list[int] = []
    for sample in samples:
        for at, (text, rows) in enumerate(groupby(cell(cells, place) for _, cells in sample.rows)):
            if not re.fullmatch(r"\d{1,9}", text) or len([*rows]) < 2:
                return False
            number = int(text)
            if runs and number != runs[-1] + 1 and (at or number not in (runs[0], runs[-1])):
                return False
            runs.append(number)
    return len(set(runs)) >= fewest
