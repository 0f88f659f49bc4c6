"""Gathering folders, manifests and files of ink into one corpus."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from recognizer.corpus.edits import with_edits
from recognizer.corpus.folders import folder_contents, read_folder
from recognizer.corpus.formats import Format, Reading, identify, read_file
from recognizer.corpus.manifest import find_manifest, read_manifest
from recognizer.corpus.patterns import Pattern
from recognizer.corpus.records import Clip, Corpus, Entry, Found, entries_of, naming
from recognizer.corpus.text import read_text
from recognizer.errors import InputError, UsageError
from recognizer_features.samples import Sample

logger = logging.getLogger(__name__)


def load_corpus(
    *paths: str | Path,
    pattern: str | None = None,
    y_axis: str | None = None,
    raw: bool = False,
    skip_unusable: bool = False,
) -> Corpus:
    """Read folders, CSV manifests and files of labelled ink. Recordings are not decoded yet.

    `pattern`, such as '{label}_{speaker}_{take}.wav', takes labels from the paths below a folder.
    `y_axis` ("up" or "down") overrides the ink format's own. `raw` reads tables as sequences of
    frames. All problems are listed in one `InputError`, unless `skip_unusable` makes them warnings.
    """
    corpus, problems = survey(paths, pattern=pattern, y_axis=y_axis, raw=raw)
    if problems and not (skip_unusable and len(corpus)):
        raise InputError("\n".join(problems))
    for problem in problems:
        logger.warning("skipped %s", problem)
    return corpus


def load_rejects(
    *paths: str | Path, y_axis: str | None = None, raw: bool = False
) -> tuple[Sample | Clip, ...]:
    """Every sample in files, manifests and folders, labelled or not, as examples to reject."""
    reading = Reading(y_axis, raw)
    found: list[Found] = []
    for path in map(Path, paths):
        if path.is_dir():
            items = list(chain.from_iterable(folder_contents(path, reading).values()))
        else:
            items = read_originals(path, None, reading)
        found += with_edits(path, items) or [InputError(f"{path}: it holds no samples")]
    return tuple(entry.sample for entry in entries_of(found))


def survey(
    paths: Iterable[str | Path], *, pattern: str | None, y_axis: str | None, raw: bool
) -> tuple[Corpus, list[str]]:
    """The usable part of a corpus, and one line for each thing that was left out."""
    reading, matcher = Reading(y_axis, raw), Pattern(pattern) if pattern else None
    found: list[Found] = []
    for path in map(Path, paths):
        try:
            items = with_edits(path, read_originals(path, matcher, reading))
        except InputError as error:
            items = [error]
        found += items or [InputError(f"{path}: it holds no samples")]
    if not found:
        raise UsageError("give at least one folder, manifest or file of ink")
    entries, problems = sift(found)
    corpus = Corpus.of(entries)
    if not len(corpus) and not problems:
        problems.append("the corpus holds only examples to reject, and no class")
    return corpus, problems


def sift(found: list[Found]) -> tuple[list[Entry], list[str]]:
    """The labelled entries of the commonest kind, and one line for each of the others."""
    kinds = Counter(_kind(item) for item in found if isinstance(item, Entry))
    usual = max(kinds, key=kinds.__getitem__, default="")
    entries, problems = [], []
    for item in found:
        if isinstance(item, InputError):
            problems.append(str(item))
        elif _kind(item) != usual:
            problems.append(f"{item.source}: this is {_kind(item)}, and the rest is {usual}")
        elif item.label is None:
            problems.append(
                f"{item.source}: no label; give it one, put the file directly in its label's "
                "folder, or use --pattern"
            )
        else:
            entries.append(item)
    return entries, problems


def read_originals(path: Path, pattern: Pattern | None, reading: Reading) -> list[Found]:
    """What a folder, a manifest or a file holds, before any edits made in the studio."""
    with naming(path):
        is_folder = path.is_dir()
        if not is_folder and identify(path) is Format.TABLE:
            table = find_manifest(read_text(path))
            if table:
                return list(read_manifest(path, table, reading))
    return read_folder(path, pattern, reading) if is_folder else list(read_file(path, reading))


def _kind(entry: Entry) -> str:
    if isinstance(entry.sample, Clip):
        return "audio"
    if isinstance(entry.sample, np.ndarray):
        return "symbols" if entry.sample.ndim == 1 else f"{entry.sample.shape[1]}-value frames"
    return "ink"
