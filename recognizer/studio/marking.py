"""What the page can ask of long recordings. Each tab opens its own, under an id that it chooses."""

import threading
from collections import defaultdict
from pathlib import Path, PurePath

from starlette.responses import Response

from recognizer.corpus import Clip, limits
from recognizer.corpus.annotations.review import covering
from recognizer.corpus.annotations.tiers import Timed
from recognizer.errors import InputError
from recognizer.evaluation.report.excerpts import audible, excerpt_span, spectrogram
from recognizer.runtime.web.routes import Call, Handler, Json
from recognizer.studio import media
from recognizer.studio.recording import Recording, Stretch
from recognizer.studio.trainer import Trainer
from recognizer.studio.transcript import SUFFIXES, Transcript
from recognizer.studio.upload import Upload
from recognizer.studio.workspace import Workspace
from recognizer_features.samples import Audio

RECORDING_BYTES = 4 * 2**30
_MOST_OPEN = 8
_MOST_COLUMNS = 2000


class Marking:
    def __init__(self, workspace: Workspace, trainer: Trainer) -> None:
        self._workspace, self._trainer = workspace, trainer
        self._open: dict[str, Recording] = {}  # replaced and never changed, for readers' sake
        self._uploads: dict[str, dict[str, Upload]] = defaultdict(dict)  # by recording and part
        self._lock = threading.Lock()  # over the copies' files
        self.handlers: dict[str, Handler] = {
            "GET /recordings": self.list_own,
            "PUT /recordings/{id}": self.open,
            "DELETE /recordings/{id}": self.close,
            "PUT /recordings/{id}/content": self.receive,
            "PUT /recordings/{id}/transcript": self.receive_transcript,
            "GET /recordings/{id}/transcript": self.reviewed_transcript,
            "GET /recordings/{id}/wave": self.wave,
            "GET /recordings/{id}/sound": self.sound,
            "GET /recordings/{id}/spectrogram": self.spectrogram,
            "GET /recordings/{id}/stretches": self.list_stretches,
            "PUT /recordings/{id}/stretches": self.mark,
            "POST /recordings/{id}/search": self.search,
            "DELETE /recordings/{id}/search": self.stop_search,
        }

    def status(self) -> list[Json]:
        return [{"id": key, **recording.status()} for key, recording in self._open.items()]

    def list_own(self, call: Call) -> Json:
        return {"names": list(self._own())}

    def open(self, call: Call) -> None:
        """Make ready for a file of that `size`; or with none, open one of the corpus's own."""
        key, name, size = call.path("id"), call.field("name", str), call.optional("size", int)
        with self._lock:
            if key in self._open:
                return
            self._workspace.check_kind("audio")
            if len(self._open) >= _MOST_OPEN:
                raise InputError(f"{_MOST_OPEN} recordings are open; close one of them first")
            if size is not None:
                upload = Upload(self._workspace.folder, name, size, RECORDING_BYTES)
                self._uploads[key]["content"] = upload
                recording = Recording(self._workspace, name, upload.file, Transcript.blank(name))
            elif file := self._own().get(name):
                recording = Recording(self._workspace, name, file, Transcript.beside(file))
                recording.read()
            else:
                raise InputError("the corpus has no such recording")
            self._open = self._open | {key: recording}

    def close(self, call: Call) -> None:
        with self._lock:
            if recording := self._open.get(call.path("id")):
                recording.stop()
            self._open = {key: each for key, each in self._open.items() if each is not recording}
            for upload in self._uploads.pop(call.path("id"), {}).values():
                upload.file.unlink(missing_ok=True)

    def receive(self, call: Call) -> None:
        with self._lock:
            recording = self._named(call)
            if self._receive(call, "content"):
                recording.read()

    def receive_transcript(self, call: Call) -> None:
        """A piece of the `upload` of the recording's label file, which has that name and size."""
        name, part = call.query("name"), f"transcript {call.query('upload')}"
        if (suffix := PurePath(name).suffix.lower()) not in SUFFIXES:
            raise InputError(f"{name} is neither an ELAN file nor a TextGrid")
        size = media.whole_number(call.query("size"), "size")
        with self._lock:
            recording, uploads = self._named(call), self._uploads[call.path("id")]
            if part not in uploads:
                folder = self._workspace.folder
                uploads[part] = Upload(folder, name, size, limits.RECORD_BYTES, suffix)
            if self._receive(call, part):
                recording.transcript = Transcript.uploaded(uploads[part].file, name, recording.name)

    def reviewed_transcript(self, call: Call) -> Response:
        recording = self._read(call)
        review = recording.hits(), recording.stretches(), recording.seconds
        content = recording.transcript.with_review(*review)
        return Response(content, media_type="application/octet-stream")

    def wave(self, call: Call) -> Json:
        columns = min(max(media.whole_number(call.query("columns"), "width"), 1), _MOST_COLUMNS)
        recording = self._read(call)
        return {"peaks": recording.peaks(*media.span_of(call, recording.seconds), columns)}

    def sound(self, call: Call) -> Response:
        return Response(media.to_bytes(self._excerpt(call)), media_type="audio/wav")

    def spectrogram(self, call: Call) -> Response:
        return Response(spectrogram(self._excerpt(call)), media_type="image/png")

    def list_stretches(self, call: Call) -> Json:
        """Those that are marked, and those that were found, each with the mark that settles it."""
        recording = self._read(call)
        marked, hits = recording.stretches(), recording.hits()
        id_of = self._workspace.classes.id_of

        def described(word: Timed) -> Json:
            times = {"start": word.start, "end": word.end}
            return {"label": word.label, "class": id_of.get(word.label), **times}

        def taken(mark: Stretch) -> Json:
            return described(mark) | {"id": mark.take.id}

        found = [
            described(hit)
            | dict(zip(("from", "to"), excerpt_span(hit, recording.seconds), strict=True))
            | {"confidence": hit.confidence, "verdict": mark and taken(mark)}
            for hit, mark in zip(hits, covering(hits, marked), strict=True)
        ]
        return {"marked": list(map(taken, marked)), "found": found}

    def mark(self, call: Call) -> Json:
        with self._lock:
            recording = self._read(call)
            start, end = media.span_of(call, recording.seconds)
            take, old = recording.mark(start, end, call.query("class"), call.query("speaker"))
        id_of = self._workspace.classes.id_of
        replaced = [{"id": each.id, "class": id_of[each.label]} for each in old]
        return {"id": take.id, "label": take.label, "replaced": replaced}

    def search(self, call: Call) -> None:
        self._read(call).search(self._trainer)

    def stop_search(self, call: Call) -> None:
        self._read(call).stop()

    def _own(self) -> dict[str, Path]:
        """The recordings from which the corpus's own files cut takes, by name."""
        samples = (take.original.sample for take in self._workspace.takes.values())
        files = {each.path for each in samples if isinstance(each, Clip) and each.end}
        home = f"{self._workspace.folder.path.parent.as_posix()}/"
        return {file.as_posix().removeprefix(home): file for file in sorted(files)}

    def _receive(self, call: Call, part: str) -> bool:
        if (upload := self._uploads[call.path("id")].get(part)) is None:
            raise InputError("that recording is the corpus's own")
        return upload.receive(media.whole_number(call.query("offset"), "offset"), call.body)

    def _excerpt(self, call: Call) -> Audio:
        recording = self._read(call)
        return audible(recording.sound(*media.span_of(call, recording.seconds)))

    def _named(self, call: Call) -> Recording:
        if (recording := self._open.get(call.path("id"))) is None:
            raise InputError("that recording is no longer open; open it again")
        return recording

    def _read(self, call: Call) -> Recording:
        if not (recording := self._named(call)).seconds:
            raise InputError("the recording has not been read")
        return recording
