"""A long recording's own label file, and the copy of it that holds the review."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from recognizer.corpus.annotations import Interval, Originals
from recognizer.corpus.annotations.elan import elan_bytes, read_links
from recognizer.corpus.annotations.label_files import LabelFile
from recognizer.corpus.annotations.review import own_label_file, own_marks, review_tiers
from recognizer.corpus.annotations.textgrid import textgrid_bytes
from recognizer.corpus.annotations.tiers import Timed
from recognizer.corpus.annotations.writing import printable_tiers
from recognizer.corpus.records import naming
from recognizer.errors import InputError
from recognizer.results import Detection

SUFFIXES = (".eaf", ".textgrid")


@dataclass(frozen=True)
class Transcript:
    """`name` is that of the copy. Without a `file` of ELAN's or Praat's, that is a new TextGrid."""

    name: str
    file: LabelFile | None = None
    marks: Sequence[Interval] = field(default_factory=list)
    recording: Path | None = None  # unknown for one that was dropped on the page

    @classmethod
    def blank(cls, recording_name: str, marks: Sequence[Interval] = ()) -> "Transcript":
        return cls(f"{PurePath(recording_name).stem}.TextGrid", marks=marks)

    @classmethod
    def beside(cls, recording: Path) -> "Transcript":
        file = own_label_file(recording, Originals())
        if file and file.path.suffix.lower() in SUFFIXES:
            return cls(file.path.name, file, own_marks(file), recording)
        return cls.blank(recording.name, own_marks(file))

    @classmethod
    def uploaded(cls, copy: Path, name: str, recording_name: str) -> "Transcript":
        try:
            with naming(copy):
                links = read_links(copy) if copy.suffix == ".eaf" else []
            own = [x for x in links if recording_name in (place.name for place in x.places)]
            file = LabelFile(copy, (own or links)[0].origin if links else 0.0)
            return cls(name, file, own_marks(file))
        except InputError as error:
            raise InputError(str(error).replace(str(copy), name)) from None

    def with_review(
        self, hits: Sequence[Detection], verdicts: Sequence[Timed], seconds: float
    ) -> bytes:
        tiers, file = printable_tiers(review_tiers(hits, verdicts, self.marks)), self.file
        if file and file.path.suffix.lower() == ".eaf":
            return elan_bytes(tiers, self.recording, file.path.parent, file.path, file.origin)
        return textgrid_bytes(tiers, seconds, file.path if file else None)
