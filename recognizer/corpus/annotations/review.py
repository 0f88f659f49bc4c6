"""What a person has settled in a recording, and which hits are still open to review."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from recognizer.corpus.annotations.label_files import SUFFIXES, LabelFile, pair
from recognizer.corpus.annotations.tiers import Interval, Timed
from recognizer.corpus.annotations.writing import Originals
from recognizer.corpus.records import REJECT_LABELS, naming
from recognizer.results import Detection
from recognizer.runtime.outputs import is_unchanged_output

CONFIRMED, SPOTTED = "confirmed", "spotted"

T = TypeVar("T", bound=Timed)


def doubts_first(hit: Detection) -> float:
    """A key to sort by. A verdict tells most where right and wrong are about as likely."""
    return abs(hit.confidence - 0.5)


def covering(words: Iterable[Timed], stretches: Sequence[T]) -> Iterator[T | None]:
    """For each word, the stretch that shares over half of the shorter of the two, if one does."""
    starts, ends = np.array([(each.start, each.end) for each in stretches]).reshape(-1, 2).T
    for word in words:
        shared = np.minimum(ends, word.end) - np.maximum(starts, word.start)
        shorter = np.minimum(ends - starts, word.end - word.start)
        (places,) = np.nonzero(shared > shorter / 2)
        yield stretches[places[-1]] if len(places) else None


def uncovered(words: Sequence[T], stretches: Sequence[Timed]) -> list[T]:
    return [x for x, cover in zip(words, covering(words, stretches), strict=True) if cover is None]


def own_label_file(recording: Path, originals: Originals) -> LabelFile | None:
    """The label file that a person made for `recording`, and no command of ours."""
    files = (file for suffix in SUFFIXES for file in originals.of(recording, suffix))
    theirs = [file for file in files if not is_unchanged_output(file)]
    return next(iter(pair([recording], theirs)[0].get(recording, [])), None)


def own_marks(file: LabelFile | None) -> list[Interval]:
    """The labels of every tier, but for the unreviewed hits of an earlier round."""
    if file is None:
        return []
    with naming(file.path):
        tiers = [tier for tier in file.tiers() if not re.fullmatch(rf"{SPOTTED}( \d+)*", tier.name)]
    return [interval for tier in tiers for interval in tier.intervals]


def unmarked(words: Iterable[T], marks: Iterable[Timed]) -> list[T]:
    """The `words` that are not among the `marks` under the same label, in order of time."""
    groups = defaultdict[str, tuple[list[T], list[Timed]]](lambda: ([], []))
    for word in words:
        groups[_spelling(word.label)][0].append(word)
    for mark in marks:
        groups[_spelling(mark.label)][1].append(mark)
    left = (word for own, marked in groups.values() if own for word in uncovered(own, marked))
    return sorted(left, key=lambda word: word.start)


def _spelling(label: str) -> str:
    """A transcript has "Water," where the model has "water"."""
    return unicodedata.normalize("NFC", label).casefold().strip(' \t\n.,;!?"“”«»()')


def review_tiers(
    hits: Sequence[Detection],
    verdicts: Sequence[Timed],
    marks: Sequence[Timed],
    *,
    table: bool = False,
) -> dict[str, Sequence[Timed]]:
    """The confirmed words and the unreviewed hits, without what the person's own `marks` have."""
    confirmed = unmarked((x for x in verdicts if x.label.lower() not in REJECT_LABELS), marks)
    spotted: Sequence[Timed] = (left := unmarked(uncovered(hits, verdicts), marks))
    if not table:  # which has a column for the confidence
        spotted = [Interval(f"{x.label} ({x.confidence:.2f})", x.start, x.end) for x in left]
    return {CONFIRMED: confirmed, SPOTTED: spotted}
