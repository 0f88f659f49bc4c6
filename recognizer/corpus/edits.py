"""The takes and corrections that the studio keeps with a corpus, whose own files it never changes.

They lie in a folder of their own, with labels in a list and not in names of files.
"""

import json
import logging
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, cast

from recognizer.corpus.formats import read_file
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import Clip, Entry, Found, clean_name, naming
from recognizer.corpus.samples import fingerprint
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

logger = logging.getLogger(__name__)

LABELS_FILE = "labels.json"
TAKE_SUFFIXES = {"audio": ".wav", "ink": ".jsonl"}
_GONE = "(gone) "
# The options that are facts about a corpus's files, and so are the same for every command.
REMEMBERED = ("pattern", "y_axis", "tier")


def studio_folder(corpus: Path) -> Path:
    """Inside a corpus that is a folder; beside a manifest or a file of ink."""
    return Path(f"{corpus}.studio") if corpus.is_file() else corpus / "takes.studio"


def is_studio_folder(folder: Path) -> bool:
    return folder.suffix == ".studio" and (
        folder.stem == "takes" or folder.with_suffix("").is_file()
    )


@dataclass(frozen=True)
class Edit:
    """A take that the studio made or, with a `fingerprint`, a correction of the corpus's own.

    A take that was cut from other talk keeps some of it, and is the `span` of its file in seconds.
    That of a typed word is `synthetic`. A deleted one is an `orphan` if its class is gone, and
    another has taken the name.
    """

    label: str | None = None
    speaker: str | None = None
    deleted: bool = False
    fingerprint: str | None = None
    span: tuple[float, float] | None = None
    synthetic: bool = False
    orphan: bool = False

    def applied(self, entry: Entry) -> Entry:
        label, speaker = self.label or entry.label, self.speaker or entry.speaker
        if (self.span or self.synthetic) and isinstance(entry.sample, Clip):
            start, end = self.span or (None, None)
            clip = Clip(entry.sample.path, start, end, synthetic=self.synthetic)
            entry = replace(entry, sample=clip)
        return replace(entry, label=label, speaker=speaker)


@dataclass(frozen=True)
class Dissolved:
    """A class as it was at the `time` when it was removed, or merged `into` another label.

    `place` is that in the list of classes, and `twins` were those that differed only in case.
    """

    time: str
    label: str
    into: str | None
    ids: list[str]
    place: int
    twins: list[str]
    takes: list[str]


@dataclass(frozen=True)
class Edits:
    """`samples` go by a take's file name, or by a corrected sample's place in the corpus.

    `reading` holds the options that the studio opened the corpus with. `class_ids` has the label
    that each of the studio's ids now stands for. `history` is what can be undone, oldest first.
    """

    kind: str | None = None
    classes: tuple[str, ...] = ()
    samples: dict[str, Edit] = field(default_factory=dict)
    reading: dict[str, str] = field(default_factory=dict)
    class_ids: dict[str, str] = field(default_factory=dict)
    history: tuple[Dissolved, ...] = ()

    @classmethod
    def read(cls, folder: Path) -> "Edits":
        file = folder / LABELS_FILE
        if not file.exists():
            return cls()
        with naming(file):
            try:
                record = json.loads(read_text(file))
                orphans = record.get("orphans", ())
                samples = {name: _edit(**each) for name, each in record["samples"].items()}
                samples |= {x: replace(samples[x], orphan=True) for x in orphans if x in samples}
                classes = tuple(filter(None, map(clean_name, record["classes"])))
                reading = {key: str(value) for key, value in record.get("reading", {}).items()}
                ids = {key: str(label) for key, label in record.get("class_ids", {}).items()}
                history = tuple(Dissolved(**each) for each in record.get("history", ()))
                if record["kind"] in (None, *TAKE_SUFFIXES) and reading.keys() <= {*REMEMBERED}:
                    Reading(**cast(Any, reading))
                    return cls(record["kind"], classes, samples, reading, ids, history)
            except json.JSONDecodeError as error:
                raise InputError(f"not valid JSON at line {error.lineno}: {error.msg}") from None
            except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
                pass
            raise InputError("this is not a list of labels as the studio writes it")

    def to_bytes(self) -> bytes:
        samples = {
            name: {key: value for key, value in asdict(edit).items() if value and key != "orphan"}
            for name, edit in self.samples.items()
        }
        record: dict[str, Any] = {"kind": self.kind, "classes": self.classes, "samples": samples}
        optional = {
            "reading": self.reading,
            "class_ids": self.class_ids,
            "history": [*map(asdict, self.history)],
            # Apart, since earlier releases refuse a sample that has a key unknown to them.
            "orphans": [name for name, edit in self.samples.items() if edit.orphan],
        }
        record |= {key: value for key, value in optional.items() if value}
        # For an undecodable byte of a file's name, Python's escape is JSON's too.
        return json.dumps(record, ensure_ascii=False, indent=1).encode(errors="backslashreplace")


