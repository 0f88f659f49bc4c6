"""The columns of a manifest that cut recordings. One that is overlooked would leave them whole."""

import re
from collections import defaultdict
from dataclasses import replace

from recognizer.corpus.records import tidy
from recognizer.corpus.tables.delimited import (
    Table,
    cell,
    heading,
    looks_numeric,
    number,
    seconds_on_clock,
    words,
)
from recognizer.errors import InputError


def _timed(*stems: str) -> list[str]:
    units = ("", "s", "sec", "secs", "seconds", "ms", "msec")
    return [stem + time + unit for stem in stems for time in ("", "time") for unit in units]


TIME_HEADINGS = {
    "start": _timed("start", "begin", "beg", "onset", "tmin", "tstart", "timestart"),
    "end": _timed("end", "stop", "tmax", "tend", "timeend"),
    "offset": _timed("offset"),
    "duration": _timed("duration", "dur"),
}
# Headings that mean other things too, and so are times only as pairs and over times.
_PAIRS = (("from", "to"), ("in", "out"), ("t0", "t1"), ("t1", "t2"), ("xmin", "xmax"))
_LENGTHS = _timed("length", "len")
_TIME_WORDS = {
    "start": {"start", "begin", "onset", "from", "tmin", "tstart"},
    "end": {"end", "stop", "to", "tmax", "tend"},
}
_WITH_UNIT = re.compile(r"(.*\d)\s*(m?s|secs?)")
_ADVICE = "name the columns that cut the recordings 'start' and 'end', in seconds"


def with_cuts(table: Table) -> Table:
    """The table of recordings with its start, end and duration settled."""
    columns = dict(table.columns)
    numeric = _numeric_titles(table)

    def place_of(names: list[str]) -> int | None:
        return next((place for place, title in numeric.items() if heading(title) in names), None)

    if (offset := columns.pop("offset", None)) is not None:
        # An offset is into the file, unless it is the counterpart of an onset.
        columns.setdefault("end" if "start" in columns else "start", offset)
    for first, second in _PAIRS:
        start = columns.get("start", place_of(_timed(first)))
        end = columns.get("end", place_of(_timed(second)))
        if start is not None and end is not None:
            columns |= {"start": start, "end": end}
    if len(columns.keys() & {"start", "end"}) == 1 and (length := place_of(_LENGTHS)) is not None:
        columns.setdefault("duration", length)
    table = replace(table, columns=columns)
    _check_unused(table, [title for at, title in numeric.items() if at in table.other_titles])
    _check_repeats(table)
    return table


def _numeric_titles(table: Table) -> dict[int, str]:
    """The columns with no name of ours that mostly hold numbers or clock times."""
    votes, seen = dict.fromkeys(table.other_titles, 0), set()
    for _, cells in table.rows():
        for place in votes:
            if text := cell(cells, place):
                seen.add(place)
                votes[place] += 1 if _may_be_time(text) else -1
    return {
        place: table.header[place] for place, vote in votes.items() if vote >= 0 and place in seen
    }


def _may_be_time(text: str) -> bool:
    with_unit = _WITH_UNIT.fullmatch(text)
    return looks_numeric((with_unit[1] if with_unit else text).replace(":", ""))


def _check_unused(table: Table, titles: list[str]) -> None:
    given = table.columns.keys() & {"start", "end", "duration"}
    if len(given) > 1:
        return
    for title in titles:
        for name in sorted(_TIME_WORDS.keys() - given):
            if words(title) & _TIME_WORDS[name]:
                raise InputError(
                    f"the column {title!r} seems to cut the recordings; give it in seconds "
                    f"and name it {name!r}, or else remove it"
                )
    named = [title for title in titles if heading(title)]  # pandas leaves its index untitled.
    for name in given - {"duration"} if named else ():
        raise InputError(
            f"the column {table.header[table.columns[name]]!r} gives only the {name} of each cut, "
            f"and {_listed(named)} may give the rest; {_ADVICE}"
        )


def _check_repeats(table: Table) -> None:
    """Refuse rows that would all be the same sound, though their other columns tell them apart."""
    ends = [table.columns[name] for name in ("end", "duration") if name in table.columns]
    if not table.columns.keys() & {"start", "end"}:
        ends = []
    uncut = defaultdict(list)
    for line, cells in table.rows():
        if not any(cell(cells, place) for place in ends):
            uncut[cell(cells, table.columns["path"])].append((line, cells))
    used = [table.columns.get(name) for name in ("path", "label", "speaker", "boundaries")]
    for name, rows in uncut.items():
        if len(rows) < 2 or not name or name.startswith("#"):
            continue
        labels = {tidy(cell(cells, table.columns["label"])) for _, cells in rows}
        varying = [
            place
            for place in range(len(table.header))
            if place not in used and len({cell(cells, place) for _, cells in rows}) > 1
        ]
        times = [place for place in varying if _may_be_time(cell(rows[-1][1], place))]
        if (varying and len(labels) > 1) or len(times) > 1:
            raise InputError(
                f"lines {rows[0][0]} and {rows[1][0]} both take {name} to its end, and differ in "
                f"{_listed([table.header[place] for place in varying])}; {_ADVICE}"
            )


def _listed(titles: list[str]) -> str:
    return ", ".join(map(repr, titles))


def span(table: Table, row: dict[str, str], mark: str | None) -> tuple[float | None, float | None]:
    """A row's start and end in seconds. Either is None if the row leaves it open."""

    def time(name: str) -> float | None:
        text = row.get(name)
        return _seconds(text, table.header[table.columns[name]], mark) if text else None

    start, end = time("start"), time("end")
    # With neither, a duration only describes the file.
    if start is not None and end is None and (duration := time("duration")) is not None:
        end = start + duration
    elif end is not None and "start" not in row and (duration := time("duration")) is not None:
        start = max(end - duration, 0)
    return start, end


def _seconds(text: str, title: str, mark: str | None) -> float:
    """A time in seconds, as [h:]mm:ss, or in milliseconds if the cell or its title says so."""
    if (clock := seconds_on_clock(text)) is not None:
        return clock
    if own := _WITH_UNIT.fullmatch(text):
        text, unit = own.groups()
    elif bracketed := re.search(r"[(\[](.*)[)\]]", title.casefold()):
        unit = heading(bracketed[1])
    else:
        unit = "ms" if heading(title).endswith(("ms", "msec")) else "s"
    if unit not in ("s", "sec", "secs", "seconds", "ms", "msec", "milliseconds"):
        raise InputError(f"the column {title!r} must be in seconds or milliseconds")
    value = number(text, mark)
    if value < 0:
        raise InputError(f"the time {text} is negative")
    return value / 1000 if unit.startswith("m") else value
