"""Gathering folders, manifests and files of ink into one corpus."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from recognizer.corpus.annotations.label_files import holds_labels
from recognizer.corpus.edits import remembering, with_edits
from recognizer.corpus.folders import folder_contents, read_folder, walk
from recognizer.corpus.formats import Format, identify, read_file
from recognizer.corpus.kaldi import is_kaldi_folder, read_kaldi
from recognizer.corpus.manifest import find_manifest, read_manifest
from recognizer.corpus.names import keep_only, unify_names
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import Clip, Corpus, Entry, Found, entries_of, naming
from recognizer.corpus.text import read_text
from recognizer.errors import InputError, UsageError
from recognizer_features.samples import Sample

logger = logging.getLogger(__name__)

ONLY_REJECTS = "the corpus holds only examples to reject, and no class"


def load_corpus(
    *paths: str | Path,
    pattern: str | None = None,
    y_axis: str | None = None,
    raw: bool = False,
    tier: str | None = None,
    only: str | Iterable[str] | None = None,
    skip_unusable: bool = False,
) -> Corpus:
    """Read folders, CSV manifests and files of labelled ink. Recordings are not decoded yet.

    `pattern`, such as '{label}_{speaker}_{take}.wav', takes labels from the paths below a folder.
    `y_axis` ("up" or "down") overrides the ink format's own. `raw` reads tables as sequences of
    frames. `tier` picks from the label files of long recordings. `only` lists the classes, and
    makes all else an example to reject. All problems are listed in one `InputError`, unless
    `skip_unusable` makes them warnings.
    """
    corpus, problems = survey(paths, Reading(y_axis, raw, pattern, tier, only))
    settle(problems, skip_unusable and len(corpus) > 0)
    return corpus


def settle(problems: list[str], skip: bool) -> None:
    """Raise one error that lists the `problems`, or `skip` them with a warning each."""
    if problems and not skip:
        raise InputError("\n".join(problems))
    for problem in problems:
        logger.warning("skipped %s", problem)


def load_rejects(*paths: str | Path, reading: Reading | None = None) -> tuple[Sample | Clip, ...]:
    """Every sample in files, manifests and folders, labelled or not, as examples to reject."""
    found: list[Found] = []
    for path in map(Path, paths):
        own = remembering(path, reading or Reading())
        if path.is_dir() and not is_kaldi_folder(path):
            contents = folder_contents(path, list(walk(path)), own)
            items = list(chain.from_iterable(contents.values()))
        else:
            items = read_originals(path, own)
        found += with_edits(path, items) or [_no_samples(path)]
    return tuple(entry.sample for entry in entries_of(found))


def survey(
    paths: Iterable[str | Path], reading: Reading, *, needs_classes: bool = True
) -> tuple[Corpus, list[str]]:
    """The usable part of a corpus, and one line for each thing that was left out."""
    entries, problems = gather(paths, reading)
    corpus = Corpus.of(entries)
    if needs_classes and not len(corpus) and not problems:
        problems.append(ONLY_REJECTS)
    return corpus, problems


def gather(paths: Iterable[str | Path], reading: Reading) -> tuple[list[Entry], list[str]]:
    """The usable entries under their final names, and one line for each problem."""
    found: list[Found] = []
    for path in map(Path, paths):
        try:
            own = remembering(path, reading)
            items = with_edits(path, read_originals(path, own))
            reading = replace(reading, classes=own.classes)
        except InputError as error:
            items = [error]
        found += items or [_no_samples(path)]
    if not found:
        raise UsageError("give at least one folder, manifest or file of ink")
    return sift(named(found, reading))


def _no_samples(path: Path) -> InputError:
    cause = f"{path}: it holds no samples"
    if file := next(filter(holds_labels, walk(path) if path.is_dir() else ()), None):
        cause += f"; in {file.name}, a row or an interval with no label is a gap"
    return InputError(cause)


def named(found: list[Found], reading: Reading) -> list[Found]:
    """`found` with one spelling for each name, and with the classes that were asked for."""
    found = unify_names(found, reading.classes)
    if not reading.only:
        return found
    try:
        return keep_only(found, reading.only)
    except InputError as error:
        # The missing label may be in a file that could not be read.
        return [*(item for item in found if isinstance(item, InputError)), error]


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


def read_originals(path: Path, reading: Reading) -> list[Found]:
    """What a folder, a manifest or a file holds, before any edits made in the studio."""
    with naming(path):
        is_folder = path.is_dir()
        if not is_folder and identify(path) is Format.TABLE:
            table = find_manifest(read_text(path))
            if table:
                return list(read_manifest(path, table, reading))
    if not is_folder:
        return list(read_file(path, reading))
    return list(read_kaldi(path)) if is_kaldi_folder(path) else read_folder(path, reading)


def _kind(entry: Entry) -> str:
    if isinstance(entry.sample, Clip):
        return "audio"
    if isinstance(entry.sample, np.ndarray):
        return "symbols" if entry.sample.ndim == 1 else f"{entry.sample.shape[1]}-value frames"
    return "ink"