def _edit(label: Any = None, speaker: Any = None, deleted: Any = False, **rest: Any) -> Edit:
    if not isinstance(deleted, bool) or not isinstance(rest.get("fingerprint", ""), str):
        raise TypeError
    if "span" in rest:
        start, end = rest["span"] = tuple(map(float, rest["span"]))
        if not 0 <= start < end:
            raise ValueError
    return Edit(clean_name(label), clean_name(speaker), deleted, **rest)


def remembering(corpus: Path, reading: Reading) -> Reading:
    """`reading`, with the studio's options and classes for this corpus where it has none."""
    saved = Edits.read(studio_folder(corpus)) if studio_folder(corpus).is_dir() else Edits()
    known: dict[str, Any] = {**saved.reading, "classes": saved.classes}
    return replace(reading, **{k: value for k, value in known.items() if not getattr(reading, k)})


def mark(entry: Entry) -> str:
    """The fingerprint that ties a correction to one sample."""
    return f"{fingerprint(entry.sample):016x}"


def with_edits(corpus: Path, originals: list[Found]) -> list[Found]:
    """What was found in `corpus`, corrected, and the studio's takes; nothing that was deleted."""
    if not studio_folder(corpus).is_dir():
        return originals
    edits, named = match_edits(corpus, originals)
    return [
        edit.applied(item) if isinstance(item, Entry) else item
        for name, item in named
        if not (edit := edits.samples.get(name, Edit())).deleted
    ]


def match_edits(corpus: Path, originals: list[Found]) -> tuple[Edits, list[tuple[str, Found]]]:
    """The edits, and every original and take under the name that they know it by."""
    folder = studio_folder(corpus)
    prefix = f"{folder.parent}{os.sep}"
    seen: Counter[str] = Counter()

    def name_of(item: Found) -> str:
        place = item.source.removeprefix(prefix) if isinstance(item, Entry) else ""
        name = unicodedata.normalize("NFC", place.replace(os.sep, "/"))
        seen[name] += 1  # A manifest may list one file twice.
        return name if seen[name] == 1 else f"{name} ({seen[name]})"

    named = [(name_of(item), item) for item in originals]
    entries = {name: item for name, item in named if isinstance(item, Entry)}
    return _followed(Edits.read(folder), entries, folder), [*named, *_takes(folder)]


def _takes(folder: Path) -> Iterator[tuple[str, Found]]:
    for file in sorted(folder.glob("[!.]*")):
        if file.suffix in TAKE_SUFFIXES.values():
            yield from ((file.name, item) for item in read_file(file, Reading()))


def _followed(edits: Edits, entries: dict[str, Entry], folder: Path) -> Edits:
    """Keep each correction with its sample, even if lines have since been added or removed.

    One whose sample is gone is kept under a name that matches nothing, in case it comes back.
    """

    @cache
    def drawings() -> dict[str, str]:
        return {mark(e): name for name, e in entries.items() if not isinstance(e.sample, Clip)}

    samples, lost, moved = {}, [], {}
    for saved, edit in edits.samples.items():
        name = saved
        if edit.fingerprint:
            name = name.removeprefix(_GONE)
            if name not in entries or mark(entries[name]) != edit.fingerprint:
                name = drawings().get(edit.fingerprint, _GONE + name)
            if name not in entries:
                lost.append(name.removeprefix(_GONE))
        samples[name], moved[saved] = edit, name
    if lost:
        message = "%s: %d correction(s) are for samples that have changed or gone, such as %s"
        logger.warning(message, folder / LABELS_FILE, len(lost), lost[0])
    history = (replace(x, takes=[moved.get(name, name) for name in x.takes]) for x in edits.history)
    return replace(edits, samples=samples, history=tuple(history))
