"""A long recording that is open for marking, and the search for more of the corpus's words in it.

Only its marked stretches are kept, each as an ordinary take. A take's name tells the recording and
the times, so marking is safe to repeat, and the marks are back when the recording is opened again.
"""

import hashlib
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recognizer.api.spotting import KeywordStream, without_onsets
from recognizer.corpus import Clip, stream_audio
from recognizer.corpus.annotations import Interval
from recognizer.corpus.annotations.review import covering, doubts_first, uncovered, unmarked
from recognizer.corpus.audio.codec import read_audio
from recognizer.corpus.records import REJECT
from recognizer.errors import InputError
from recognizer.results import Detection
from recognizer.studio.background import Run
from recognizer.studio.media import TAKE_SECONDS
from recognizer.studio.trainer import Trainer
from recognizer.studio.transcript import Transcript
from recognizer.studio.workspace import Take, Workspace
from recognizer_features.samples import Audio

SHORTEST_STRETCH = 0.1

# A refusal costs one click, and a word that is missed is never seen.
_FALSE_ALARMS = 50.0
_MARGIN = 0.04  # seconds on each side of a hit, which starts and ends within its word
# Seconds that a take's file holds around it, so that training hears it as a search does. The file
# starts on a whole second, where its frames are those of the recording.
_BEFORE, _AFTER = 1.5, 0.8
_PEAKS_A_SECOND = 100


class Stretch(NamedTuple):
    start: float
    end: float
    take: Take

    @property
    def label(self) -> str:
        return self.take.label


class Recording:
    """It is read once for its waveform, and can then be marked and searched.

    `name` is that of the user's file, of which `file` may be a copy that is still arriving.
    """

    def __init__(self, workspace: Workspace, name: str, file: Path, transcript: Transcript) -> None:
        self.name, self.file, self.transcript, self.seconds = name, file, transcript, 0.0
        self._workspace, self._prefix = workspace, ""
        self._peaks, self._peak_rate = np.zeros(0, np.float32), 1.0
        self._hits: list[Detection] = []  # with the ids of classes for labels
        self._searches = 0  # by which the page notices new hits
        self._run = Run("arriving")

    def read(self) -> None:
        self._run = Run("reading").start(self._read)

    def stop(self) -> None:
        self._run.stop()

    def status(self) -> dict[str, Any]:
        status = self._run.status()
        if status["error"]:
            status["error"] = status["error"].replace(str(self.file), self.name)
        return status | {
            "name": self.name,
            "seconds": self.seconds,
            "searches": self._searches,
            "transcript": self.transcript.name,
            "own": self.transcript.file is not None,
        }

    def peaks(self, start: float, end: float, columns: int) -> list[float]:
        """The wave's peak in each of `columns` equal parts of that time."""
        first, stop = math.floor(start * self._peak_rate), math.ceil(end * self._peak_rate)
        shown = self._peaks[min(first, len(self._peaks) - 1) : stop]
        edges = np.linspace(0, len(shown), columns, endpoint=False).astype(int)
        return np.maximum.reduceat(shown, edges).astype(float).round(4).tolist()

    def sound(self, start: float, end: float) -> Audio:
        _check_length(start, end)
        return read_audio(Clip(self.file, start, end))

    def mark(
        self, start: float, end: float, class_id: str, speaker: str
    ) -> tuple[Take, list[Take]]:
        """Make that stretch a take of the class. Gives it, and the takes that it has replaced."""
        _check_length(start, end)
        stem = f"{self._prefix}{round(1000 * start):08}-{round(1000 * end):08}"
        first = max(math.floor(start - _BEFORE), 0)
        sound = read_audio(Clip(self.file, first, min(end + _AFTER, self.seconds)))
        span, before = (round(start - first, 3), round(end - first, 3)), self.stretches()
        take = self._workspace.add(sound, stem, class_id, speaker, span)
        self._workspace.change(take.id, class_id=class_id, speaker=speaker, deleted=False)
        covers = zip(before, covering(before, [Interval("", start, end)]), strict=True)
        replaced = [old.take for old, covered in covers if covered]
        for old in replaced:
            if old.id != take.id:
                self._workspace.change(old.id, deleted=True)
        return self._workspace.take(take.id), replaced

    def stretches(self) -> list[Stretch]:
        """Those that were marked here, and those that the corpus's own files cut from it."""
        pattern, found = re.compile(rf"{self._prefix}(\d+)-(\d+)\.wav"), []
        for take in self._workspace.kept:
            if times := pattern.fullmatch(take.name):
                found.append(Stretch(int(times[1]) / 1000, int(times[2]) / 1000, take))
            elif isinstance(clip := take.entry.sample, Clip) and clip.path == self.file:
                found.append(Stretch(clip.start or 0.0, clip.end or self.seconds, take))
        return sorted(found, key=lambda stretch: stretch.start)

    def hits(self) -> list[Detection]:
        """What the last search found that had not been marked by then, the doubts first."""
        classes = self._workspace.classes
        named = (
            replace(hit, label=classes.label(hit.label))
            for hit in self._hits
            if classes.current_id(hit.label) not in (None, REJECT)
        )
        return sorted(unmarked(named, self.transcript.marks), key=doubts_first)

    def search(self, trainer: Trainer) -> None:
        """Look for every class, with a model of the takes as they are now."""
        learn, class_ids = trainer.spotter(), self._workspace.classes.id_of

        def work(run: Run) -> None:
            model = learn()
            run.phase = "searching"
            stream, found = None, []
            for block in self._blocks(run):
                stream = stream or KeywordStream(model, block.rate, _FALSE_ALARMS)
                found += stream.feed(block)
            found += stream.finish() if stream else []
            hits = [self._hit(each, class_ids[each.label]) for each in without_onsets(found)]
            if not run.stopped:
                self._hits = uncovered(hits, self.stretches())
                self._searches += 1

        self.stop()
        self._run = Run("training").start(work)

    def _hit(self, word: Detection, class_id: str) -> Detection:
        start, end = max(word.start - _MARGIN, 0), min(word.end + _MARGIN, self.seconds)
        return replace(word, label=class_id, start=round(start, 3), end=round(end, 3))

    def _blocks(self, run: Run) -> Iterator[Audio]:
        """Until the length is known, progress shows only that the work goes on."""
        done = 0.0
        for block in stream_audio(self.file):
            run.report("Seconds", int(done), math.ceil(self.seconds or done + 1))
            yield block
            done += block.seconds

    def _read(self, run: Run) -> None:
        peaks, left, samples = [], np.zeros(0, np.float32), 0
        for block in self._blocks(run):
            size, samples = block.rate // _PEAKS_A_SECOND, samples + len(block.samples)
            levels = np.concatenate([left, np.abs(block.samples)])
            whole, left = np.split(levels, [len(levels) - len(levels) % size])
            peaks.append(whole.reshape(-1, size).max(axis=1))
        if samples < SHORTEST_STRETCH * block.rate:
            raise InputError(f"{self.name} is too short to hold a word")
        with self.file.open("rb") as file:
            self._prefix = f"{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}-"
        if not self._workspace.spoken:
            self._workspace.choose_kind("audio")
        self._peaks, self._peak_rate = np.concatenate(peaks), block.rate / size
        self.seconds = 1000 * samples // block.rate / 1000


def _check_length(start: float, end: float) -> None:
    if not SHORTEST_STRETCH <= round(end - start, 3) <= TAKE_SECONDS:
        raise InputError(f"a stretch lasts from {SHORTEST_STRETCH} to {TAKE_SECONDS} seconds")
