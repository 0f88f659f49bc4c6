"""Kaldi data folders: wav.scp and text, and perhaps segments and utt2spk."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from recognizer.corpus.manifest import locate
from recognizer.corpus.records import Clip, Entry, Found, attempt, clean_name, cut, naming
from recognizer.corpus.tables.delimited import number
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

# Kaldi's paths are relative to the recipe's folder, which is usually two above the data folder.
_RECIPE_WITHIN = 3


def is_kaldi_folder(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("wav.scp", "feats.scp"))


def read_kaldi(folder: Path) -> Iterator[Found]:
    """Each utterance, with its whole transcript as its label."""
    if not (folder / "wav.scp").is_file():
        raise InputError(f"{folder}: Kaldi's archives are not read; the folder needs a wav.scp")
    files, texts = _keyed_lines(folder / "wav.scp"), _keyed_lines(folder / "text")
    speakers = _keyed_lines(folder / "utt2spk") if (folder / "utt2spk").exists() else {}
    segments = _keyed_lines(folder / "segments") if (folder / "segments").exists() else None
    commands = [key for key, value in files.items() if value.endswith("|")]
    if commands:
        more = f", as are {len(commands) - 1} more" if commands[1:] else ""
        yield InputError(
            f"{folder / 'wav.scp'}: {commands[0]} is a command{more}, and commands are never run; "
            "list the recordings' paths (FLAC, SPHERE and MP3 need no converting)"
        )

    @cache
    def recording(key: str) -> Path:
        if key not in files:
            raise InputError(f"wav.scp has no recording {key}")
        return _recording(folder, files[key])

    def name_of(key: str) -> str:
        return key if segments is None else segments.get(key, "").partition(" ")[0]

    def utterance(source: str, key: str) -> Entry:
        if not texts.get(key):
            raise InputError("the file 'text' gives it no words")
        if segments is not None and key not in segments:
            raise InputError("the file 'segments' does not list it")
        file = recording(name_of(key))
        entry = Entry(str(file), Clip(file), clean_name(texts[key]), clean_name(speakers.get(key)))
        return entry if segments is None else cut(entry, file, *_part(segments[key]))

    for key in dict.fromkeys([*texts, *(files if segments is None else segments)]):
        if not files.get(name_of(key), "").endswith("|"):
            yield attempt(f"{folder}: utterance {key}", utterance, key)


def _keyed_lines(path: Path) -> dict[str, str]:
    """The rest of each line, by its first word."""
    lines: dict[str, str] = {}
    with naming(path):
        for line_number, line in enumerate(read_text(path).split("\n"), 1):
            if match := re.match(r"\s*(\S+)\s*(.*)", line.rstrip()):
                if match[1] in lines:
                    raise InputError(f"line {line_number} lists {match[1]} again")
                lines[match[1]] = match[2].replace("\t", " ")
    return lines


def _part(segment: str) -> tuple[float, float | None, int | None]:
    """The start, the end and the channel, as Kaldi's extract-segments takes them."""
    if not (fields := re.fullmatch(r"\S+ +(\S+) +(\S+)(?: +(\d{1,9}))?", segment)):
        raise InputError(
            "a segment must be a recording, a start, an end and perhaps a channel, counted from 0"
        )
    start, end = (number(time, "," if "," in time else ".") for time in fields.group(1, 2))
    return start, None if end == -1 else end, int(fields[3]) if fields[3] else None


def _recording(folder: Path, name: str) -> Path:
    if re.search(r"\.ark:\d+", name):
        raise InputError(f"{name} is a place in a Kaldi archive, and archives are not read")
    for home in (folder, *folder.resolve().parents[:_RECIPE_WITHIN], Path()):
        try:
            return locate(home, name)
        except (InputError, OSError):
            continue
    raise InputError(f"{name}: no such file, from the data folder, its recipe's or this one")
