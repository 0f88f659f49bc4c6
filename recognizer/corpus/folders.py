"""Folders as corpora. Labels come from a pattern, from inside files, or from subfolders."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from recognizer.corpus.formats import Format, Reading, identify, read_file, relabelled
from recognizer.corpus.manifest import find_manifest
from recognizer.corpus.patterns import Pattern
from recognizer.corpus.records import Entry, Found, clean_name, naming
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

logger = logging.getLogger(__name__)

REJECT_FOLDERS = {"_background_noise_", "_silence_", "_unknown_", "_reject_"}
_SYSTEM_NAMES = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "Icon\r"}
# What lies beside samples. A file of any other name that cannot be read is a problem.
_COMPANION = re.compile(
    r"(readme|licen[cs]e|copying|notice|changelog)|~\$.*|.*~"
    r"|.*\.(md|rst|pdf|docx?|lex|xlsx?|ods|html?|png|jpe?g|gif|svg|db|ini|toml|ya?ml|log|py|sh"
    r"|ipynb|hmm|zip|gz|bak|lnk|lab|textgrid|phn|wrd|aup3?|pkf?|asd|reapeaks|m3u8?)",
    re.IGNORECASE,
)


def read_folder(root: Path, pattern: Pattern | None, reading: Reading) -> list[Found]:
    reading = replace(reading, root=root)
    with naming(root):
        files = list(_walk(root, frozenset()))
    found: list[Found] = []
    unmatched = []
    for file in files:
        parts = file.relative_to(root).parts
        try:
            with naming(file):
                if REJECT_FOLDERS.intersection(parts[:-1]):
                    found += [_with(item, reject=True) for item in _samples(file, reading)]
                elif pattern is None:
                    found += _by_folder(file, parts, reading)
                elif (fields := pattern.match("/".join(parts))) is not None:
                    found += _by_pattern(file, fields, reading)
                elif any(isinstance(item, Entry) for item in _samples(file, reading)):
                    unmatched.append("/".join(parts))
        except InputError as error:
            found.append(error)

    if pattern and unmatched:
        message = f"{root}: {len(unmatched)} files do not match {pattern.text!r}, such as"
        if not any(isinstance(item, Entry) and not item.reject for item in found):
            raise InputError(f"{message} {unmatched[0]}")
        logger.warning("%s %s; they are left out", message, unmatched[0])
    if pattern is None:
        _check_layout(root, files, found)
        return _without_conflicts(root, found)
    return found


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    """Files in an order that is the same on every system. Links are followed, but not in loops."""
    real = folder.resolve()
    if real in ancestors:
        return
    for path in sorted(folder.iterdir(), key=lambda path: unicodedata.normalize("NFC", path.name)):
        if path.name.startswith(".") or path.name in _SYSTEM_NAMES:
            continue
        if not path.is_dir():
            if not _COMPANION.fullmatch(path.name):
                yield path
        elif not _is_unipen_includes(path):
            yield from _walk(path, ancestors | {real})


def _is_unipen_includes(folder: Path) -> bool:
    return folder.name == "include" and any(folder.glob("*/*.doc"))


def _with(item: Found, **changes: object) -> Found:
    return replace(item, **changes) if isinstance(item, Entry) else item  # type: ignore[arg-type]


def _samples(file: Path, reading: Reading) -> list[Found]:
    """A file's samples; none if it is a note, a transcript or metadata beside a recording."""
    found = list(read_file(file, reading))
    if all(isinstance(item, InputError) for item in found) and _is_note(file, reading):
        return []
    return found


def _is_note(file: Path, reading: Reading) -> bool:
    if file.suffix.lower() == ".txt":
        return not reading.raw or file.parent == reading.root
    if file.suffix.lower() not in (".csv", ".tsv", ".json", ".xml"):
        return False
    recordings = (file.with_suffix(suffix) for suffix in (".wav", ".flac", ".mp3", ".m4a", ".ogg"))
    beside_classes = file.parent == reading.root and any(p.is_dir() for p in file.parent.iterdir())
    return beside_classes or any(map(Path.exists, recordings))


def _by_folder(file: Path, parts: tuple[str, ...], reading: Reading) -> list[Found]:
    folder = clean_name(parts[0]) if len(parts) == 2 else None
    return [
        replace(item, label=folder) if isinstance(item, Entry) and item.label is None else item
        for item in _samples(file, reading)
    ]


def _by_pattern(file: Path, fields: dict[str, str], reading: Reading) -> list[Found]:
    found = _samples(file, reading)
    if "label" in fields:
        found = relabelled(found, fields["label"])
    if "speaker" in fields:
        found = [_with(item, speaker=clean_name(fields["speaker"])) for item in found]
    return found


def _check_layout(root: Path, files: list[Path], found: list[Found]) -> None:
    """Refuse, in one line, a folder that is not laid out as one subfolder a label."""
    entries = [item for item in found if isinstance(item, Entry) and not item.reject]
    labels = {entry.label for entry in entries} - {None}
    if len(labels) < 2:
        manifests = [file for file in files if file.parent == root and _is_manifest(file)]
        if manifests:
            names = ", ".join(map(str, manifests))
            raise InputError(f"{root}: give the manifest in place of the folder: {names}")
    if entries and not labels:
        example = Path(entries[0].source).relative_to(root).as_posix()
        raise InputError(
            f"{root}: files such as {example} have no label; give a folder with one subfolder a "
            "label, or a --pattern such as '{label}_{speaker}_{take}.wav' or '{speaker}/{label}/*'"
        )


def _is_manifest(file: Path) -> bool:
    try:
        return identify(file) is Format.TABLE and find_manifest(read_text(file)) is not None
    except (InputError, OSError):
        return False


def _without_conflicts(root: Path, found: list[Found]) -> list[Found]:
    """A file that was moved to another class's folder still holds its old label: ask which."""
    labels = {item.label for item in found if isinstance(item, Entry)}

    def checked(item: Found) -> Found:
        if isinstance(item, InputError) or item.reject or not item.label:
            return item
        source = Path(item.source)
        folder = unicodedata.normalize("NFC", source.parent.name)
        if source.parent.parent != root or folder == item.label or folder not in labels:
            return item
        return InputError(
            f"{item.source}: labelled {item.label!r} but in the folder of {folder!r}; "
            "correct it, or let folders decide with --pattern '{label}/*'"
        )

    return [checked(item) for item in found]
