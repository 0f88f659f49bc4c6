"""The corpus that is open in the studio. Every change is on disk before it is acknowledged."""

import hashlib
import os
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from recognizer.corpus import Clip, edits
from recognizer.corpus.edits import Edit
from recognizer.corpus.loading import named, read_originals, sift
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import REJECT, REJECT_LABELS, Entry, Found, clean_name
from recognizer.errors import InputError
from recognizer.runtime.files import atomic_write
from recognizer.studio.media import to_bytes
from recognizer_features.samples import Audio, Ink

KIND_NAMES = {"audio": "recordings", "ink": "drawings"}


class Take(NamedTuple):
    """A sample as it now stands. The page knows it by `id`, and so never names a file."""

    id: str
    name: str
    original: Entry
    entry: Entry
    deleted: bool

    @property
    def label(self) -> str:
        return REJECT if self.entry.reject else str(self.entry.label)


class Workspace:
    """A folder, manifest or file of ink, with what the studio has added to it."""

    def __init__(self, path: Path, reading: Reading | None = None) -> None:
        self.path, self.folder = path, edits.studio_folder(path)
        reading = edits.remembering(path, reading or Reading())
        self._originals = named(read_originals(path, reading), reading) if path.exists() else []
        self._reading = {key: value for key in edits.REMEMBERED if (value := getattr(reading, key))}
        self._lock = threading.Lock()
        self.takes: dict[str, Take] = {}
        self._load()
        if self.problems and not self.takes:
            raise InputError("\n".join(self.problems))
        if any(not isinstance(take.entry.sample, Clip | Ink) for take in self.takes.values()):
            raise InputError(f"{path}: the studio opens recordings and ink, not frames or symbols")
        if self.takes and self._reading != self._edits.reading:
            with suppress(OSError):  # A corpus that cannot be written to can still be looked at.
                self._save(classes=list(self._edits.classes))

    @property
    def kind(self) -> str | None:
        """Either "audio" or "ink"; None until one is chosen for a new corpus."""
        for take in self.takes.values():
            return "ink" if isinstance(take.entry.sample, Ink) else "audio"
        return self._edits.kind

    @property
    def kept(self) -> list[Take]:
        return [take for take in self.takes.values() if not take.deleted]

    @property
    def counts(self) -> dict[str, int]:
        """Takes of each class, in the order of naming. Examples to reject are not a class."""
        counts = Counter(take.label for take in self.kept if take.label != REJECT)
        return {label: counts[label] for label in (*self._edits.classes, *counts)}

    def take(self, take_id: str) -> Take:
        if take_id not in self.takes:
            raise InputError("that take is no longer in the corpus; reload the page")
        return self.takes[take_id]

    def choose_kind(self, kind: str) -> None:
        with self._editing():
            self._check_kind(kind)
            self._save(kind=kind)

    def add_class(self, label: str) -> None:
        with self._editing():
            label = _class_name(label)
            if label in self.counts:
                raise InputError(f"there is already a class called “{label}”")
            self._save(classes=[*self.counts, label])

    def rename_class(self, label: str, name: str) -> None:
        with self._editing():
            name = _class_name(name)
            # Merging two classes could not be undone.
            if name != label and name in self.counts:
                raise InputError(f"there is already a class called “{name}”")
            takes = [take for take in self.takes.values() if take.label == label]
            self._change(takes, name, None, [name if c == label else c for c in self.counts])

    def remove_class(self, label: str) -> None:
        """Its takes are deleted, and so can be restored."""
        with self._editing():
            takes = [take for take in self.kept if take.label == label]
            self._change(takes, None, True, [other for other in self.counts if other != label])

    def change(self, take_id: str, label: str | None = None, deleted: bool | None = None) -> Take:
        """Relabel, delete or restore a take."""
        with self._editing():
            label = None if label is None else _label(label)
            self._change([self.take(take_id)], label, deleted, list(self.counts))
            return self.takes[take_id]

    def add(self, sample: Audio | Ink, label: str, speaker: str | None = None) -> Take:
        kind = "ink" if isinstance(sample, Ink) else "audio"
        edit = Edit(_label(label), clean_name(speaker))
        with self._editing():
            self._check_kind(kind)
            name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{edits.TAKE_SUFFIXES[kind]}"
            # The label goes first: without its file it is harmless, but not the reverse.
            self._save(kind=kind, changes={name: edit})
            file = self.writable(name)
            with atomic_write(file) as output:
                output.write(to_bytes(sample))
            take = self._take(name, Entry(str(file), sample if kind == "ink" else Clip(file)))
            self.takes = {**self.takes, take.id: take}
            return take

    def writable(self, name: str) -> Path:
        """The path of one of the studio's own files, unless a link would lead the write away."""
        file = self.folder / name
        for path in (self.folder, file):
            if path.is_symlink():
                raise InputError(f"{path}: this is a link, which the studio does not write through")
        self.folder.mkdir(parents=True, exist_ok=True)
        return file

    def _load(self) -> None:
        version = self._version_on_disk()
        self._edits, listed = edits.match_edits(self.path, self._originals)
        takes = [self._take(name, item) for name, item in listed if isinstance(item, Entry)]
        errors: list[Found] = [
            item for name, item in listed if isinstance(item, InputError) and self._is_kept(name)
        ]
        usable, self.problems = sift([*errors, *(take.entry for take in takes)])
        sources = {entry.source for entry in usable}
        # Readers take no lock, so this is replaced and never changed.
        self.takes = {take.id: take for take in takes if take.entry.source in sources}
        self._version = version

    def _is_kept(self, name: str) -> bool:
        return not self._edits.samples.get(name, Edit()).deleted

    def _take(self, name: str, original: Entry) -> Take:
        edit = self._edits.samples.get(name)
        take_id = hashlib.sha256(os.fsencode(name)).hexdigest()[:20]
        entry = edit.applied(original) if edit else original
        return Take(take_id, name, original, entry, not self._is_kept(name))

    def _version_on_disk(self) -> bytes | None:
        file = self.folder / edits.LABELS_FILE
        return file.read_bytes() if file.is_file() else None

    @contextmanager
    def _editing(self) -> Iterator[None]:
        """One change at a time, on top of whatever an editor or a second studio has saved."""
        with self._lock:
            if self._version_on_disk() != self._version:
                self._load()
            yield

    def _check_kind(self, kind: str) -> None:
        if kind not in KIND_NAMES:
            raise InputError("a corpus is of audio or of ink")
        if self.takes and kind != self.kind:
            raise InputError(f"this corpus cannot hold {KIND_NAMES[kind]} as well")

    def _change(
        self, takes: Sequence[Take], label: str | None, deleted: bool | None, classes: list[str]
    ) -> None:
        changes = {}
        for take in takes:
            edit = self._edits.samples.get(take.name) or Edit(fingerprint=edits.mark(take.original))
            if label is not None:
                edit = replace(edit, label=None if label == take.original.label else label)
            changes[take.name] = edit if deleted is None else replace(edit, deleted=deleted)
        self._save(classes=classes, changes=changes)
        self.takes = self.takes | {take.id: self._take(take.name, take.original) for take in takes}

    def _save(
        self,
        kind: str | None = None,
        classes: list[str] | None = None,
        changes: dict[str, Edit] | None = None,
    ) -> None:
        samples = self._edits.samples | (changes or {})
        updated = edits.Edits(
            kind or self.kind,
            tuple(self.counts if classes is None else classes),
            {name: edit for name, edit in samples.items() if edit.label or edit.deleted},
            self._reading,
        )
        content = updated.to_bytes()
        with atomic_write(self.writable(edits.LABELS_FILE)) as output:
            output.write(content)
        self._edits, self._version = updated, content


def _label(text: str) -> str:
    label = clean_name(text)
    if label is None or label.isspace():
        raise InputError("a class needs a name")
    return label


def _class_name(text: str) -> str:
    label = _label(text.strip())
    if label in REJECT_LABELS:
        raise InputError(f"“{label}” is kept for examples to reject; choose another name")
    return label
