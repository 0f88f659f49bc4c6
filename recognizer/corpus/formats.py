"""Telling a file's format from its content, and handing it to that format's reader."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from pathlib import Path

from recognizer.corpus import limits
from recognizer.corpus.arrays import read_npy
from recognizer.corpus.htk import htk_header, read_htk
from recognizer.corpus.ink.y_axis import oriented
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import Clip, Entry, Found, changed, clean_name, naming
from recognizer.corpus.text import decode, open_file
from recognizer.errors import InputError
from recognizer_features.samples import Ink


class Format(StrEnum):
    """Models store the names of the ink formats, with the y axis that each was read with."""

    AUDIO = auto()
    NPY = auto()
    HTK = auto()
    JSON = auto()
    XML = auto()
    ZINNIA = auto()
    UNIPEN = auto()
    TABLE = auto()


_OPENINGS = {
    Format.JSON: re.compile(r'(\s|(#|//).*)*+(\{|\[\s*[\[\]{"\d-])'),
    Format.XML: re.compile(r"\s*<"),
    Format.ZINNIA: re.compile(r"(\s|;.*)*+\(\s*character\b"),
    Format.UNIPEN: re.compile(r"\s*\.[A-Z][A-Z_]+\s"),
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def identify(path: Path) -> Format:
    """Whatever is not text is left to the audio decoder, which knows its own formats."""
    with open_file(path) as file:
        head = file.read(1024)
    if head.startswith(b"\x93NUMPY"):
        return Format.NPY
    if htk_header(head, path.stat().st_size):
        return Format.HTK
    if head.startswith(b"PK\3\4"):
        raise InputError("this is an archive, a workbook or a model; unpack it, or save it as CSV")
    text = decode(head, "replace")
    binary = len(_CONTROL.findall(text)) > 4 or 2 * text.count("\ufffd") > len(text)
    if binary or head.startswith(b"NIST_1A"):  # SPHERE audio starts with a page of text.
        return Format.AUDIO
    return next((kind for kind, start in _OPENINGS.items() if start.match(text)), Format.TABLE)


def is_recording(path: Path) -> bool:
    try:
        return identify(path) is Format.AUDIO
    except (InputError, OSError):
        return False


def read_file(path: Path, reading: Reading) -> Iterator[Found]:
    """Each sample in a file, or the error that stands for it. There is always at least one."""
    points = 0
    try:
        with naming(path):
            found, format = None, identify(path)
            y_axis = reading.y_axis or reading.y_axes.get(format)
            for found in _read(path, format, reading):
                if isinstance(found, Entry) and isinstance(found.sample, Ink):
                    points += sum(map(len, found.sample.strokes))
                    if points > limits.FILE_POINTS:
                        raise InputError(f"over the limit of {limits.FILE_POINTS:,} points a file")
                    if y_axis:
                        found = oriented(found, found.sample, format.value, y_axis)
                yield found
            if found is None:
                raise InputError("the file holds no samples")
    except InputError as error:
        yield error


def _read(path: Path, format: Format, reading: Reading) -> Iterable[Found]:
    if path.suffix.lower() in (".textgrid", ".eaf", ".lab"):
        raise InputError("this is a label file; as a corpus, give the folder with its recording")
    match format:  # Only the reader that is needed is imported.
        case Format.AUDIO:
            return [Entry(str(path), Clip(path))]
        case Format.JSON:
            from recognizer.corpus.ink.json_formats import read_json

            return read_json(path)
        case Format.UNIPEN:
            from recognizer.corpus.ink.unipen import read_unipen

            return read_unipen(path, reading.root)
        case Format.NPY:
            return [Entry(str(path), read_npy(path))]
        case Format.HTK:
            return [Entry(str(path), read_htk(path))]
        case Format.ZINNIA:
            from recognizer.corpus.ink.zinnia import read_zinnia

            return read_zinnia(path)
        case Format.XML:
            from recognizer.corpus.ink.xml_formats import read_xml

            return read_xml(path)
        case Format.TABLE:
            from recognizer.corpus.tables.frames import read_frame_table
            from recognizer.corpus.tables.points import read_ink_table

            return read_frame_table(path) if reading.raw else read_ink_table(path)


def relabelled(items: Iterable[Found], label: str) -> list[Found]:
    """One file's samples under a label that a manifest or a pattern gives to the whole file."""
    found = list(items)
    if len({item.label for item in found if isinstance(item, Entry)}) > 1:
        raise InputError(f"the file holds several labels, so it cannot all be {label!r}")
    return changed(found, label=clean_name(label))
