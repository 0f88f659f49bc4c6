"""Tables with a row for each point of a drawing."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.records import Entry, Found, attempt, ink_entry
from recognizer.corpus.tables.delimited import Table, find_table, heading, number, words
from recognizer.corpus.tables.grouping import (
    CLOCK,
    IDENTITY,
    NUMBERING,
    Rows,
    Sample,
    counts_runs,
    group_rows,
)
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

STROKE_HEADINGS = ("stroke", "strokeid", "strokeidx", "strokeindex", "strokeno", "strokenumber")
_INK = {
    "x": ("x", "splinex", "posx", "xpos", "clientx"),
    "y": ("y", "spliney", "posy", "ypos", "clienty"),
    "z": ("z",),
    "stroke": STROKE_HEADINGS,
    "index": ("idx", "index"),
    "id": ("id",),
    "pen": ("pendown", "pen", "down"),
    **IDENTITY,
}
_PEN_DOWN = {"1": True, "true": True, "down": True, "0": False, "false": False, "up": False}
# Words in the heading of a column that tells strokes apart, and of one that only styles them.
_LIFT_WORDS = {"stroke", "pen", "penup", "lift", "up", "down", "event", "button", "touch", "eos"}
_STYLE_WORDS = {
    *("x", "y", "width", "size", "color", "colour", "pressure", "force", "time", "timestamp"),
    *("tilt", "azimuth", "altitude", "twist", "pointer", "tool"),
}


def may_mark_strokes(title: str) -> bool:
    return bool(words(title) & _LIFT_WORDS and not words(title) & _STYLE_WORDS)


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
            if may_mark_strokes(title):
                raise InputError(
                    f"the column {title!r} may mark strokes; number them in a column named "
                    "'stroke', or name it 'pen_down' if it is 1 while the pen is down"
                )
    clocks = (at for at, title in table.other_titles.items() if CLOCK.fullmatch(heading(title)))
    samples = group_rows(path, table, limits.POINTS, next(clocks, None))
    _check_unknown_numbering(table, samples)
    mark = table.decimal_mark("x", "y")
    for source, rows in samples:
        yield attempt(source, _drawing, table, rows, mark)


def _check_unknown_numbering(table: Table, samples: list[Sample]) -> None:
    """Refuse a column of any other name that counts up within what would be one drawing."""
    if {"sample", "stroke"} <= table.columns.keys():
        return
    for place, title in table.other_titles.items():
        name = heading(title)
        if words(title) & _STYLE_WORDS or CLOCK.fullmatch(name) or NUMBERING.fullmatch(name):
            continue
        if any(counts_runs([sample], place, 2) for sample in samples):
            raise InputError(
                f"the column {title!r} could number strokes or drawings; name it 'stroke' or "
                "'sample', or else remove it"
            )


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
