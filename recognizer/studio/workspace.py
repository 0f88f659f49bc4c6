"""The corpus that is open in the studio. Every change is on disk before it is acknowledged."""

import hashlib
import os
import platform
import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from recognizer.corpus import Clip, edits
from recognizer.corpus.edits import Edit
from recognizer.corpus.kinds import KINDS, is_synthetic, kind_of
from recognizer.corpus.loading import named, read_originals, sift
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import REJECT, Entry, Found, clean_name
from recognizer.errors import InputError
from recognizer.studio.classes import Classes
from recognizer.studio.folder import StudioFolder
from recognizer.studio.media import to_bytes
from recognizer_features.samples import Audio, Ink

KIND_NAMES = {"audio": "recordings", "ink": "drawings"}
_TAKE_STEM = re.compile(r"[0-9a-f][0-9a-f-]{7,63}")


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


class _Dissolved(NamedTuple):
    """A class as it was before it was removed or merged."""

    label: str
    classes: Classes
    takes: list[Take]


class Workspace:
    """A folder, manifest or file of ink, with what the studio has added to it.

    Readers take no lock, so `takes` and `classes` are replaced and never changed. `revision`
    rises each time.
    """

    def __init__(self, path: Path, reading: Reading | None = None) -> None:
        self.path, self.folder = path, StudioFolder(edits.studio_folder(path))
        self.id = _id(f"{platform.node()} {path.resolve()}")
        self.revision = 0
        self.takes: dict[str, Take] = {}
        reading = edits.remembering(path, reading or Reading())
        self._originals = named(read_originals(path, reading), reading) if path.exists() else []
        self._reading = {key: value for key in edits.REMEMBERED if (value := getattr(reading, key))}
        self._lock = threading.Lock()
        self._dissolved: dict[str, _Dissolved] = {}
        self._load()
        if self.problems and not self.takes:
            raise InputError("\n".join(self.problems))
        if any(KINDS[kind_of(take.entry.sample)].raw for take in self.takes.values()):
            raise InputError(f"{path}: the studio opens recordings and ink, not frames or symbols")
        if not self.folder.read_only:
            self.folder.claim()
            if self.takes and self._reading != self._edits.reading:
                with suppress(OSError):  # A full disk must not keep a corpus from opening.
                    self._save()

    @property
    def kind(self) -> str | None:
        """Either "audio" or "ink"; None until one is chosen for a new corpus."""
        for take in self.takes.values():
            return kind_of(take.entry.sample)
        return self._edits.kind

    @property
    def spoken(self) -> bool:
        return (kind := self.kind) is not None and KINDS[kind].sampled

    @property
    def kept(self) -> list[Take]:
        return [take for take in self.takes.values() if not take.deleted]

    @property
    def counts(self) -> Counter[str]:
        """Takes of each label, `REJECT` included."""
        return Counter(take.label for take in self.kept)

    def obstacle(self) -> str | None:
        """Why nothing could be saved just now, if that is so."""
        try:
            with self._editing():
                return None
        except (InputError, OSError) as error:
            return str(error)

    def take(self, take_id: str) -> Take:
        if take_id not in self.takes:
            raise InputError("that take is no longer in the corpus")
        return self.takes[take_id]

    def choose_kind(self, kind: str) -> None:
        with self._editing():
            self._check_kind(kind)
            self._save(kind=kind)

    def add_class(self, name: str) -> str:
        """Gives its id."""
        with self._editing():
            label = self.classes.new_name(name, self.spoken)
            self._save(self.classes.adding(label))
            return self.classes.id_of[label]

    def rename_class(self, class_id: str, name: str) -> None:
        with self._editing():
            label = self._ordinary_class(class_id)
            name = self.classes.without(label).new_name(name, self.spoken)
            changes = {take.name: self._edit(take, label=name) for take in self._takes_of(label)}
            self._save(self.classes.renaming(label, name), changes)

    def merge_class(self, class_id: str, into_id: str) -> None:
        with self._editing():
            label, into = self._ordinary_class(class_id), self.classes.label(into_id)
            if into != label:
                self._dissolve(class_id, self.classes.merging(label, into), label=into)

    def remove_class(self, class_id: str) -> None:
        """Its takes are deleted, and so can also be restored one by one."""
        with self._editing():
            label = self._ordinary_class(class_id)
            self._dissolve(class_id, self.classes.without(label), deleted=True)

    def restore_class(self, class_id: str) -> None:
        """Undo the merging or the removal of a class."""
        with self._editing():
            if class_id not in self._dissolved:
                raise InputError("that can no longer be undone")
            label, before, takes = self._dissolved[class_id]
            changes = {t.name: self._edit(t, label=label, deleted=t.deleted) for t in takes}
            self._save(self.classes.restoring(label, before), changes)
            del self._dissolved[class_id]

    def change(
        self,
        take_id: str,
        *,
        class_id: str | None = None,
        speaker: str | None = None,
        deleted: bool | None = None,
    ) -> None:
        """Correct, delete or restore a take. An empty `speaker` drops the name given here."""
        with self._editing():
            take = self.take(take_id)
            fields: dict[str, Any] = {} if deleted is None else {"deleted": deleted}
            if class_id is not None:
                fields["label"] = self.classes.label(class_id)
            if speaker is not None:
                fields["speaker"] = clean_name(speaker.strip())
            self._save(changes={take.name: self._edit(take, **fields)})

    def add(
        self,
        sample: Audio | Ink,
        stem: str,
        class_id: str,
        speaker: str = "",
        span: tuple[float, float] | None = None,
    ) -> Take:
        """Save a take in a file named `stem`. Saving it again changes nothing.

        The sender names it, since only the sender can tell a repeated request from a new take.
        With a `span`, the take is those seconds of a recording, and the rest is what surrounded it.
        """
        if not _TAKE_STEM.fullmatch(stem):
            raise InputError("a take's name must be made of hexadecimal digits and hyphens")
        kind = kind_of(sample)
        name, content = stem + edits.TAKE_SUFFIXES[kind], to_bytes(sample)
        with self._editing():
            self._check_kind(kind)
            if self.folder.read(name) not in (None, content):
                raise InputError("another take has that name")
            if _id(name) not in self.takes:
                label, person = self.classes.label(class_id), clean_name(speaker.strip())
                edit = Edit(label, person, span=span, synthetic=is_synthetic(sample))
                # The label goes first: without its file it is harmless, but not the reverse.
                self._save(changes={name: edit}, kind=kind)
                self.folder.write(name, content)
                file = self.folder.path / name
                kept = Clip(file) if KINDS[kind].sampled else sample
                take = self._take(name, Entry(str(file), kept))
                self._publish(self.takes | {take.id: take})
            return self.takes[_id(name)]

    @contextmanager
    def _editing(self) -> Iterator[None]:
        """One change at a time, on top of whatever an editor or an earlier studio has saved."""
        with self._lock:
            self.folder.claim()
            if self.folder.read(edits.LABELS_FILE) != self._on_disk:
                self._load()
            yield

    def _load(self) -> None:
        on_disk = self.folder.read(edits.LABELS_FILE)
        self._edits, listed = edits.match_edits(self.path, self._originals)
        takes = [self._take(name, item) for name, item in listed if isinstance(item, Entry)]
        errors: list[Found] = [
            item for name, item in listed if isinstance(item, InputError) and self._is_kept(name)
        ]
        usable, self.problems = sift([*errors, *(take.entry for take in takes)])
        sources = {entry.source for entry in usable}
        self._publish({take.id: take for take in takes if take.entry.source in sources})
        self._on_disk = on_disk

    def _save(
        self,
        classes: Classes | None = None,
        changes: Mapping[str, Edit] | None = None,
        kind: str | None = None,
    ) -> None:
        classes, changes = classes or self.classes, changes or {}
        samples = {**self._edits.samples, **changes}
        updated = edits.Edits(
            kind or self.kind,
            classes.labels,
            {name: e for name, e in samples.items() if e.label or e.speaker or e.deleted},
            self._reading,
            dict(classes.ids),
        )
        content = updated.to_bytes()
        self.folder.write(edits.LABELS_FILE, content)
        self._edits, self._on_disk = updated, content
        changed = (take for take in self.takes.values() if take.name in changes)
        self._publish(self.takes | {t.id: self._take(t.name, t.original) for t in changed})

    def _publish(self, takes: dict[str, Take]) -> None:
        in_use = (take.label for take in takes.values() if not take.deleted)
        self.classes = Classes.of([*self._edits.classes, *in_use], self._edits.class_ids)
        self.takes = takes
        self.revision += 1

    def _is_kept(self, name: str) -> bool:
        return not self._edits.samples.get(name, Edit()).deleted

    def _take(self, name: str, original: Entry) -> Take:
        edit = self._edits.samples.get(name)
        entry = edit.applied(original) if edit else original
        return Take(_id(name), name, original, entry, not self._is_kept(name))

    def _takes_of(self, label: str) -> list[Take]:
        return [take for take in self.takes.values() if take.label == label]

    def _edit(self, take: Take, **fields: Any) -> Edit:
        """The take's edit with new `fields`, less whatever its own file says already."""
        edit = self._edits.samples.get(take.name) or Edit(fingerprint=edits.mark(take.original))
        for key in ("label", "speaker"):
            if key in fields and fields[key] == getattr(take.original, key):
                fields[key] = None
        return replace(edit, **fields)

    def _dissolve(self, class_id: str, remaining: Classes, **fields: Any) -> None:
        label = self.classes.label(class_id)
        before = _Dissolved(label, self.classes, self._takes_of(label))
        self._save(remaining, {take.name: self._edit(take, **fields) for take in before.takes})
        self._dissolved[class_id] = before

    def _ordinary_class(self, class_id: str) -> str:
        label = self.classes.label(class_id)
        if label == REJECT:
            raise InputError("the examples to reject are not a class")
        return label

    def _check_kind(self, kind: str) -> None:
        if kind not in KIND_NAMES:
            raise InputError("a corpus is of audio or of ink")
        if self.takes and kind != self.kind:
            raise InputError(f"this corpus cannot hold {KIND_NAMES[kind]} as well")


def _id(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:20]
