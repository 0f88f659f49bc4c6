"""The model file: a ZIP archive of one JSON document and the raw bytes of its arrays."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from recognizer.corpus.records import naming
from recognizer.errors import InputError
from recognizer.runtime.files import atomic_write
from recognizer.storage.codec import decode, encode
from recognizer.storage.migrations import upgrade
from recognizer_features.base.stored import STORED_TYPES

FORMAT = "hmm-recognizer model"
VERSION = 3
MOST_BYTES = 2 << 30
MOST_DOCUMENT_BYTES = 64 << 20

_DOCUMENT = "model.json"
_ZIP = b"PK\3\4"
_TRIED_BYTES, _WORTHWHILE_RATIO = 1 << 15, 0.6
_FIRST_NAME_AT = 30  # the size of a ZIP member's header
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, OverflowError)
_NONSENSE = (ValueError, TypeError, LookupError, AttributeError)
_OPENED_BY = {
    "model": "this is a recogniser, which Model.load opens",
    "single-hmm": "this is a single HMM and no recogniser; HMM.load opens it in Python",
}

T = TypeVar("T")


def write_model(model: Any, path: Path) -> None:
    """Save `model`. A failure leaves `path` as it was."""
    with naming(f"{path}: cannot save the model"), atomic_write(path) as file:
        pack_model(model, file)


def pack_model(model: Any, file: BinaryIO) -> None:
    """Write the content of a model file. The same model gives the same bytes."""
    arrays: list[np.ndarray] = []
    document = {"format": FORMAT, "version": VERSION, "model": encode(model, arrays)}
    members = {_DOCUMENT: json.dumps(document).encode()}
    members |= {f"arrays/{number}": array.tobytes() for number, array in enumerate(arrays)}
    if sum(map(len, members.values())) > MOST_BYTES:
        raise InputError(f"the model is over the limit of {MOST_BYTES >> 30} GB")
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            method = zipfile.ZIP_DEFLATED if _compresses(data) else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), data, method, 1)


def _compresses(data: bytes) -> bool:
    """Learned numbers hardly do, and inflating them would be most of the time to load a model."""
    head = data[:_TRIED_BYTES]
    return len(zlib.compress(head, 1)) < _WORTHWHILE_RATIO * len(head)


def read_model(path: Path, cls: type[T]) -> T:
    """Load a `cls`. Nothing in the file is run; the archive's checksums catch damage."""
    with naming(path), path.open("rb") as file:
        if file.read(4) != _ZIP:
            raise InputError("this is not a model file")
        try:
            with zipfile.ZipFile(file) as archive:
                return _unpack(archive, cls)
        except InputError:
            raise
        except (*_DAMAGE, *_NONSENSE):
            raise InputError("the model file is cut short or damaged") from None


def _unpack(archive: zipfile.ZipFile, cls: type[T]) -> T:
    members = {member.filename: member for member in archive.infolist()}
    if _DOCUMENT not in members:
        raise InputError("this is not a model file")
    size = sum(member.file_size for member in members.values())
    if size > MOST_BYTES or members[_DOCUMENT].file_size > MOST_DOCUMENT_BYTES:
        raise InputError("the file unpacks to more than a model may hold")

    def read(name: str) -> bytes:
        # Each member is read once and only to its stated size, so the limit above holds.
        member = members.pop(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(name)
        with archive.open(member) as stream:
            return stream.read(member.file_size)

    document = json.loads(read(_DOCUMENT))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("this is not a model file")
    if document["version"] > VERSION:
        raise InputError(
            f"the model has format version {document['version']} and this release reads up to "
            f"{VERSION}; upgrade from a newer clone"
        )
    tag = document["model"]["type"]
    if tag in _OPENED_BY and STORED_TYPES.get(tag) is not cls:
        raise InputError(_OPENED_BY[tag])
    upgrade(document)
    model = decode(document["model"], lambda number: read(f"arrays/{number}"))
    if not isinstance(model, cls):
        raise TypeError(type(model))
    return model


def is_model_file(path: Path) -> bool:
    """Whether `path` begins as every model file does, even one that is damaged further on."""
    with path.open("rb") as file:
        head = file.read(64)
    return head.startswith(_ZIP) and head[_FIRST_NAME_AT:].startswith(_DOCUMENT.encode())
