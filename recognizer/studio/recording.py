"""A long recording that is open for marking, and the search for more of the corpus's words in it.

Only its marked stretches are kept, each as an ordinary take. A take's name tells the recording and
the times, so marking is safe to repeat, and the marks are back when the recording is opened again.
"""

import hashlib
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from recognizer.api.spotting import KeywordStream, without_onsets
from recognizer.corpus import Clip, stream_audio
from recognizer.corpus.audio.codec import read_audio
from recognizer.errors import InputError
from recognizer.results import Detection
from recognizer.studio.background import Run
from recognizer.studio.media import TAKE_SECONDS
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Take, Workspace
from recognizer_features.samples import Audio

RECORDING_FILE = ".recording"
RECORDING_BYTES = 4 * 2**30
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


class Hit(NamedTuple):
    start: float
    end: float
    class_id: str
    score: float


class Recording:
    """It arrives in pieces, is read once for its waveform, and can then be marked and searched.

    `id` is the sender's name for this upload, and `name` is that of the user's file.
    """

    def __init__(self, workspace: Workspace, upload_id: str, name: str, size: int) -> None:
        if not size > 0:
            raise InputError(f"{name}: the file is empty")
        if size > RECORDING_BYTES:
            raise InputError(f"{name} is over the limit of {RECORDING_BYTES // 2**30} GB")
        self.id, self.name, self.seconds = upload_id, name, 0.0
        self._workspace, self._size, self._received = workspace, size, 0
        self._file = workspace.folder.path / RECORDING_FILE
        self._digest = hashlib.sha256()
        self._peaks, self._peak_rate = np.zeros(0, np.float32), 1.0
        self._hits: list[Hit] | None = None
        self._searches = 0  # by which the page notices new hits
        self._run = Run("arriving")

    def receive(self, offset: int, piece: bytes) -> None:
        """Take the file's bytes from `offset` on. A piece that has come before changes nothing."""
        if offset + len(piece) <= self._received:
            return
        if offset != self._received or offset + len(piece) > self._size:
            raise InputError("a piece of the recording is out of place; open it again")
        with self._file.open("r+b") as file:
            file.seek(offset)
            file.write(piece)
        self._digest.update(piece)
        self._received += len(piece)
        if self._received == self._size:
            self._run = Run("reading").start(self._read)

    def stop(self) -> None:
        self._run.stop()

    def status(self) -> dict[str, Any]:
        status = self._run.status()
        if status["error"]:
            status["error"] = status["error"].replace(str(self._file), self.name)
        facts = {"id": self.id, "name": self.name, "seconds": self.seconds}
        return status | facts | {"searches": self._searches}

    def peaks(self, start: float, end: float, columns: int) -> list[float]:
        """The wave's peak in each of `columns` equal parts of that time."""
        first, stop = math.floor(start * self._peak_rate), math.ceil(end * self._peak_rate)
        shown = self._peaks[min(first, len(self._peaks) - 1) : stop]
        edges = np.linspace(0, len(shown), columns, endpoint=False).astype(int)
        return np.maximum.reduceat(shown, edges).astype(float).round(4).tolist()

    def sound(self, start: float, end: float) -> Audio:
        _check_length(start, end)
        return read_audio(Clip(self._file, start, end))

    def mark(self, start: float, end: float, class_id: str, speaker: str) -> Take:
        """Make that stretch a take of the class, whether or not it has been marked before."""
        _check_length(start, end)
        stem = f"{self._prefix}{round(1000 * start):08}-{round(1000 * end):08}"
        first = max(math.floor(start - _BEFORE), 0)
        sound = read_audio(Clip(self._file, first, min(end + _AFTER, self.seconds)))
        span = round(start - first, 3), round(end - first, 3)
        take = self._workspace.add(sound, stem, class_id, speaker, span)
        if take.deleted or take.label != self._workspace.classes.label(class_id):
            self._workspace.change(take.id, class_id=class_id, deleted=False)
        return self._workspace.take(take.id)

    def stretches(self) -> list[Stretch]:
        pattern = re.compile(rf"{self._prefix}(\d+)-(\d+)\.wav")
        named = ((pattern.fullmatch(take.name), take) for take in self._workspace.kept)
        return sorted(Stretch(int(m[1]) / 1000, int(m[2]) / 1000, take) for m, take in named if m)

    def undecided(self) -> list[Hit] | None:
        """The last search's hits that no marked stretch covers, best first; None before one."""
        if self._hits is None:
            return None
        marked = np.array([stretch[:2] for stretch in self.stretches()]).reshape(-1, 2)

        def is_marked(hit: Hit) -> bool:
            shared = np.minimum(marked[:, 1], hit.end) - np.maximum(marked[:, 0], hit.start)
            shorter = np.minimum(marked[:, 1] - marked[:, 0], hit.end - hit.start)
            return bool((shared > shorter / 2).any())

        return [hit for hit in self._hits if not is_marked(hit)]

    def search(self, trainer: Trainer) -> None:
        """Look for every class, with a model of the takes as they are now."""
        if not self.seconds:
            raise InputError("the recording has not been read")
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
                self._hits = sorted(hits, key=lambda hit: -hit.score)
                self._searches += 1

        self.stop()
        self._run = Run("training").start(work)

    @property
    def _prefix(self) -> str:
        return f"{self._digest.hexdigest()[:16]}-"

    def _hit(self, word: Detection, class_id: str) -> Hit:
        start, end = max(word.start - _MARGIN, 0), min(word.end + _MARGIN, self.seconds)
        return Hit(round(start, 3), round(end, 3), class_id, word.score)

    def _blocks(self, run: Run) -> Iterator[Audio]:
        """Until the length is known, progress shows only that the work goes on."""
        done = 0.0
        for block in stream_audio(self._file):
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
        self._peaks, self._peak_rate = np.concatenate(peaks), block.rate / size
        self.seconds = 1000 * samples // block.rate / 1000


def _check_length(start: float, end: float) -> None:
    if not SHORTEST_STRETCH <= round(end - start, 3) <= TAKE_SECONDS:
        raise InputError(f"a stretch lasts from {SHORTEST_STRETCH} to {TAKE_SECONDS} seconds")


def remove_copy(workspace: Workspace) -> None:
    """Delete the copy of a recording, unless there is none or the folder is another studio's."""
    with suppress(InputError, OSError):
        workspace.folder.claim()
        (workspace.folder.path / RECORDING_FILE).unlink()
