"""Manifests: tables that list files, or parts of recordings, with their labels."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from recognizer.corpus.formats import Format, identify, read_file, relabelled
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import Clip, Entry, Found, clean_boundaries, clean_name, cut, naming
from recognizer.corpus.tables.cuts import TIME_HEADINGS, span, with_cuts
from recognizer.corpus.tables.delimited import Table, cell, find_table, number
from recognizer.corpus.tables.spreadsheets import plain_text
from recognizer.errors import InputError

HEADINGS = {
    "path": ["path", "filepath", "file", "filename", "audio", "wav"],
    "label": ["label", "class", "word", "text", "transcript", "transcription", "sentence"],
    "speaker": ["speaker", "writer", "speakerid", "writerid", "participant", "talker"],
    "boundaries": ["boundaries"],
    **TIME_HEADINGS,
}


def find_manifest(text: str) -> Table | None:
    return find_table(text, HEADINGS, {"path", "label"})


def read_manifest(path: Path, table: Table, reading: Reading) -> Iterator[Found]:
    if _lists_recordings(path.parent, table):
        table = with_cuts(table)
    mark = table.decimal_mark("start", "end", "duration")
    for line, cells in table.rows():
        if len(cells) == 1 and cells[0].startswith("#"):
            continue
        try:
            with naming(f"{path}:{line}"):
                yield from _row_entries(path.parent, table, table.named(cells), mark, reading)
        except InputError as error:
            yield error


def _lists_recordings(folder: Path, table: Table) -> bool:
    """By the first file that is there. Beside ink, columns such as 'xmin' are not times."""
    for _, cells in table.rows():
        with suppress(InputError, OSError):
            return identify(locate(folder, cell(cells, table.columns["path"]))) is Format.AUDIO
    return True


def _row_entries(
    folder: Path, table: Table, row: dict[str, str], mark: str | None, reading: Reading
) -> list[Entry]:
    for column in ("path", "label"):
        if not row[column]:
            raise InputError(f"the row has no {column}")
    if any("\n" in cell for cell in row.values()):
        raise InputError("a value runs over several lines; is a quote left open?")
    row = {name: plain_text(text) for name, text in row.items()}
    file = locate(folder, row["path"])
    cuts = clean_boundaries(
        [number(at, "," if "," in at else ".") for at in row.get("boundaries", "").split()]
    )
    entries = []
    for found in relabelled(read_file(file, reading), row["label"]):
        if isinstance(found, InputError):
            raise found
        speaker = clean_name(row.get("speaker")) or found.speaker
        entries.append(replace(found, speaker=speaker, boundaries=cuts or found.boundaries))

    start, end = span(table, row, mark)
    if start is None and end is None:
        return entries
    if not isinstance(entries[0].sample, Clip):
        raise InputError(f"start and end apply to recordings, and {file} is not one")
    return [cut(entries[0], file, start, end)]


def locate(folder: Path, name: str) -> Path:
    """The file that a row names, written on Windows or with its accents composed otherwise."""
    if "\0" in name:
        raise InputError("the path holds a null character")
    slashed = name.replace("\\", "/")
    spellings = (slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")), name)
    for spelling in spellings:
        if (folder / spelling).exists():
            return folder / spelling
    raise InputError(f"{folder / slashed}: no such file (paths are relative to the manifest)")
