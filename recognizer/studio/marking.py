"""What the page can ask of a long recording. One is open at a time."""

import threading

from starlette.responses import Response

from recognizer.errors import InputError
from recognizer.runtime.web.routes import Call, Handler, Json
from recognizer.studio import media
from recognizer.studio.recording import RECORDING_FILE, Recording, remove_copy
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Workspace

_MOST_COLUMNS = 2000


class Marking:
    def __init__(self, workspace: Workspace, trainer: Trainer) -> None:
        self._workspace, self._trainer = workspace, trainer
        self._open: Recording | None = None
        self._lock = threading.Lock()  # over the copy's file, which every recording shares
        remove_copy(workspace)  # A crash may have left one.
        self.handlers: dict[str, Handler] = {
            "PUT /recordings/{id}": self.open,
            "DELETE /recordings/{id}": self.close,
            "PUT /recordings/{id}/content": self.receive,
            "GET /recordings/{id}/wave": self.wave,
            "GET /recordings/{id}/sound": self.sound,
            "GET /recordings/{id}/stretches": self.list_stretches,
            "PUT /recordings/{id}/stretches": self.mark,
            "POST /recordings/{id}/search": self.search,
            "DELETE /recordings/{id}/search": self.stop_search,
        }

    def status(self) -> Json | None:
        return recording.status() if (recording := self._open) else None

    def open(self, call: Call) -> None:
        """Make ready for a file's content, in place of any recording that is open."""
        name, size = call.field("name", str), call.field("size", int)
        with self._lock:
            if self._open and self._open.id == call.path("id"):
                return
            recording = Recording(self._workspace, call.path("id"), name, size)
            self._workspace.choose_kind("audio")
            self._close()
            self._workspace.folder.write(RECORDING_FILE, b"")
            self._open = recording

    def close(self, call: Call) -> None:
        with self._lock:
            if self._open and self._open.id == call.path("id"):
                self._close()

    def receive(self, call: Call) -> None:
        offset = media.whole_number(call.query("offset"), "offset")
        with self._lock:
            self._named(call).receive(offset, call.body)

    def wave(self, call: Call) -> Json:
        columns = min(max(media.whole_number(call.query("columns"), "width"), 1), _MOST_COLUMNS)
        recording = self._named(call)
        return {"peaks": recording.peaks(*media.span_of(call, recording.seconds), columns)}

    def sound(self, call: Call) -> Response:
        with self._lock:
            recording = self._named(call)
            sound = recording.sound(*media.span_of(call, recording.seconds))
        return Response(media.to_bytes(sound), media_type="audio/wav")

    def list_stretches(self, call: Call) -> Json:
        """Those that are marked, and those that were found. A hit's class may have been removed."""
        recording, classes = self._named(call), self._workspace.classes
        hits = recording.undecided()
        return {
            "marked": [
                {"start": start, "end": end, "id": take.id, "label": take.label}
                for start, end, take in recording.stretches()
            ],
            "found": hits
            and [
                {"start": start, "end": end, "class": class_id}
                for start, end, searched_as, _ in hits
                if (class_id := classes.current_id(searched_as))
            ],
        }

    def mark(self, call: Call) -> Json:
        with self._lock:
            recording = self._named(call)
            start, end = media.span_of(call, recording.seconds)
            take = recording.mark(start, end, call.query("class"), call.query("speaker"))
        return {"id": take.id, "label": take.label}

    def search(self, call: Call) -> None:
        self._named(call).search(self._trainer)

    def stop_search(self, call: Call) -> None:
        self._named(call).stop()

    def _named(self, call: Call) -> Recording:
        recording = self._open
        if recording is None or recording.id != call.path("id"):
            raise InputError("that recording is no longer open; open it again")
        return recording

    def _close(self) -> None:
        if self._open:
            self._open.stop()
        self._open = None
        remove_copy(self._workspace)
