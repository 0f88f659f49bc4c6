"""The corpus that is open in the studio. Every change is on disk before it is acknowledged."""

import hashlib
import os
import platform
import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from recognizer.corpus import Clip, edits
from recognizer.corpus.edits import Dissolved, Edit
from recognizer.corpus.kinds import KINDS, is_synthetic, kind_of
from recognizer.corpus.loading import named, read_originals, sift
from recognizer.corpus.names import speaker_spellings, spellings
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import REJECT, Entry, Found, clean_name
from recognizer.errors import InputError
from recognizer.studio.classes import Classes
from recognizer.studio.folder import StudioFolder
from recognizer.studio.media import to_bytes
from recognizer_features.samples import Audio, Ink

KIND_NAMES = {"audio": "recordings", "ink": "drawings"}
_HISTORY = 100  # merges and removals that can be undone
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
        self._people: dict[str, str] = {}  # the usual spelling of names that have several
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

    @property
    def history(self) -> tuple[Dissolved, ...]:
        return self._edits.history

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

    def check_kind(self, kind: str) -> None:
        if kind not in KIND_NAMES:
            raise InputError("a corpus is of audio or of ink")
        if self.takes and kind != self.kind:
            raise InputError(f"this corpus cannot hold {KIND_NAMES[kind]} as well")

    def choose_kind(self, kind: str) -> None:
        with self._editing():
            self.check_kind(kind)
            self._save(kind=kind)

    def add_class(self, name: str) -> str:
        """Gives its id."""
        with self._editing():
            label = self.classes.new_name(name, self.spoken)
            self._save(self.classes.adding(label), self._orphaning(label))
            return self.classes.id_of[label]

    def rename_class(self, class_id: str, name: str) -> None:
        with self._editing():
            label = self._ordinary_class(class_id)
            name = self.classes.without(label).new_name(name, self.spoken)
            if name == label:
                return
            changes = {take.name: self._edit(take, label=name) for take in self._takes_of(label)}
            self._save(self.classes.renaming(label, name), changes | self._orphaning(name))

    def merge_class(self, class_id: str, into_id: str) -> None:
        with self._editing():
            label, into = self._ordinary_class(class_id), self.classes.label(into_id)
            if into != label:
                self._dissolve(label, into)

    def remove_class(self, class_id: str) -> None:
        """Its takes are deleted, and so can also be restored one by one."""
        with self._editing():
            self._dissolve(self._ordinary_class(class_id), None)

    def restore_class(self, class_id: str, time: str = "") -> None:
        """Undo the merging or the removal of a class: that at `time`, or else the latest."""
        with self._editing():
            own = [x for x in self.history if class_id in x.ids[:1] and time in ("", x.time)]
            if not own:
                raise InputError("that can no longer be undone")
            gone = own[-1]
            history, names = [each for each in self.history if each is not gone], set(gone.takes)
            # Its takes now go by this label, but for those that were since given to other classes.
            label = self.classes.ids.get(class_id) or gone.label
            if not gone.into:  # One restored take brings a class back, and it may then be renamed.
                gone = replace(gone, label=label)
            heir, live = self._heir(gone.label), self.classes.current_id(class_id)
            if gone.into and not live:
                raise InputError("the class that it went into has been removed; undo that first")
            if heir in self.classes.labels and (gone.into or not live):
                raise InputError(f"there is now another class called “{heir}”; rename that first")
            takes = [t for t in self.takes.values() if t.name in names and t.label == label]
            fields: dict[str, Any] = {"label": gone.label} if gone.into else {"deleted": False}
            changes = {take.name: self._edit(take, orphan=False, **fields) for take in takes}
            self._save(self.classes.restoring(gone), changes, history=history)

    def change(
        self,
        take_id: str,
        *,
        class_id: str | None = None,
        speaker: str | None = None,
        deleted: bool | None = None,
    ) -> bool:
        """Correct, delete or restore a take, and say whether that made a difference.

        An empty `speaker` drops the name given here.
        """
        with self._editing():
            take = self.take(take_id)
            fields: dict[str, Any] = {} if deleted is None else {"deleted": deleted}
            if take.deleted and deleted is False:
                self._check_file(take)
                fields |= {"label": self._heir(take.label), "orphan": False}
            if class_id is not None:
                fields |= {"label": self.classes.label(class_id), "orphan": False}
            if speaker is not None:
                fields["speaker"] = self._person(speaker, take)
            self._save(changes={take.name: self._edit(take, **fields)})
            before, after = (
                (x.label, x.entry.speaker, x.deleted) for x in (take, self.take(take_id))
            )
            return before != after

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
            self.check_kind(kind)
            if self.folder.read(name) not in (None, content):
                raise InputError("another take has that name")
            if _id(name) not in self.takes:
                label, person = self.classes.label(class_id), self._person(speaker)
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
        entries = {name: item for name, item in listed if isinstance(item, Entry)}
        corrected = (self._saved(name).applied(entry) for name, entry in entries.items())
        self._people = speaker_spellings(entry.speaker for entry in corrected)
        takes = [self._take(*each) for each in entries.items()]
        errors: list[Found] = [
            x for name, x in listed if isinstance(x, InputError) and not self._saved(name).deleted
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
        history: Sequence[Dissolved] | None = None,
    ) -> None:
        classes, changes = classes or self.classes, changes or {}
        samples = {**self._edits.samples, **changes}
        updated = edits.Edits(
            kind or self.kind,
            classes.labels,
            {name: e for name, e in samples.items() if e.label or e.speaker or e.deleted},
            self._reading,
            dict(classes.ids),
            self.history if history is None else tuple(history[-_HISTORY:]),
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

    def _saved(self, name: str) -> Edit:
        return self._edits.samples.get(name) or Edit()

    def _take(self, name: str, original: Entry) -> Take:
        edit = self._edits.samples.get(name)
        entry = edit.applied(original) if edit else original
        if person := self._people.get(entry.speaker or ""):
            entry = replace(entry, speaker=person)
        return Take(_id(name), name, original, entry, self._saved(name).deleted)

    def _takes_of(self, label: str) -> list[Take]:
        named = (take for take in self.takes.values() if take.label == label)
        return [take for take in named if not self._saved(take.name).orphan]

    def _orphaning(self, name: str) -> dict[str, Edit]:
        """Keep the takes of a removed class of that name out of the next one to have it."""
        return {take.name: self._edit(take, orphan=True) for take in self._takes_of(name)}

    def _heir(self, label: str) -> str:
        """The class that has taken the place of one that is gone, or else the label itself."""
        twins = {twin for gone in self.history if gone.label == label for twin in gone.twins}
        classes = [each for each in self.classes.labels if each not in twins]
        return spellings([label], classes, spoken=self.spoken)[label]

    def _person(self, text: str, instead_of: Take | None = None) -> str | None:
        """The name, as the other takes of that person spell it."""
        name = clean_name(text.strip())
        known = [take.entry.speaker for take in self.takes.values() if take is not instead_of]
        # Counted twice, they outnumber the new spelling.
        return name and speaker_spellings([*known, *known, name]).get(name, name)

    def _check_file(self, take: Take) -> None:
        file = self.folder.path / take.name if take.original.label is None else None  # made here
        file = take.entry.sample.path if isinstance(take.entry.sample, Clip) else file
        if file and not file.exists():
            raise InputError(f"that take cannot be restored, since {file.name} is gone")

    def _edit(self, take: Take, **fields: Any) -> Edit:
        """The take's edit with new `fields`, less whatever its own file says already."""
        edit = self._edits.samples.get(take.name) or Edit(fingerprint=edits.mark(take.original))
        for key in ("label", "speaker"):
            if key in fields and fields[key] == getattr(take.original, key):
                fields[key] = None
        return replace(edit, **fields)

    def _dissolve(self, label: str, into: str | None) -> None:
        classes, takes = self.classes, [t for t in self._takes_of(label) if into or not t.deleted]
        gone = Dissolved(
            datetime.now(UTC).isoformat(),
            label,
            into,
            classes.ids_of(label),
            classes.labels.index(label),
            [x for x in classes.without(label).labels if x.casefold() == label.casefold()],
            [take.name for take in takes],
        )
        fields: dict[str, Any] = {"label": into} if into else {"deleted": True}
        changes = {take.name: self._edit(take, **fields) for take in takes}
        remaining = classes.merging(label, into) if into else classes.without(label)
        self._save(remaining, changes, history=[*self.history, gone])

    def _ordinary_class(self, class_id: str) -> str:
        label = self.classes.label(class_id)
        if label == REJECT:
            raise InputError("the examples to reject are not a class")
        return label


def _id(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:20]
