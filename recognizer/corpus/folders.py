"""Folders as corpora. Labels come from a pattern, label files, the samples or subfolders."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from recognizer.corpus.annotations.label_files import holds_labels, pair, read_labels
from recognizer.corpus.annotations.sessions import holds_sessions
from recognizer.corpus.edits import is_studio_folder, studio_folder
from recognizer.corpus.formats import Format, identify, read_file, relabelled
from recognizer.corpus.manifest import find_manifest
from recognizer.corpus.patterns import Pattern
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import (
    REJECT,
    REJECT_LABELS,
    Clip,
    Entry,
    Found,
    changed,
    clean_name,
    naming,
    tidy,
)
from recognizer.corpus.text import read_text
from recognizer.errors import InputError
from recognizer.progress import track

logger = logging.getLogger(__name__)

_SYSTEM_NAMES = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "Icon\r", "report-recordings"}
_NO_LABELS = "no label file (.txt, .TextGrid, .eaf or .lab) of its name lies beside it"
_NOTE_SUFFIXES = {".txt", ".csv", ".tsv", ".json", ".xml"}
# What lies beside samples. A file of any other name that cannot be read is a problem.
_COMPANION = re.compile(
    r"(readme|licen[cs]e|copying|changelog)(\.txt)?|~\$.*|.*~"
    r"|.*\.(md|rst|pdf|docx?|lex|xlsx?|ods|html?|png|jpe?g|gif|svg|db|ini|toml|ya?ml|log|py|sh"
    r"|ipynb|hmm|zip|gz|bak|lnk|phn|wrd|aup3?|pkf?|asd|reapeaks|m3u8?"
    r"|lab|textgrid|eaf|pfsx|eaf\.\d+|mlf|scp)",
    re.IGNORECASE,
)


def folder_contents(root: Path, files: list[Path], reading: Reading) -> dict[Path, list[Found]]:
    """What each of the `files` below `root` holds, with the labels that are in it and no others."""
    reading = replace(reading, root=root)
    files = [file for file in files if not is_companion(file)]
    listing = track(files, "Listing files", len(files))
    return _without_notes(root, {file: list(read_file(file, reading)) for file in listing})


def is_companion(file: Path) -> bool:
    return bool(_COMPANION.fullmatch(file.name))


def read_folder(root: Path, reading: Reading) -> list[Found]:
    pattern = Pattern(reading.pattern) if reading.pattern else None
    files = list(walk(root))
    contents = folder_contents(root, files, reading)
    sessions = _sessions(root, files, contents, pattern, reading)
    found: list[Found] = []
    unmatched = []
    for file, items in (contents if sessions is None else sessions).items():
        parts = _parts_below(root, file)
        try:
            with naming(file):
                if _is_rejected(root, file):
                    found += changed(items, label=REJECT)
                elif pattern is None:
                    found += _by_folder(items, parts)
                elif (fields := pattern.match("/".join(parts))) is not None:
                    found += _by_pattern(items, fields)
                elif sessions is not None and not _is_recording(contents.get(file, [])):
                    found += items
                elif _has_samples(items):
                    unmatched.append("/".join(parts))
        except InputError as error:
            found.append(error)

    if pattern is None and sessions is None:
        _check_layout(root, found)
        return _without_conflicts(root, found)
    if pattern and unmatched:
        message = f"{root}: {len(unmatched)} file(s) do not match {pattern.text!r}, such as"
        if all(isinstance(item, Entry) and item.reject for item in found):
            raise InputError(f"{message} {unmatched[0]}")
        logger.warning("%s %s; they are left out", message, unmatched[0])
    return found


def _sessions(
    root: Path,
    files: list[Path],
    contents: dict[Path, list[Found]],
    pattern: Pattern | None,
    reading: Reading,
) -> dict[Path, list[Found]] | None:
    """`contents` with each recording cut by its label file, if the folder is labelled that way."""
    if pattern and pattern.gives_labels:
        return None
    files = [file for file in files if not _is_rejected(root, file)]
    recordings = [file for file in files if _is_recording(contents.get(file, []))]
    if not recordings and any(map(_has_samples, contents.values())):
        return None
    pairs, strays = pair(recordings, files)
    asked = pairs and (pattern or reading.tier)
    if not (asked or (strays and not recordings) or holds_sessions(root, recordings, pairs)):
        return None
    label_files = [each for found in pairs.values() for each in found]
    used = {path for each in label_files for path in (each.path, *each.companions)}
    sessions = {file: items for file, items in contents.items() if file not in used}
    for file in set(recordings) - used:
        sessions[file] = [InputError(f"{file}: {_NO_LABELS}")]
    for file in strays:
        sessions[file] = [InputError(f"{file}: its recording is not beside it, under its name")]
    for recording in track(pairs, "Reading labels", len(pairs)):
        sessions[recording] = read_labels(recording, pairs[recording], reading.tier)
    return sessions


def _is_recording(items: list[Found]) -> bool:
    return any(isinstance(item, Entry) and isinstance(item.sample, Clip) for item in items)


def _is_rejected(root: Path, file: Path) -> bool:
    folders = root.name, *_parts_below(root, file)[:-1]
    return any(tidy(name).lower() in REJECT_LABELS for name in folders)


def _parts_below(root: Path, file: Path) -> tuple[str, ...]:
    """Or only its name, if it lies elsewhere. `relative_to` would be a third of the listing."""
    depth = len(root.parts)
    below = file.anchor == root.anchor and file.parts[:depth] == root.parts
    return file.parts[depth:] if below else (file.name,)


def walk(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Files in an order that is the same on every system. Links are followed, but not in loops."""
    real = folder.resolve()
    if real in ancestors:
        return
    with naming(folder):
        paths = sorted(folder.iterdir(), key=lambda path: unicodedata.normalize("NFC", path.name))
    for path in paths:
        if path.name.startswith(".") or path.name in _SYSTEM_NAMES:
            continue
        if not path.is_dir():
            yield path
        elif is_studio_folder(path):
            if ancestors or path != studio_folder(folder):
                logger.warning("left out %s; to use it, give the corpus that it belongs to", path)
        elif not _is_unipen_includes(path):
            yield from walk(path, ancestors | {real})


