"""Labels as rows of text: Audacity's label tracks, and what ELAN or a spreadsheet exports."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from recognizer.corpus.annotations.rows import (
    Rows,
    check_other_lines,
    ends_with_duration,
    is_time,
    mark_of,
    seconds,
    timed_rows,
)
from recognizer.corpus.annotations.tiers import Interval, Tier
from recognizer.corpus.manifest import HEADINGS
from recognizer.corpus.records import naming
from recognizer.corpus.tables.cuts import TIME_HEADINGS, span
from recognizer.corpus.tables.delimited import HEADER_WITHIN_ROWS, Table, cell, heading
from recognizer.errors import InputError

_COLUMNS = {
    **TIME_HEADINGS,
    "label": ["label", "annotation", "class", "word", "text", "transcript", "transcription"],
    "tier": ["tier", "tiername"],
    "speaker": ["speaker", "participant"],
}
_TITLE_SEPARATORS = {"\t": "\t", ";": ";", "|": r"\|", ",": ",", " ": r"(?i) +(?![ (\[]|time\b)"}
# ELAN can give each time both on a clock and in seconds, and its header says which is which.
_ELAN_CLOCK = re.compile(r"\d\d:\d\d:\d\d\.\d{3}")
_ELAN_TIME_FORMAT = re.compile(r" - (hh:mm:ss\.ms|ss\.msec)\b")
# Whole numbers like these show no label file: TIMIT's transcripts start with sample counts.
_COUNTS = re.compile(r"\s*\d+( +\d+( |$)|,\d+(,|$))")
_ADVICE = "put a header above the rows that names the columns 'start', 'end' and 'label'"


def is_audacity(text: str) -> bool:
    lines = text.split("\n")[:HEADER_WITHIN_ROWS]
    rows = timed_rows(lines)
    if table := _header(lines, rows):
        return not {*map(heading, table.header)} & {*HEADINGS["path"]}  # That is a manifest.
    return any(_placed(cells) for line, cells in rows.items() if not _COUNTS.match(lines[line - 1]))


def audacity_tiers(text: str) -> list[Tier]:
    lines = text.replace("\ufeff", "").split("\n")
    rows = timed_rows(lines)
    if not (table := _header(lines, rows)):
        rows = {line: cells for line, cells in rows.items() if _placed(cells)}
    check_other_lines(lines, rows)
    tiers = defaultdict(list)
    for tier, interval in _by_header(rows, table) if table else _by_position(rows):
        if interval.label:
            tiers[tier].append(interval)
    return [Tier(name, intervals) for name, intervals in tiers.items()] or [Tier("", [])]


def _header(lines: Sequence[str], rows: Rows) -> Table | None:
    """The columns, if a line above the `rows` names those of their times, and some other."""
    for line_number, line in enumerate(lines[: min(*rows, HEADER_WITHIN_ROWS) if rows else 0], 1):
        line = _ELAN_TIME_FORMAT.sub("", line[:4096].removeprefix("#").strip(" "))
        for delimiter, pattern in _TITLE_SEPARATORS.items():
            titles = [title.strip('" ') for title in re.split(pattern, line)]
            names = [*map(heading, titles)]
            columns = {
                column: names.index(present[0])
                for column, choices in _COLUMNS.items()
                if (present := [name for name in choices if name in names])
            }
            table = Table("", delimiter, titles, line_number, columns)
            if "start" in columns and columns.keys() & {"end", "duration"} and _labels(table):
                return table
    return None


def _labels(table: Table) -> dict[int, str]:
    """The columns of labels, each with its tier's name. ELAN can give a column to each tier."""
    if "label" in table.columns:
        return {table.columns["label"]: ""}
    known = {name for names in _COLUMNS.values() for name in names} | {""}
    titles = {at: title for at, title in table.other_titles.items() if heading(title) not in known}
    return titles if len(titles) > 1 else dict.fromkeys(titles, "")


def _by_header(rows: Rows, table: Table) -> Iterator[tuple[str, Interval]]:
    places = [table.columns[name] for name in TIME_HEADINGS if name in table.columns]
    mark = mark_of([cell(cells, place) for cells in rows.values() for place in places])
    labels, width = _labels(table), len(table.header)
    for line_number, cells in rows.items():
        with naming(f"line {line_number}"):
            if any(cells[width:]) or (table.delimiter == " " and 3 <= len(cells) < width):
                raise InputError("its cells do not match the header's; put tabs between them")
            row = table.named(cells[:width])
            start, end = span(table, row, mark)
            if start is None or end is None:
                raise InputError("a time is missing")
        for place, tier in labels.items():
            interval = Interval(cell(cells, place), start, end, row.get("speaker") or None)
            yield tier or row.get("tier", ""), interval


def _placed(cells: list[str]) -> tuple[str, str, list[str]] | None:
    """The tier, the speaker and the cells from the start on, of a row that has no header.

    Only ELAN's rows, which show by their duration, have anything before the start.
    """
    first = next(at for at, each in enumerate(cells) if is_time(each))
    before, rest = cells[:first], cells[first:]
    clocks = [bool(_ELAN_CLOCK.fullmatch(each)) for each in rest[:5]]
    if clocks[:4] == [True, False, True, False]:
        given = 6 if clocks[4:] == [True] else 4
        rest[:given] = rest[:given:2]
    if not any(before):
        return ("", "", rest) if is_time(rest[1]) else None
    if len(before) > 2 or not ends_with_duration(rest[:3]):
        return None
    return before[0], cell(before, 1), rest


def _by_position(rows: Rows) -> Iterator[tuple[str, Interval]]:
    placed = {line: parts for line, cells in rows.items() if (parts := _placed(cells))}
    timed = [cells for *_, cells in placed.values()]
    mark = mark_of([time for cells in timed for time in cells[:2]])
    # A lone third cell is a label, even if it is a number that equals the duration.
    durations = any(any(cells[3:]) for cells in timed) and all(
        ends_with_duration(cells[:3]) for cells in timed
    )
    for line_number, (tier, speaker, cells) in placed.items():
        label, *others = cells[3 if durations or tier else 2 :] or [""]
        with naming(f"line {line_number}"):
            if any(others):
                raise InputError(f"any of {len(others) + 1} cells could be the label; {_ADVICE}")
            start, end = (seconds(time, mark) for time in cells[:2])
        yield tier, Interval(label, start, end, speaker or None)


def audacity_bytes(intervals: Iterable[Interval]) -> bytes:
    return "".join(
        f"{each.start:.6f}\t{each.end:.6f}\t{each.label}\n" for each in intervals
    ).encode()
