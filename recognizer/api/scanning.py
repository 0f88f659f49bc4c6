"""Spotting words in many recordings, on every core or on a cluster."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from recognizer.api.spotting import (
    FALSE_ALARMS,
    Detector,
    FeatureStream,
    check_can_spot,
    check_false_alarms,
)
from recognizer.corpus import Clip, find_recordings, stream_audio
from recognizer.corpus.audio.codec import Header, read_header
from recognizer.errors import InputError
from recognizer.model import Model
from recognizer.model.extraction import attempts, place_for
from recognizer.progress import counting, track
from recognizer.results import Detection, Onset
from recognizer.runtime.workers import working
from recognizer.search.sounds import LONGEST_SOUND
from recognizer_features.base.compiled import interpreted
from recognizer_features.samples import Audio

# In whole seconds, so that a piece's frames are those of its recording.
_PIECE = 600  # of a long recording, which several jobs then share
_BEFORE, _AFTER = 12, 2  # also heard, so that a word on a seam is found as in one pass
_TASK = 60  # short recordings are handed out together, up to so much
_DECIMALS = 3


@dataclass(frozen=True)
class Scan:
    """What was found in one recording. One that could not be searched has only its `error`."""

    path: Path
    seconds: float = 0.0
    words: tuple[Detection, ...] = ()
    candidates: tuple[Detection, ...] = ()  # found at a looser setting, if one was asked for
    error: str | None = None
    delays: tuple[float, ...] = ()  # seconds from each word's end until a live stream gives it


_Found = list[list[tuple[Detection, float]]]  # for each setting, the words and their delays


class _Piece(NamedTuple):
    """The words of a recording that end after `start`, and by `stop`."""

    path: Path
    start: int
    stop: float
    seconds: float  # by the header, and so perhaps 0


def spot_files(
    model: Model,
    paths: Iterable[str | Path],
    false_alarms: float = FALSE_ALARMS,
    *,
    looser: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[Scan, None, None]:
    """A `Scan` for each file, and each recording below a folder, in order and in constant memory.

    With `looser`, a second setting for false alarms, the same pass also gives `candidates`.
    """
    settings = [false_alarms] if looser is None else [false_alarms, looser]
    check_can_spot(model)
    for setting in settings:
        check_false_alarms(setting)
    recordings = find_recordings(*paths)
    with working(jobs, scheduler) as workers:
        listed = track(recordings, "Opening files", len(recordings))
        pieces = [_pieces(workers.locate(path)) for path in listed]
        tasks = _tasks(chain.from_iterable(pieces))
        total = round(sum(piece.seconds for task in tasks for piece in task))
        with counting("Seconds searched", total) as report, closing(_Meter(report)) as meter:
            place = place_for(recordings, len(tasks), fewest=2)
            searched = workers.map(attempts, tasks, _search, model, settings, meter, on=place)
            results = chain.from_iterable(searched)
            for path, own in zip(recordings, pieces, strict=True):
                scans = []
                for piece, scan in zip(own, islice(results, len(own)), strict=True):
                    meter.reach(piece, piece.seconds)
                    scans.append(scan)
                yield _joined(path, own[0].path, scans)


def _pieces(path: Path) -> list[_Piece]:
    try:
        header = read_header(path)
    except InputError:  # searching it will say why
        header = Header(0.0, lossless=False)
    count = max(round(header.seconds / _PIECE), 1) if header.lossless else 1
    *starts, last = range(0, count * _PIECE, _PIECE)
    whole = [_Piece(path, start, start + _PIECE, _PIECE) for start in starts]
    return [*whole, _Piece(path, last, math.inf, header.seconds - last)]


def _tasks(pieces: Iterable[_Piece]) -> list[list[_Piece]]:
    tasks: list[list[_Piece]] = []
    filled = math.inf
    for piece in pieces:
        seconds = max(piece.seconds, 1) if piece.seconds else _TASK
        if filled + seconds > _TASK:
            tasks.append([])
            filled = 0
        tasks[-1].append(piece)
        filled += seconds
    return tasks


class _Meter:
    """Adds up the progress of threads, and stops them once closed. Elsewhere it does nothing."""

    def __init__(self, report: Callable[[int], None] = lambda _: None) -> None:
        self._report, self._lock, self._closed = report, Lock(), False
        self._reached: dict[_Piece, float] = {}
        self._done = 0.0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()

    def reach(self, piece: _Piece, seconds: float) -> None:
        if self._closed:  # or else an interrupt would wait for the end of a long file
            raise CancelledError
        with self._lock:
            seconds = min(max(seconds, 0), piece.seconds)
            self._done += seconds - self._reached.get(piece, 0)
            self._reached[piece] = seconds
            self._report(int(self._done))

    def close(self) -> None:
        self._closed = True


def _search(piece: _Piece, model: Model, settings: Sequence[float], meter: _Meter) -> Scan:
    first = max(piece.start - _BEFORE - LONGEST_SOUND * bool(model.sounds), 0)
    clip = Clip(piece.path, first, None if math.isinf(piece.stop) else piece.stop + _AFTER)
    reached = float(first)

    def blocks() -> Iterator[Audio]:
        nonlocal reached
        samples = 0
        for block in stream_audio(clip):
            yield block
            samples += len(block.samples)
            reached = first + samples / block.rate
            meter.reach(piece, reached - piece.start)

    def placed(word: Detection) -> Detection:
        # The last step is filled up with silence, which the recording does not hold.
        end = min(round(first + word.end, _DECIMALS), reached)
        return replace(word, start=round(first + word.start, _DECIMALS), end=end)

    with interpreted():  # the search is numpy's, and the classifier is seldom asked
        spotted = _spot_at_each(model, blocks(), settings)
    own, *looser = (
        [(placed(w), delay) for w, delay in each if piece.start < placed(w).end <= piece.stop]
        for each in spotted
    )
    words, candidates = (tuple(word for word, _ in each) for each in (own, chain(*looser)))
    return Scan(piece.path, reached, words, candidates, delays=tuple(delay for _, delay in own))


def _spot_at_each(model: Model, blocks: Iterator[Audio], settings: Sequence[float]) -> _Found:
    """What is found at each of the `settings` for false alarms, from one pass of the network."""
    first, found = next(blocks), _Found([] for _ in settings)
    # Candidates wait for all that follows them, so that each has its whole confidence.
    detectors = [Detector(model, each, eager=not place) for place, each in enumerate(settings)]
    samples = chain([first.samples], (block.samples for block in blocks), [None])
    for features in map(FeatureStream(model, first.rate).push, samples):
        for detector, own in zip(detectors, found, strict=True):
            own += [each for each in detector.push(features) if not isinstance(each[0], Onset)]
    return [sorted(own, key=lambda each: each[0].end) for own in found]


def _joined(path: Path, read_as: Path, results: Sequence[Scan | InputError]) -> Scan:
    scans = []
    for result in results:
        if isinstance(result, InputError):
            return Scan(path, error=f"{path}: {str(result).removeprefix(f'{read_as}: ')}")
        scans.append(result)
    words = tuple(word for scan in scans for word in scan.words)
    candidates = tuple(word for scan in scans for word in scan.candidates)
    delays = tuple(delay for scan in scans for delay in scan.delays)
    return Scan(path, scans[-1].seconds, words, candidates, delays=delays)
