"""Manifests: tables that list files, or parts of recordings, with their labels."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from recognizer.corpus.formats import Reading, read_file, relabelled
from recognizer.corpus.records import Clip, Entry, Found, clean_boundaries, clean_name, naming
from recognizer.corpus.tables.delimited import Table, find_table, heading, number, words
from recognizer.errors import InputError


def _timed(*stems: str) -> list[str]:
    units = ("", "s", "sec", "secs", "seconds", "ms")
    return [stem + time + unit for stem in stems for time in ("", "time") for unit in units]


HEADINGS = {
    "path": ["path", "filepath", "file", "filename", "audio", "wav"],
    "label": ["label", "class", "word"],
    "speaker": ["speaker", "writer", "speakerid", "writerid"],
    "start": _timed("start", "begin", "onset"),
    "end": _timed("end", "stop"),
    "offset": _timed("offset"),
    "duration": _timed("duration"),
    "boundaries": ["boundaries"],
}
_TIME_WORDS = {
    "start": {"start", "begin", "onset", "from", "tmin", "tstart"},
    "end": {"end", "stop", "to", "tmax", "tend"},
}
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")


def find_manifest(text: str) -> Table | None:
    return find_table(text, HEADINGS, {"path", "label"})


def read_manifest(path: Path, table: Table, reading: Reading) -> Iterator[Found]:
    table = _with_times(table)
    mark = table.decimal_mark("start", "end", "duration")
    for line, cells in table.rows():
        if len(cells) == 1 and cells[0].startswith("#"):
            continue
        try:
            with naming(f"{path}:{line}"):
                entries = _row_entries(path.parent, table, table.named(cells), mark, reading)
        except InputError as error:
            yield error
        else:
            yield from entries


def _with_times(table: Table) -> Table:
    """Settle which columns cut the recordings. One that is overlooked would leave them whole."""
    columns = dict(table.columns)
    if (offset := columns.pop("offset", None)) is not None:
        # An offset is into the file, unless it is the counterpart of an onset.
        columns.setdefault("end" if "start" in columns else "start", offset)
    for _, cells in islice(table.rows(), 1):
        for place, title in table.other_titles.items():
            numeric = re.fullmatch(r"[\d.,]+", "".join(cells[place : place + 1]))
            for name in _TIME_WORDS.keys() - columns.keys():
                if numeric and words(title) & _TIME_WORDS[name]:
                    raise InputError(
                        f"the column {title!r} seems to cut the recordings; give it in seconds "
                        f"and name it {name!r}, or else remove it"
                    )
    return replace(table, columns=columns)


def _row_entries(
    folder: Path, table: Table, row: dict[str, str], mark: str | None, reading: Reading
) -> list[Entry]:
    for column in ("path", "label"):
        if not row[column]:
            raise InputError(f"the row has no {column}")
    if any("\n" in cell for cell in row.values()):
        raise InputError("a value runs over several lines; is a quote left open?")
    file = _locate(folder, row["path"])
    cuts = clean_boundaries(
        [number(cut, "," if "," in cut else ".") for cut in row.get("boundaries", "").split()]
    )
    entries = []
    for found in relabelled(read_file(file, reading), row["label"]):
        if isinstance(found, InputError):
            raise found
        speaker = clean_name(row.get("speaker")) or found.speaker
        entries.append(replace(found, speaker=speaker, boundaries=cuts or found.boundaries))

    start, end = _span(table, row, mark)
    if start is None and end is None:
        return entries
    if not isinstance(entries[0].sample, Clip):
        raise InputError(f"start and end apply to recordings, and {file} is not one")
    if end is not None and end <= (start or 0):
        raise InputError(f"the end, {end:g} s, is not after the start, {start or 0:g} s")
    span = f"{start or 0:.10g}-{'' if end is None else f'{end:.10g}'}"
    return [replace(entries[0], sample=Clip(file, start, end), source=f"{file}@{span}")]


def _span(table: Table, row: dict[str, str], mark: str | None) -> tuple[float | None, float | None]:
    def time(name: str) -> float | None:
        cell = row.get(name)
        return _seconds(cell, table.header[table.columns[name]], mark) if cell else None

    start, end = time("start"), time("end")
    # Without a start, a duration only describes the file.
    if start is not None and end is None and (duration := time("duration")) is not None:
        end = start + duration
    return start, end


def _locate(folder: Path, name: str) -> Path:
    """The file that a row names, written on Windows or with its accents composed otherwise."""
    if "\0" in name:
        raise InputError("the path holds a null character")
    slashed = name.replace("\\", "/")
    spellings = (slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")), name)
    for spelling in spellings:
        if (folder / spelling).exists():
            return folder / spelling
    raise InputError(f"{folder / slashed}: no such file (paths are relative to the manifest)")


def _seconds(cell: str, title: str, mark: str | None) -> float:
    """A time in seconds, as [h:]mm:ss, or in milliseconds if the column's title says so."""
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    unit = re.search(r"[(\[](.*)[)\]]", title.casefold())
    unit_name = heading(unit[1]) if unit else "ms" if heading(title).endswith("ms") else "s"
    if unit_name not in ("s", "sec", "secs", "seconds", "ms", "milliseconds"):
        raise InputError(f"the column {title!r} must be in seconds or milliseconds")
    value = number(cell, mark)
    if value < 0:
        raise InputError(f"the time {cell} is negative")
    return value / 1000 if unit_name.startswith("m") else value
