"""A lexicon, which spells each class in shared units so that a class needs no examples."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from recognizer.corpus.records import naming
from recognizer.corpus.tables.delimited import find_table, split_rows
from recognizer.corpus.text import read_text
from recognizer.errors import InputError
from recognizer.hmm.graph import Graph
from recognizer.hmm.hmm_set import ClassGraphs
from recognizer.hmm.pronunciations import Pronunciations
from recognizer.hmm.spellings import Spellings
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer.training.start.draft import UNOWNED, Draft, Start
from recognizer.training.start.segmentation import equal_runs

MOST_SPELLINGS = 5_000
MOST_UNITS_A_SPELLING = 100
FILE_BYTES = 4 * 2**20

_MOST_STATES_A_UNIT = 30
# A label is in quotes, or ends at the first tab, or on a line with no tab at the first space.
_ENTRY = re.compile(r'(?:"(.+?)"\s|([^\t]+)\t|(\S+))(.*)')
_HEADINGS = {
    "label": ("label", "word", "class"),
    "units": ("units", "spelling", "pronunciation", "phones", "phonemes"),
}
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")


class Spelling(NamedTuple):
    units: tuple[str, ...]
    line: int


@dataclass(frozen=True, eq=False)
class Lexicon:
    spellings: dict[str, list[Spelling]]  # by label, in the order of the labels
    source: str

    @classmethod
    def read(cls, path: Path) -> Self:
        """Lines of a label and its units. A label that comes again gets another spelling."""
        found: dict[str, dict[tuple[str, ...], int]] = {}
        with naming(path):
            text = unicodedata.normalize("NFC", read_text(path, limit=FILE_BYTES))
            entries = _entries(text.replace("\xa0", " "), path.suffix.lower() == ".csv")
            for count, (line, label, units) in enumerate(entries):
                if not label:
                    raise InputError(f"line {line}: the label is missing")
                if not 0 < len(units) <= MOST_UNITS_A_SPELLING:
                    raise InputError(
                        f"line {line}: {label[:40]!r} has {len(units)} units, and needs from 1 to "
                        f"{MOST_UNITS_A_SPELLING} with spaces between them, as in: yes y eh s"
                    )
                if count == MOST_SPELLINGS:
                    raise InputError(f"line {line}: over the limit of {MOST_SPELLINGS:,} spellings")
                # The CMU dictionary writes a second spelling of "read" as "read(2)".
                if (plain := _VARIANT_NUMBER.sub("", label)) in found:
                    label = plain
                found.setdefault(label, {}).setdefault(tuple(units), line)
            if not found:
                raise InputError("the lexicon spells no labels")
        spellings = {label: [*map(Spelling._make, found[label].items())] for label in sorted(found)}
        return cls(spellings, str(path))

    @classmethod
    def of_whole_words(cls, labels: Sequence[str]) -> Self:
        """Each label is a unit of its own."""
        return cls({label: [Spelling((label,), 0)] for label in labels}, "")

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.spellings)

    def start(self, job: Job, examples: Examples, strings: Sequence[Sequence[int]] = ()) -> Start:
        """Size each unit by its share of the examples' lengths, and cut the examples to match.

        Given `strings` of classes, the examples' targets index those.
        """
        members, labels = examples.by_class(), self.labels
        said = {target: strings[target] if strings else (target,) for target in members}
        names = self._covered_units({labels[word] for words in said.values() for word in words})
        number = {name: unit for unit, name in enumerate(names)}
        rows = [[[number[n] for n in s.units] for s in each] for each in self.spellings.values()]

        uses = np.zeros((len(members), len(names)))
        for row, target in zip(uses, members, strict=True):
            for word in said[target]:
                np.add.at(row, np.concatenate(rows[word]), 1 / len(rows[word]))
        lengths = np.array([np.median(np.diff(examples.spans[each])) for each in members.values()])
        draft = Draft(job, examples)
        units = [_unit(draft, frames) for frames in _unit_lengths(uses, lengths)]

        for target, indices in members.items():
            for index in indices.tolist():
                # Nothing says yet which spelling an example has, so they take turns.
                turn = index // examples.variants
                spelling = [u for word in said[target] for u in rows[word][turn % len(rows[word])]]
                _cut(draft, index, [units[unit].densities for unit in spelling])
        if job.recipe.init == "random":
            spoken = np.flatnonzero(draft.owners != UNOWNED)
            draft.owners[:] = UNOWNED
            draft.scatter(spoken, np.arange(draft.densities))

        words = Spellings.of(names, units, [row for each in rows for row in each])
        first_row = np.cumsum([0, *map(len, rows)])
        spelled = Pronunciations(words.names, words.units, words.table, first_row)
        return Start(draft.finish(ClassGraphs(spelled, draft.silence())))

    def _covered_units(self, taught: set[str]) -> list[str]:
        covered = {unit for label in taught for s in self.spellings[label] for unit in s.units}
        lacking: dict[str, str] = {}
        for label, spellings in self.spellings.items():
            for units, line in spellings:
                for unit in sorted(set(units) - covered):
                    lacking.setdefault(unit, f"{unit!r} (in {label!r}, line {line})")
        if lacking:
            listed = ", ".join([*lacking.values()][:10]) + (", ..." if len(lacking) > 10 else "")
            raise InputError(f"{self.source}: no example has the unit {listed}")
        return sorted(covered)


def _entries(text: str, is_csv: bool) -> Iterator[tuple[int, str, list[str]]]:
    """The line number, label and units of each spelling."""
    if table := find_table(text, _HEADINGS, set(_HEADINGS)):
        for line, cells in table.rows():
            named, beyond = table.named(cells[: len(table.header)]), cells[len(table.header) :]
            yield line, named["label"], " ".join([named["units"], *beyond]).split()
    elif is_csv:
        for line, (label, *cells) in split_rows(text, max(",;\t", key=text.count)):
            yield line, label, " ".join(cells).split()
    else:
        for line, content in enumerate(text.split("\n"), 1):
            entry = _ENTRY.match(content.strip())
            if entry and not entry[0].startswith(("#", ";;;")):
                units = entry[4].split()
                units = units[1:] if units[:1] in (["="], [":"], ["->"]) else units
                yield line, (entry[1] or entry[2] or entry[3]).strip(), units


def _unit_lengths(uses: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Frames (units,) that add up, as `uses` (classes, units) says, to about `lengths` (classes,).

    Few classes leave that open, so each unit is pulled toward the mean.
    """
    mean = lengths.sum() / uses.sum()
    normal = uses.T @ uses + np.eye(uses.shape[1])
    excess = np.linalg.solve(normal, uses.T @ (lengths - mean * uses.sum(axis=1)))
    return np.maximum(mean + excess, mean / 3)


def _unit(draft: Draft, frames: float) -> Graph:
    recipe = draft.job.recipe
    states = recipe.states
    if isinstance(states, str):
        states = min(round(frames / recipe.frames_per_state), _MOST_STATES_A_UNIT)
        states = max(states, min(round(frames), 2), 1)
    return draft.graph(draft.new_densities(states))


def _cut(draft: Draft, index: int, units: list[np.ndarray]) -> None:
    """Share sequence `index` among the densities of its `units`, at the user's cuts if any."""
    examples = draft.examples
    if draft.job.recipe.init == "flat":
        return
    start, stop = examples.spans[index] + examples.sequences.offsets[index]
    cuts = draft.job.boundaries.get(examples.sources[index // examples.variants].fingerprint)
    if cuts is None or len(cuts) + 1 != len(units):
        cuts, units = np.zeros(0), [np.concatenate(units)]
    edges = np.round(np.clip(cuts, 0, 1) * (stop - start)).astype(int)
    for owners, densities in zip(np.split(draft.owners[start:stop], edges), units, strict=True):
        owners[:] = densities[equal_runs(len(owners), len(densities))]
