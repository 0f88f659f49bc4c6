"""Tables with a row for each point of a drawing, or for each frame of the user's own features."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.arrays import as_sequence
from recognizer.corpus.records import Entry, Found, attempt, clean_name, ink_entry
from recognizer.corpus.tables.delimited import (
    HEADER_WITHIN_ROWS,
    Table,
    decimal_mark,
    find_table,
    heading,
    number,
    split_rows,
    words,
)
from recognizer.corpus.text import read_text
from recognizer.errors import InputError
from recognizer_features.raw import TitledFrames

Rows = list[tuple[int, list[str]]]

_IDENTITY = {
    "sample": ("sample", "sampleid", "drawing", "drawingid", "sequence", "sequenceid", "take"),
    "label": ("label", "class"),
    "writer": ("writer", "speaker", "subject", "writerid"),
}
_INK = {
    "x": ("x", "splinex", "posx", "xpos", "clientx"),
    "y": ("y", "spliney", "posy", "ypos", "clienty"),
    "z": ("z",),
    "stroke": ("stroke", "strokeid", "strokeidx", "strokeindex", "strokeno", "strokenumber"),
    "index": ("idx", "index"),
    "id": ("id",),
    "pen": ("pendown", "pen", "down"),
    **_IDENTITY,
}
_PEN_DOWN = {"1": True, "true": True, "down": True, "0": False, "false": False, "up": False}
# Columns that count frames. As features, they would only tell when a sample was recorded.
_COUNTER = re.compile(
    r"|t|id|idx|index|frame|unnamed0|(time(stamp)?|(seconds)?elapsed(time)?)([mun]?s|secs?|seconds)?"
)
# Words in the heading of a column that tells strokes apart, and of one that only styles them.
_LIFT_WORDS = {"stroke", "pen", "penup", "lift", "up", "down", "event", "button", "touch", "eos"}
_STYLE_WORDS = {"x", "y", "width", "size", "color", "colour", "pressure", "tilt", "time"}
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,eE+-]*|[-+]?(nan|inf)", re.IGNORECASE)


def read_ink_table(path: Path) -> Iterator[Found]:
    table = find_table(read_text(path), _INK, {"x", "y"})
    if table is None:
        raise InputError(
            "expected audio, ink, or a table with the columns 'x' and 'y' (or, as a corpus, "
            "'path' and 'label'); for your own features, give --features raw"
        )
    if "z" in table.columns and not {"stroke", "pen"} & table.columns.keys():
        raise InputError("x, y and z look like a sensor; give --features raw, or drop z for ink")
    if not {"stroke", "pen"} & table.columns.keys():
        for title in table.other_titles.values():
            if words(title) & _LIFT_WORDS and not words(title) & _STYLE_WORDS:
                raise InputError(
                    f"the column {title!r} may mark strokes; number them in a column named "
                    "'stroke', or name it 'pen_down' if it is 1 while the pen is down"
                )
    samples = _samples(path, table, limits.POINTS)
    mark = table.decimal_mark("x", "y")
    for source, rows in samples:
        yield attempt(source, _drawing, table, rows, mark)


def _samples(path: Path, table: Table, most_rows: int) -> list[tuple[str, Rows]]:
    """Rows with the same sample, label and writer are one sample, as far as they are adjacent."""
    places = [table.columns[name] for name in _IDENTITY if name in table.columns]

    def identity(row: tuple[int, list[str]]) -> list[list[str]]:
        return [row[1][place : place + 1] for place in places]

    runs = []
    for _, run in itertools.groupby(table.rows(), identity):
        runs.append(list(itertools.islice(run, most_rows + 1)))
        if len(runs[-1]) > most_rows:
            raise InputError(
                f"the sample from line {runs[-1][0][0]} is over the limit of {most_rows:,} rows"
            )
    for rows in runs if len(runs) > 1 else ():
        if len(rows) == 1 and "stroke" not in table.columns:
            raise InputError(
                f"line {rows[0][0]} would be a sample by itself; each row of a sample must repeat "
                "its label, and a column named 'sample' must number samples, not rows"
            )
    return [(f"{path}:{rows[0][0]}" if len(runs) > 1 else str(path), rows) for rows in runs]


def _drawing(source: str, table: Table, rows: Rows, mark: str | None) -> Entry:
    points, keys = [], []
    for line, cells in rows:
        try:
            row = table.named(cells)
            points.append((number(row["x"], mark), number(row["y"], mark)))
            down = _PEN_DOWN.get(row.get("pen", "1").lower())
            if down is None:
                raise InputError(f"the pen must be 1 (down) or 0 (up), not {row['pen']!r}")
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        keys.append((row.get("stroke", row.get("index")), down))

    _check_unmarked(table, rows)
    counters = [counter for counter, _ in keys]
    runs = [counter for counter, _ in itertools.groupby(counters)]
    if len(runs) != len(set(runs)):
        raise InputError(
            "the numbering starts again within one drawing; add a column named 'sample' to tell "
            "drawings apart, and one named 'stroke' for their strokes"
        )
    if "stroke" not in table.columns and len(runs) == len(counters):
        keys = [(None, down) for _, down in keys]  # The index numbers points, not strokes.
    strokes = [
        [point for _, point in run]
        for (_, down), run in itertools.groupby(zip(keys, points, strict=True), lambda p: p[0])
        if down
    ]
    return ink_entry(source, strokes, row.get("label"), row.get("writer"))


def _check_unmarked(table: Table, rows: Rows) -> None:
    """Refuse what divides a drawing's rows without saying whether into strokes or drawings."""
    if "id" in table.columns and 1 < len({table.named(row)["id"] for _, row in rows}) < len(rows):
        raise InputError("'id' could number strokes or drawings; name it 'stroke' or 'sample'")
    if not {"stroke", "pen"} & table.columns.keys():
        steps = np.diff([line for line, _ in rows])
        # Some programs put an empty row after every row.
        if len(steps) and np.ptp(steps):
            raise InputError(
                f"line {rows[steps.argmax()][0] + 1} is empty, which could end a stroke or a "
                "drawing; number them in a column named 'stroke' or 'sample'"
            )


def read_frame_table(path: Path) -> Iterator[Found]:
    table = _frame_table(read_text(path))
    samples = _samples(path, table, limits.FRAMES)
    numeric: set[int] = set()
    other: set[int] = set()
    for _, cells in table.rows():
        for place, cell in enumerate(cells):
            (numeric if _NUMERIC.fullmatch(cell) else other).add(place)
    features = [
        place
        for place, title in table.other_titles.items()
        if not _COUNTER.fullmatch(heading(title))
        if place in numeric or place not in other  # A column of notes is not a feature.
    ]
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
        is_title = len(cells) < width and not all(map(_NUMERIC.fullmatch, cells))
        if numbered or is_title or not any(map(_NUMERIC.fullmatch, cells)):
            above.append((line, cells))
            continue
        titles = _titles([row for _, row in above if len(row) >= len(cells)], len(cells))
        names = [heading(title) for title in titles]
        columns = {
            column: names.index(name)
            for column, choices in _IDENTITY.items()
            for name in reversed(choices)
            if name in names
        }
        return Table(text, delimiter, titles, line - 1, columns)
    raise InputError("the file holds no rows of numbers")


def _titles(candidates: list[list[str]], width: int) -> list[str]:
    """The header among the rows above the numbers, where there may be a row of units too."""

    def is_known(name: str) -> bool:
        return bool(name and _COUNTER.fullmatch(name)) or name in itertools.chain(
            *_IDENTITY.values()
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
            frame[:] = [number(cells[i] if i < len(cells) else "", mark) for i in features]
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
