"""Tables with a row for each frame of the user's own features."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.arrays import as_sequence
from recognizer.corpus.records import Entry, Found, attempt, clean_name
from recognizer.corpus.tables.delimited import (
    HEADER_WITHIN_ROWS,
    Table,
    cell,
    decimal_mark,
    heading,
    looks_numeric,
    number,
    split_rows,
)
from recognizer.corpus.tables.grouping import (
    CLOCK,
    IDENTITY,
    NUMBERING,
    Rows,
    counts_runs,
    group_rows,
)
from recognizer.corpus.text import read_text
from recognizer.errors import InputError
from recognizer_features.raw import TitledFrames

# Columns that count frames or samples. As features, they would only tell when one was recorded.
_COUNTER = re.compile(rf"|id|idx|index|unnamed0|{CLOCK.pattern}|{NUMBERING.pattern}")


def read_frame_table(path: Path) -> Iterator[Found]:
    table = _frame_table(read_text(path))
    counters = {heading(title): place for place, title in table.other_titles.items()}
    clocks = [*filter(CLOCK.fullmatch, counters), *sorted(counters.keys() & {"idx", "index"})]
    samples = group_rows(path, table, limits.FRAMES, counters[clocks[0]] if clocks else None)
    numeric: set[int] = set()
    other: set[int] = set()
    for _, cells in table.rows():
        for place, text in enumerate(cells):
            (numeric if looks_numeric(text) else other).add(place)
    features = [
        place
        for place, title in table.other_titles.items()
        if not _COUNTER.fullmatch(heading(title))
        if place in numeric or place not in other  # A column of notes is not a feature.
    ]
    suspects = [*features, *([counters["id"]] if "id" in counters else [])]
    for place in suspects if "label" in table.columns and len(suspects) > 1 else ():
        if "sample" not in table.columns and counts_runs(samples, place, 3):
            raise InputError(
                f"the column {table.header[place]!r} seems to number samples; name it 'sample', "
                "or if it is a measurement, write its values as 1.0"
            )
    values = (row[place] for _, row in table.rows() for place in features if place < len(row))
    mark = decimal_mark(values, table.delimiter)
    for source, rows in samples:
        yield attempt(source, _sequence, table, rows, features, mark)


def _frame_table(text: str) -> Table:
    """The header is optional, so the table is told by its last row and its first numbers."""
    lines = reversed(text[-(2**20) :].split("\n"))
    last = next((line for line in lines if re.search(r"\d", line)), "")
    delimiter = next((mark for mark in ";\t|," if mark in last), " ")
    width = max((len(cells) for _, cells in split_rows(last, delimiter)), default=0)
    above: Rows = []
    for line, cells in itertools.islice(split_rows(text, delimiter), HEADER_WITHIN_ROWS):
        # pandas titles unnamed columns 0, 1, 2, after an empty cell if it writes the index.
        counting = [str(i) for i in range(len(cells))]
        numbered = cells == ["", *counting[:-1]] or (cells == counting and "." in last)
        is_title = len(cells) < width and not all(map(looks_numeric, cells))
        if numbered or is_title or not any(map(looks_numeric, cells)):
            above.append((line, cells))
            continue
        titles = _titles([row for _, row in above if len(row) >= len(cells)], len(cells))
        names = [heading(title) for title in titles]
        columns = {
            column: names.index(name)
            for column, choices in IDENTITY.items()
            for name in reversed(choices)
            if name in names
        }
        return Table(text, delimiter, titles, line - 1, columns)
    raise InputError("the file holds no rows of numbers")


def _titles(candidates: list[list[str]], width: int) -> list[str]:
    """The header among the rows above the numbers, where there may be a row of units too."""

    def is_known(name: str) -> bool:
        return bool(name and _COUNTER.fullmatch(name)) or name in itertools.chain(
            *IDENTITY.values()
        )

    telling = [row for row in candidates if any(is_known(heading(title)) for title in row)]
    named = [row for row in candidates if all(map(heading, row[1:]))]
    return (telling or named or [[f"column {place + 1}" for place in range(width)]])[-1]


def _sequence(
    source: str, table: Table, rows: Rows, features: list[int], mark: str | None
) -> Entry:
    frames = np.empty((len(rows), len(features)))
    for frame, (line, cells) in zip(frames, rows, strict=True):
        try:
            row = table.named(cells)
            frame[:] = [number(cell(cells, i), mark) for i in features]
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    symbols = len(features) == 1 and all(
        re.fullmatch(r"\d{1,9}", cells[features[0]]) for _, cells in rows
    )
    sequence = as_sequence(frames[:, 0].astype(np.int64) if symbols else frames)
    label, writer = clean_name(row.get("label")), clean_name(row.get("writer"))
    titles = tuple("".join(table.header[place].casefold().split()) for place in features)
    untitled = all(re.fullmatch(r"(column)?\d*", title) for title in titles)
    if len(set(titles)) == len(titles) > 1 and not untitled:
        sequence = TitledFrames.of(sequence, titles)
    return Entry(source, sequence, label, writer)
