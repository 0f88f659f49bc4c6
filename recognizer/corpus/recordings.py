"""Whole recordings: those to search, and those whose timed labels a search is scored against."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from recognizer.corpus.annotations.label_files import pair, read_labels
from recognizer.corpus.annotations.tiers import Interval
from recognizer.corpus.audio.codec import read_header, recording_seconds
from recognizer.corpus.folders import is_companion, walk
from recognizer.corpus.formats import is_recording
from recognizer.corpus.loading import gather, settle
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import Clip, Entry
from recognizer.errors import InputError

_AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".webm", ".aiff"}


@dataclass(frozen=True)
class Recording:
    """A whole recording, and its labelled stretches in order of time. The rest is not known."""

    path: Path
    intervals: tuple[Interval, ...]


def find_recordings(*paths: str | Path) -> list[Path]:
    """The files that are named, and the recordings below the folders, each once.

    A file that is only named like a recording is listed too, so that reading it says what is wrong.
    """
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        files = _recordings_in(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path}: it holds no recordings")
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _recordings_in(folder: Path) -> list[Path]:
    files = (file for file in walk(folder) if not is_companion(file))
    return [file for file in files if file.suffix.lower() in _AUDIO_SUFFIXES or is_recording(file)]


def has_label_files(entries: Iterable[Entry], places: Sequence[Path]) -> bool:
    """Whether any of the `entries` was cut from its recording by a label file in `places`."""
    clips = (entry.sample for entry in entries if isinstance(entry.sample, Clip))
    cut = {clip.path for clip in clips if clip.end is not None}
    folders = filter(Path.is_dir, places)
    return bool(cut) and any(cut & pair(cut, walk(folder))[0].keys() for folder in folders)


def load_recordings(
    *paths: str | Path,
    pattern: str | None = None,
    tier: str | None = None,
    only: str | Iterable[str] | None = None,
    skip_unusable: bool = False,
) -> list[Recording]:
    """The corpus that `load_corpus` would read, as whole recordings with their timed labels.

    An uncut sample is one stretch. A recording whose label file is empty has none.
    """
    places, reading = list(map(Path, paths)), Reading(pattern=pattern, tier=tier, only=only)
    entries, problems = gather(places, reading)
    settle(problems, skip_unusable and bool(entries))
    return recordings_of(entries, places, reading)


def recordings_of(
    entries: Iterable[Entry], places: Sequence[Path], reading: Reading
) -> list[Recording]:
    """`load_recordings`, from the `entries` that were gathered in `places`."""
    stretches: dict[Path, list[Interval]] = {}
    for entry in entries:
        if not isinstance(clip := entry.sample, Clip):
            raise InputError(f"{entry.source}: this is not a recording")
        if clip.channel is not None and read_header(clip.path).channels > 1:
            raise InputError(
                f"{entry.source}: this labels channel {clip.channel} alone, and scoring by time "
                "hears all of a recording; give each channel a file of its own"
            )
        end = recording_seconds(clip.path) if clip.end is None else clip.end
        interval = Interval(str(entry.label), clip.start or 0.0, end, entry.speaker)
        stretches.setdefault(clip.path, []).append(interval)
    for folder in filter(Path.is_dir, places):
        for recording, files in pair(_recordings_in(folder), walk(folder))[0].items():
            if recording not in stretches and read_labels(recording, files[:1], reading.tier) == []:
                stretches[recording] = []
    return [
        Recording(path, tuple(sorted(intervals, key=lambda interval: interval.start)))
        for path, intervals in stretches.items()
    ]
