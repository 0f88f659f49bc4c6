"""Writing a recording's timed labels for Audacity, Praat, ELAN or a spreadsheet."""

import json
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recognizer.corpus.annotations.audacity import audacity_bytes
from recognizer.corpus.annotations.label_files import LabelFile, pair
from recognizer.corpus.annotations.tiers import Interval, Timed, unused_names
from recognizer.corpus.audio.codec import recording_seconds
from recognizer.corpus.records import naming
from recognizer.corpus.tables.spreadsheets import csv_bytes
from recognizer.errors import InputError, UsageError
from recognizer.runtime.outputs import check_output, is_unchanged_output, output_note, write_output
from recognizer.runtime.text import printable

FORMATS = {"audacity": ".txt", "textgrid": ".TextGrid", "eaf": ".eaf", "csv": ".csv"}
_DECIMALS = 6


class _Label(NamedTuple):
    label: str
    start: float
    end: float
    confidence: float | None


class _Note(NamedTuple):
    """What we put into a label file. Paths are from its folder, so that both can move together."""

    recording: str
    original: str | None
    tiers: dict[str, list[_Label]]


def annotation_paths(recordings: Sequence[Path], folder: Path, format: str) -> list[Path]:
    """A file in `folder` for each recording, of its stem. Namesakes keep their subfolders."""
    suffix = _suffix(format)
    names = [Path(recording.stem) for recording in recordings]
    if len(set(map(_folded, names))) < len(names):
        places = [Path(os.path.normpath(recording.absolute())) for recording in recordings]
        common = os.path.commonpath([place.parent for place in places])
        names = [place.relative_to(common).with_name(place.stem) for place in places]
    paths, taken = [], set[str]()
    for name in names:
        free = next(each for each in unused_names(str(name), ()) if _folded(each) not in taken)
        taken.add(_folded(free))
        paths.append(folder / f"{free}{suffix}")
    return paths


def _folded(name: str | Path) -> str:
    """Some file systems tell neither letter case nor Unicode forms apart."""
    return unicodedata.normalize("NFC", str(name)).casefold()


class Originals:
    """Finds the label files that may be a recording's own, and lists each folder only once."""

    def __init__(self) -> None:
        self._folders: dict[tuple[Path, str], dict[str, list[Path]]] = {}

    def of(self, recording: Path, suffix: str) -> list[Path]:
        if (key := (recording.parent, suffix.lower())) not in self._folders:
            with naming(recording.parent):
                self._folders[key] = self._by_name(*key)
        names = recording.stem, recording.name, recording.resolve().name
        return sorted(
            {file for name in names for file in self._folders[key].get(_folded(name), ())}
        )

    @staticmethod
    def _by_name(folder: Path, suffix: str) -> dict[str, list[Path]]:
        """Each file under its own stem, and an ELAN file under the names of its media too."""
        files = defaultdict(list)
        for file in (file for file in folder.glob("[!.]*") if file.suffix.lower() == suffix):
            files[_folded(file.stem)].append(file)
            if suffix == FORMATS["eaf"]:
                from recognizer.corpus.annotations.elan import read_links

                with suppress(InputError, OSError):
                    for place in {place for link in read_links(file) for place in link.places}:
                        files[_folded(Path(os.path.realpath(place)).name)].append(file)
        return files


def check_annotations(
    path: Path, recording: Path, tiers: Collection[str], format: str, *, force: bool = False
) -> None:
    """Refuse, before the long work, a `path` where writing these `tiers` would lose labels."""
    check_output(path, force=force)
    _kept_tiers(path, recording, tiers, format, force)


def _kept_tiers(
    path: Path, recording: Path, names: Collection[str], format: str, force: bool
) -> dict[str, list[_Label]]:
    """The tiers that earlier runs wrote at `path`, and that a new file there has to keep."""
    if (noted := output_note(path) if path.is_file() else None) is None:
        return {}
    note = _Note(*json.loads(noted)) if noted else None
    if note is None:
        loss = "may hold the labels of another recording"
    elif not _is_same(path.parent / note.recording, recording):
        loss = f"holds the labels of another recording, {_shown(path, note.recording)}"
    elif note.original and not (path.parent / note.original).exists():
        loss = f"holds the tiers of {_shown(path, note.original)}, which is gone"
    elif format != "audacity":
        return {name: [_Label(*each) for each in labels] for name, labels in note.tiers.items()}
    elif others := [name for name, labels in note.tiers.items() if labels and name not in names]:
        loss = f"holds the {others[0]!r} labels, and only textgrid, eaf and csv keep several tiers"
    else:
        return {}
    if force:
        return {}
    raise InputError(f"{path}: this file {loss}; write elsewhere, or give --force")


