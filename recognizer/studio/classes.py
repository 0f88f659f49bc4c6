"""A corpus's classes, known by ids that outlast their names.

An open page, a take that waits to be saved and a trained model all speak of a class as it was
some time ago. By its id they reach that class after it is renamed or merged, and never its old
name.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from recognizer.corpus.edits import Dissolved
from recognizer.corpus.names import spellings
from recognizer.corpus.records import REJECT, REJECT_LABELS, clean_name
from recognizer.errors import InputError

# The last is what the page calls the examples to reject.
_RESERVED = {*REJECT_LABELS, "none of these"}


@dataclass(frozen=True)
class Classes:
    """`labels` are in the order of naming. `ids` has the latest label of every id ever given.

    The examples to reject are no class, and have `REJECT` as both label and id.
    """

    labels: tuple[str, ...]
    ids: Mapping[str, str]

    @classmethod
    def of(cls, labels: Iterable[str], ids: Mapping[str, str]) -> "Classes":
        """Give an id to each label that has none."""
        labels = tuple(label for label in dict.fromkeys(labels) if label != REJECT)
        ids, known = dict(ids), set(ids.values())
        for label in labels:
            if label not in known:
                class_id = first_id(label)
                while class_id in ids:  # It went with a class that once had this name.
                    class_id = first_id(class_id)
                ids[class_id] = label
        return cls(labels, ids)

    @cached_property
    def id_of(self) -> dict[str, str]:
        """By label, that of a removed class too. Of several ids, the first is the class's own."""
        return {label: class_id for class_id, label in reversed(self._every_id.items())}

    def current_id(self, class_id: str) -> str | None:
        """The id that a class goes by now, or None if it has been removed."""
        label = self._every_id.get(class_id)
        return self.id_of[label] if label in (REJECT, *self.labels) else None

    def label(self, class_id: str) -> str:
        if self.current_id(class_id) is None:
            raise InputError("that class has been removed")
        return self._every_id[class_id]

    def new_name(self, text: str, spoken: bool) -> str:
        label = clean_name(text.strip())
        if label is None:
            raise InputError("a class needs a name")
        if label.casefold() in _RESERVED:
            raise InputError(f"“{label}” is kept for examples to reject; choose another name")
        if label in self.labels:
            raise InputError(f"there is already a class called “{label}”")
        if (same := spellings([*self.labels, label], self.labels, spoken=spoken)[label]) != label:
            raise InputError(f"there is already a class called “{same}”, and case cannot be heard")
        return label

    def adding(self, label: str) -> "Classes":
        return Classes.of([*self.labels, label], self._freeing(label))

    def without(self, label: str) -> "Classes":
        return Classes(tuple(each for each in self.labels if each != label), self.ids)

    def renaming(self, label: str, name: str) -> "Classes":
        ids = self._freeing(name) | dict.fromkeys(self.ids_of(label), name)
        return Classes(tuple(name if each == label else each for each in self.labels), ids)

    def merging(self, label: str, into: str) -> "Classes":
        ids = {key: each for key, each in self.ids.items() if each != label}
        return Classes(self.without(label).labels, ids | dict.fromkeys(self.ids_of(label), into))

    def restoring(self, gone: Dissolved) -> "Classes":
        """With a class that was removed or merged, in its old place."""
        labels = list(self.without(gone.label).labels)
        labels.insert(gone.place, gone.label)
        # One that was merged into it may since have been parted again.
        home = self.ids.get(gone.ids[0])
        own = [key for key in gone.ids if self.ids.get(key) == home]
        return Classes(tuple(labels), {**self.ids, **dict.fromkeys(own, gone.label)})

    def ids_of(self, label: str) -> list[str]:
        return [key for key, each in self.ids.items() if each == label]

    def _freeing(self, name: str) -> dict[str, str]:
        """`ids`, in which a removed class of that name does not lead to the next one to have it."""
        return {**self.ids, **dict.fromkeys(self.ids_of(name), "")}

    @cached_property
    def _every_id(self) -> dict[str, str]:
        return {REJECT: REJECT, **self.ids}


def first_id(label: str) -> str:
    """The id of the first class to have this name, the same in every run that has saved none."""
    return hashlib.sha256(label.encode()).hexdigest()[:12]
