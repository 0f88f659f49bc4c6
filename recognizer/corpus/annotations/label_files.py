"""Finding the label file of each recording, and reading the chosen tier from it."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recognizer.corpus.annotations.audacity import audacity_tiers, is_audacity
from recognizer.corpus.annotations.htk_labels import is_htk_labels, read_htk_labels
from recognizer.corpus.annotations.tiers import Interval, Tier, choose_tiers
from recognizer.corpus.audio.codec import END_SLACK_SECONDS, recording_seconds
from recognizer.corpus.records import Clip, Entry, Found, attempt, clean_name, cut, naming
from recognizer.corpus.text import decode, open_file, read_text
from recognizer.errors import InputError

logger = logging.getLogger(__name__)

# The richest first: where there are several, the others were probably exported from it.
SUFFIXES = (".eaf", ".textgrid", ".lab", ".txt")


class LabelFile(NamedTuple):
    """`origin` is the recording's time in seconds at the labels' zero, which ELAN can move."""

    path: Path
    origin: float = 0.0
    companions: tuple[Path, ...] = ()  # other media of the same event, such as its video

    def tiers(self) -> list[Tier]:
        if _is_blank(self.path):
            return []
        match self.path.suffix.lower():
            case ".eaf":
                from recognizer.corpus.annotations.elan import read_elan

                return read_elan(self.path, self.origin)
            case ".textgrid":
                from recognizer.corpus.annotations.textgrid import read_textgrid

                return read_textgrid(self.path)
            case ".lab":
                return read_htk_labels(self.path)
        return audacity_tiers(read_text(self.path))


def holds_labels(file: Path) -> bool:
    """Whether `file` is a label file, and not a transcript or notes."""
    suffix = file.suffix.lower()
    if suffix not in (".txt", ".lab"):
        return suffix in SUFFIXES
    with suppress(InputError, OSError), open_file(file) as opened:
        head = "\n".join(decode(opened.read(4096), "replace").splitlines())
        return is_audacity(head) if suffix == ".txt" else is_htk_labels(head)
    return False


def _is_blank(file: Path) -> bool:
    """An empty label track is saved as an empty file."""
    return file.suffix.lower() in (".txt", ".lab") and file.is_file() and file.stat().st_size < 4


def pair(
    recordings: Iterable[Path], files: Iterable[Path]
) -> tuple[dict[Path, list[LabelFile]], list[Path]]:
    """The label files among `files` by their recording, best first; and those that have none."""
    candidates = [file for file in files if holds_labels(file) or _is_blank(file)]
    if not candidates:
        return {}, []
    named = defaultdict(list)
    by_place = {}
    for recording in sorted(recordings, key=lambda path: path.suffix.lower() != ".wav"):
        by_place[recording.resolve()] = recording
        for name in {recording.stem, recording.name}:
            named[_key(recording.parent, name)].append(recording)
    pairs, strays = defaultdict(list), []
    for file in sorted(candidates, key=lambda file: SUFFIXES.index(file.suffix.lower())):
        media = dict.fromkeys(named[_key(file.parent, file.stem)], 0.0)
        if file.suffix.lower() == ".eaf":
            media = _elan_media(file, list(media), by_place)
        if media:
            first, *others = media
            pairs[first].append(LabelFile(file, media[first], tuple(others)))
        elif not _is_blank(file):
            strays.append(file)
    return dict(pairs), strays


def _key(folder: Path, stem: str) -> tuple[Path, str]:
    return folder, unicodedata.normalize("NFC", stem).casefold()


def _elan_media(file: Path, namesakes: list[Path], known: dict[Path, Path]) -> dict[Path, float]:
    """The recordings that an ELAN file is about, best first, each with its origin."""
    from recognizer.corpus.annotations.elan import read_links

    links = []
    with suppress(InputError, OSError):  # Reading its tiers will say what is wrong.
        links = read_links(file)
    inside, outside = {}, {}
    for link in links:
        places = [place.resolve() for place in link.places if os.path.isfile(place)]  # noqa: PTH113
        if own := [known[place] for place in places if place in known]:
            inside[own[0]] = link.origin
        elif places:
            outside[places[0]] = link.origin
    # A recording that was renamed with its labels keeps the origin of its old link.
    renamed = {
        recording: next(
            (
                link.origin
                for link in links
                if any(p.suffix == recording.suffix for p in link.places)
            ),
            links[0].origin if links else 0.0,
        )
        for recording in namesakes
        if recording not in inside
        if not inside or any(each.stem == recording.stem for each in inside)
    }
    return inside | renamed or outside


def read_labels(recording: Path, files: Sequence[LabelFile], tier: str | None) -> list[Found]:
    """An entry for each labelled stretch of `recording`, or what is wrong with it."""
    file, *others = files
    for other in others:
        logger.warning("%s is not used; %s gives the labels", other.path, file.path.name)
    try:
        with naming(file.path):
            tiers = choose_tiers(file.tiers(), tier)
            stretches = _stretches(file.path, tiers)
        if not stretches:
            return []
        latest = max(max(each.start, each.end - END_SLACK_SECONDS) for each in stretches)
        seconds = recording_seconds(recording, at_least=latest)
    except InputError as error:
        return [error]
    return [attempt(str(file.path), _entry, each, recording, seconds) for each in stretches]


def _stretches(path: Path, tiers: Sequence[Tier]) -> list[Interval]:
    intervals = [interval for tier in tiers for interval in tier.intervals]
    stretches = [interval for interval in intervals if interval.start != interval.end]
    untimed = [label for tier in tiers for label in tier.untimed]
    points = [interval.label for interval in intervals if interval.start == interval.end]
    for labels, fault in ((points, "mark a point and no stretch"), (untimed, "have no times")):
        if labels and not stretches:
            raise InputError(f"its labels, such as {labels[0]!r}, {fault}")
        if labels:
            message = "%s: left out %d label(s) that %s, such as %r"
            logger.warning(message, path, len(labels), fault, labels[0])
    return stretches


def _entry(source: str, interval: Interval, recording: Path, seconds: float) -> Entry:
    label, start, end = clean_name(interval.label), interval.start, interval.end
    if not 0 <= start < seconds or not end <= seconds + END_SLACK_SECONDS:
        raise InputError(
            f"{label!r}, from {start:g} to {end:g} s, is "
            f"{'before the start' if start < 0 else 'past the end'} of {recording.name}, "
            f"which lasts {seconds:.2f} s"
        )
    entry = Entry(source, Clip(recording), label, clean_name(interval.speaker))
    return cut(entry, recording, start, end)