def _is_same(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve() or (
        one.exists() and other.exists() and one.samefile(other)
    )


def _shown(output: Path, name: str) -> str:
    return os.path.normpath(output.parent / name)


def write_annotations(
    path: str | Path,
    recording: str | Path,
    tiers: Mapping[str, Sequence[Timed]],
    format: str = "audacity",
    *,
    force: bool = False,
    originals: Originals | None = None,
) -> None:
    """Write `tiers`, such as `{"words": transcript.words}`, as the labels of `recording`.

    If the recording has a TextGrid or an ELAN file and that is the `format`, the result is a copy
    of it with the new tiers. What we wrote at `path` before keeps its tiers of other names.
    `force` replaces a file that would be lost, but never that original.
    Calls for many recordings of one folder should share their `originals`.
    """
    path, recording, suffix = Path(path), Path(recording), _suffix(format)
    original = None
    if format in ("textgrid", "eaf"):
        original = _original(recording, path, (originals or Originals()).of(recording, suffix))
    source = original.path if original else None
    if path.exists() and any(p and p.exists() and path.samefile(p) for p in (recording, source)):
        raise InputError(f"{path}: this is an original, which is never changed; write elsewhere")
    labels = _kept_tiers(path, recording, tiers, format, force)
    labels |= {name: [*map(_label, words)] for name, words in tiers.items()}
    plain = printable_tiers(labels)
    name = _relative(recording, path.parent)
    note = _Note(name, _relative(source, path.parent) if source else None, labels)
    seconds = recording_seconds(recording) if format == "textgrid" else 0.0
    with naming(source or path):
        if format == "textgrid":
            from recognizer.corpus.annotations.textgrid import textgrid_bytes

            data = textgrid_bytes(plain, seconds, source)
        elif format == "eaf":
            from recognizer.corpus.annotations.elan import elan_bytes

            data = elan_bytes(
                plain, recording, path.parent, source, original.origin if original else 0
            )
        elif format == "csv":
            data = _manifest(labels, name)
        else:
            data = audacity_bytes(each for intervals in plain.values() for each in intervals)
    write_output(path, data, force=force, note=json.dumps(note).encode())


def printable_tiers(tiers: Mapping[str, Sequence[Timed]]) -> dict[str, list[Interval]]:
    return {
        printable(name): [Interval(printable(each.label), each.start, each.end) for each in words]
        for name, words in tiers.items()
    }


def _suffix(format: str) -> str:
    if format not in FORMATS:
        raise UsageError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    return FORMATS[format]


def _label(word: Timed) -> _Label:
    start, end = (round(float(time), _DECIMALS) for time in (word.start, word.end))
    sure = getattr(word, "confidence", None)
    return _Label(word.label, start, end, None if sure is None else round(float(sure), _DECIMALS))


def _relative(file: Path, folder: Path) -> str:
    file, home = file.resolve(), folder.resolve()
    return (Path(os.path.relpath(file, home)) if file.anchor == home.anchor else file).as_posix()


def _original(recording: Path, output: Path, files: Sequence[Path]) -> LabelFile | None:
    """The recording's own among `files`. What an earlier run wrote at `output` is not one."""
    found = pair([recording], files)[0].get(recording, [])
    others = (
        each
        for each in found
        if each.path.resolve() != output.resolve() or not is_unchanged_output(output)
    )
    return next(others, None)


def _manifest(tiers: Mapping[str, Sequence[_Label]], recording: str) -> bytes:
    """A table that is also a corpus."""
    rows = [[recording, *each, tier] for tier, labels in tiers.items() for each in labels]
    return csv_bytes(["path", "label", "start", "end", "confidence", "tier"], rows)
