"""What the readers return: lazy recordings, single entries, and the corpus made of them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.corpus import limits
from recognizer.errors import InputError
from recognizer_features.samples import Ink, Sample

# Samples with these labels, or in folders of these names, are examples of what to reject.
REJECT_LABELS = frozenset({"_background_noise_", "_silence_", "_unknown_", "_reject_"})
REJECT = "_reject_"
_FLIP = np.array([1.0, -1.0])
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Clip:
    """A recording that has not been decoded yet, or its part from `start` to `end` seconds.

    `channel` takes one channel, counted from 0, in place of their mix.
    `synthetic` is as in `Audio`.
    """

    path: Path
    start: float | None = None
    end: float | None = None
    channel: int | None = None
    synthetic: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))


@dataclass(frozen=True, repr=False)
class Corpus:
    """Labelled samples, as parallel tuples. `sources` say where each came from, for messages.

    `rejects` are examples of what a model should not accept; they belong to no class.
    `boundaries` is empty, or has for each sample the user's own segment cuts or None.
    """

    samples: tuple[Sample | Clip, ...]
    labels: tuple[str, ...]
    speakers: tuple[str | None, ...]
    sources: tuple[str, ...]
    rejects: tuple[Sample | Clip, ...] = ()
    boundaries: tuple[tuple[float, ...] | None, ...] = ()

    @classmethod
    def of(cls, found: Sequence["Entry"]) -> "Corpus":
        entries = [entry for entry in found if not entry.reject]
        boundaries = tuple(entry.boundaries for entry in entries)
        return cls(
            samples=tuple(entry.sample for entry in entries),
            labels=tuple(str(entry.label) for entry in entries),
            speakers=tuple(entry.speaker for entry in entries),
            sources=tuple(entry.source for entry in entries),
            rejects=tuple(entry.sample for entry in found if entry.reject),
            boundaries=boundaries if any(boundaries) else (),
        )

    def __len__(self) -> int:
        return len(self.samples)

    def __add__(self, other: "Corpus") -> "Corpus":
        cuts = [each.boundaries or (None,) * len(each) for each in (self, other)]
        return Corpus(
            self.samples + other.samples,
            self.labels + other.labels,
            self.speakers + other.speakers,
            self.sources + other.sources,
            self.rejects + other.rejects,
            cuts[0] + cuts[1] if self.boundaries or other.boundaries else (),
        )

    def __repr__(self) -> str:
        return f"<Corpus of {len(self)} samples in {len(set(self.labels))} classes>"

    def subset(self, indices: Iterable[int]) -> "Corpus":
        """The samples at `indices`, in that order, with the same rejects."""
        chosen = list(indices)
        return replace(
            self,
            samples=tuple(self.samples[i] for i in chosen),
            labels=tuple(self.labels[i] for i in chosen),
            speakers=tuple(self.speakers[i] for i in chosen),
            sources=tuple(self.sources[i] for i in chosen),
            boundaries=tuple(self.boundaries[i] for i in chosen if self.boundaries),
        )


@dataclass(frozen=True)
class Entry:
    """One sample as a reader found it. `y_up` marks ink that has been turned over."""

    source: str
    sample: Sample | Clip
    label: str | None = None
    speaker: str | None = None
    y_up: bool = False
    boundaries: tuple[float, ...] | None = None

    @property
    def reject(self) -> bool:
        return (self.label or "").lower() in REJECT_LABELS


class SampleError(InputError):
    """What is wrong with one of a file's samples. The others can still be used."""

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


# Readers yield a bad sample's error and go on, so that all problems can be listed at once.
Found = Entry | InputError


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put `source` before the message of an input or system error raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {(error.strerror or str(error)).lower()}") from None


def attempt(source: str, read: Callable[..., Entry], *arguments: Any) -> Found:
    """`read(source, *arguments)`, or its error with the source named."""
    try:
        return read(source, *arguments)
    except InputError as error:
        return SampleError(source, str(error))


def entries_of(found: list[Found]) -> list[Entry]:
    """The entries, or one error with a line for each problem."""
    if problems := [str(item) for item in found if isinstance(item, InputError)]:
        raise InputError("\n".join(problems))
    return [item for item in found if isinstance(item, Entry)]


def changed(found: Iterable[Found], **fields: Any) -> list[Found]:
    """`found`, with these `fields` in each of its entries."""
    return [replace(item, **fields) if isinstance(item, Entry) else item for item in found]


def tidy(text: str) -> str:
    """`text` without what cannot be seen in it: its Unicode form, and stray or odd spaces."""
    composed = unicodedata.normalize("NFC", text)
    # A space by itself is a character that can be taught.
    return " ".join(composed.replace("\ufeff", "").replace("\u200b", "").split()) or composed


def clean_name(name: object) -> str | None:
    """A label or a speaker as tidy text, or None if there is none."""
    if name is None or name == "":
        return None
    if isinstance(name, bool) or not isinstance(name, str | int):
        raise InputError("a label or a writer must be text, in quotes")
    text = tidy(str(name))
    if len(text) > limits.LABEL_CHARACTERS:
        raise InputError(f"a name is over the limit of {limits.LABEL_CHARACTERS:,} characters")
    if _SURROGATE.search(text):
        raise InputError(f"the name {text!a} is not UTF-8 text")
    return text


def clean_boundaries(cuts: object) -> tuple[float, ...] | None:
    if cuts is None or cuts == []:
        return None
    numbers: list[Any] = cuts if isinstance(cuts, list) else [None]
    valid = all(type(cut) in (int, float) and 0 <= cut < 1e9 for cut in numbers)
    if not valid or numbers != sorted(set(numbers)):
        raise InputError("boundaries must be a list of rising numbers, none negative")
    return tuple(map(float, numbers))


def cut(
    entry: Entry, file: Path, start: float | None, end: float | None, channel: int | None = None
) -> Entry:
    """`entry` for the part of a recording from `start` to `end` seconds."""
    if end is not None and end <= (start or 0):
        raise InputError(f"the end, {end:g} s, is not after the start, {start or 0:g} s")
    span = f"{start or 0:.10g}-{'' if end is None else f'{end:.10g}'}"
    return replace(entry, sample=Clip(file, start, end, channel), source=f"{file}@{span}")


def check_points(count: int) -> None:
    if count > limits.POINTS:
        raise InputError(f"the drawing is over the limit of {limits.POINTS:,} points")


def ink_entry(
    source: str, strokes: Any, label: object = None, writer: object = None, y_up: bool = False
) -> Entry:
    """The entry for strokes of [x, y] points, in a format whose y axis points up or down."""
    ink = Ink(strokes)
    check_points(sum(map(len, ink.strokes)))
    return Entry(source, flipped(ink) if y_up else ink, clean_name(label), clean_name(writer), y_up)


def flipped(ink: Ink) -> Ink:
    return Ink(tuple(stroke * _FLIP for stroke in ink.strokes))