def _is_unipen_includes(folder: Path) -> bool:
    return folder.name == "include" and any(folder.glob("*/*.doc"))


def _has_samples(items: list[Found]) -> bool:
    return any(isinstance(item, Entry) for item in items)


def _without_notes(root: Path, contents: dict[Path, list[Found]]) -> dict[Path, list[Found]]:
    """Drop transcripts and metadata: text that holds no sample, beside samples of another type.

    An unreadable file whose like are samples stays, to be reported.
    """
    usable = [file for file, items in contents.items() if _has_samples(items)]
    types = {(file.suffix.lower(), file.parent == root) for file in usable}
    has_samples = usable or studio_folder(root).is_dir()
    folders = {root, *(file.parent for file in usable)} if has_samples else set()
    notes = {
        file
        for file in contents
        if file.suffix.lower() in _NOTE_SUFFIXES
        and (file.suffix.lower(), file.parent == root) not in types
        and file.parent in folders
    }
    if inside := sorted(file for file in notes if file.parent != root and not holds_labels(file)):
        logger.warning("left out %d file(s) with no sample, such as %s", len(inside), inside[0])
    return {file: items for file, items in contents.items() if file not in notes}


def _by_folder(items: list[Found], parts: tuple[str, ...]) -> list[Found]:
    folder = clean_name(parts[0]) if len(parts) == 2 else None
    return [
        replace(item, label=folder) if isinstance(item, Entry) and item.label is None else item
        for item in items
    ]


def _by_pattern(items: list[Found], fields: dict[str, str]) -> list[Found]:
    if "label" in fields:
        items = relabelled(items, fields["label"])
    if "speaker" in fields:
        items = changed(items, speaker=clean_name(fields["speaker"]))
    return items


def _check_layout(root: Path, found: list[Found]) -> None:
    """Refuse, in one line, a folder that is not laid out as one subfolder a label."""
    entries = [item for item in found if isinstance(item, Entry) and not item.reject]
    labels = {entry.label for entry in entries} - {None}
    # Subfolders that no manifest beside them knows as labels are speakers, splits or sessions.
    listed = {
        file: given for file in sorted(root.glob("[!.]*")) if (given := _manifest_labels(file))
    }
    if listed and (len(labels) < 2 or all(map(labels.isdisjoint, listed.values()))):
        names = ", ".join(map(str, listed))
        raise InputError(f"{root}: give the manifest in place of the folder: {names}")
    if entries and not labels:
        example = Path(entries[0].source).relative_to(root).as_posix()
        raise InputError(
            f"{root}: files such as {example} have no label; give a folder with one subfolder a "
            "label, or a --pattern such as '{label}_{speaker}_{take}.wav' or '{speaker}/{label}/*'"
        )


def _manifest_labels(file: Path) -> set[str | None]:
    """The labels that `file` gives, if it is a manifest."""
    try:
        table = find_manifest(read_text(file)) if identify(file) is Format.TABLE else None
        if table is None:
            return set()
        place = table.columns["label"]
        return {clean_name(cell) for _, row in table.rows() for cell in row[place : place + 1]}
    except (InputError, OSError):
        return set()


def _without_conflicts(root: Path, found: list[Found]) -> list[Found]:
    """A file that was moved to another class's folder still holds its old label: ask which."""
    labels = {item.label for item in found if isinstance(item, Entry)}

    def checked(item: Found) -> Found:
        if isinstance(item, InputError) or item.reject or not item.label:
            return item
        source = Path(item.source)
        folder = tidy(source.parent.name)
        if source.parent.parent != root or folder == item.label or folder not in labels:
            return item
        return InputError(
            f"{item.source}: labelled {item.label!r} but in the folder of {folder!r}; "
            "correct it, or let folders decide with --pattern '{label}/*'"
        )

    return [checked(item) for item in found]
