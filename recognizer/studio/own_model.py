"""The corpus's own model, with the record of what it learned. Both outlast the studio."""

import hashlib
import io
import json
import threading
from dataclasses import asdict, dataclass, field, replace

from recognizer.errors import InputError
from recognizer.model import Model
from recognizer.storage.model_file import pack_model
from recognizer.studio.classes import first_id
from recognizer.studio.folder import StudioFolder
from recognizer.studio.results import Results

MODEL_FILE, RECORD_FILE = "model.hmm", "model.json"


@dataclass(frozen=True)
class Record:
    """`model` is the digest of the file that this describes, and `takes` that of what it learned.

    `class_ids` go by the model's labels. Of a model that came without a record, nothing is known.
    """

    model: str
    takes: str | None = None
    class_ids: dict[str, str] = field(default_factory=dict)
    results: Results | None = None


@dataclass(frozen=True)
class OwnModel:
    model: Model
    content: bytes  # of its file
    record: Record

    @classmethod
    def of(cls, model: Model, takes: str, class_ids: dict[str, str]) -> "OwnModel":
        file = io.BytesIO()
        pack_model(model, file)
        content = file.getvalue()
        return cls(model, content, Record(_digest(content), takes, class_ids))

    def class_id(self, label: str) -> str:
        return self.record.class_ids.get(label) or first_id(label)

    def with_results(self, results: Results) -> "OwnModel":
        return replace(self, record=replace(self.record, results=results))


class ModelStore:
    """Follows the model's file, which anything may damage, remove or replace at any time."""

    def __init__(self, folder: StudioFolder) -> None:
        self._folder, self._file = folder, folder.path / MODEL_FILE
        self._lock = threading.Lock()
        self._seen = self._version()
        self._own, self._problem = self._read()

    def current(self) -> tuple[OwnModel | None, str | None]:
        """The model, if there is one, and what is wrong with its file, if anything."""
        with self._lock:
            if (version := self._version()) != self._seen:
                self._seen, (self._own, self._problem) = version, self._read()
            return self._own, self._problem

    def keep(self, own: OwnModel) -> None:
        """Make `own` the model. If it cannot be saved, it serves until the studio stops."""
        with self._lock:
            self._own, self._problem = own, None
            try:
                self._folder.write(MODEL_FILE, own.content)
                self._folder.write(RECORD_FILE, json.dumps(asdict(own.record)).encode())
            except (InputError, OSError) as error:
                self._problem = f"download the model to keep it, since it was not saved: {error}"
            self._seen = self._version()

    def _version(self) -> tuple[int, ...] | None:
        try:
            status = self._file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _read(self) -> tuple[OwnModel | None, str | None]:
        if not self._file.exists():
            expected = (self._folder.path / RECORD_FILE).exists()
            return None, f"{self._file} is missing; train again to replace it" if expected else None
        try:
            model, content = Model.load(self._file), self._file.read_bytes()
        except (InputError, OSError) as error:
            return None, f"{error}; train again to replace it"
        return OwnModel(model, content, self._record_of(_digest(content))), None

    def _record_of(self, digest: str) -> Record:
        """Training again remakes the record, so one that is lost or damaged is no error."""
        try:
            fields = json.loads(self._folder.read(RECORD_FILE) or b"")
            results = fields.pop("results")
            record = Record(**fields, results=results and Results(**results))
        except (AttributeError, KeyError, OSError, TypeError, ValueError):
            return Record(digest)
        return record if record.model == digest else Record(digest)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
