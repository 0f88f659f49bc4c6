"""The files that commands make for people: written whole, and never over someone's own work.

Labels, tables and pictures have no room for a signature, and people edit them. So the digest of
each is kept in a hidden folder beside it, and a file is ours only while it still has that digest.
"""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from recognizer.errors import InputError
from recognizer.runtime.files import write_together

RECORDS = ".recognizer-outputs"


def is_unchanged_output(path: Path) -> bool:
    """Whether `write_outputs` wrote the file at `path`, and nobody has changed it since."""
    return output_note(path) is not None


def output_note(path: Path) -> bytes | None:
    """What `write_output` noted about the file at `path`, or None if that is no longer ours."""
    try:
        recorded, _, note = _record(path).read_bytes().partition(b"\n")
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(note))
    except OSError:
        return None
    return note if digest.hexdigest().encode() == recorded else None


def check_output(
    path: Path, *, force: bool = False, is_ours: Callable[[Path], bool] = is_unchanged_output
) -> None:
    """Refuse, before the long work, a `path` that cannot be written or must not be replaced."""
    check_folder(path.parent)
    if not path.exists():
        return
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: this is a folder or a device; name the file to write")
    if force:
        return
    if not status.st_mode & stat.S_IWUSR:
        raise InputError(f"{path}: this file is read-only; choose another name, or give --force")
    if status.st_size and not is_ours(path):
        raise InputError(
            f"{path}: this file may be your own work, so it will not be overwritten; "
            "choose another name, or give --force"
        )


def check_folder(folder: Path) -> None:
    """Refuse a `folder` that can neither be written to nor made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: not a folder that can be written to")


def write_output(path: Path, data: bytes, *, force: bool = False, note: bytes = b"") -> None:
    """`write_outputs`, for one file, with a `note` for whoever is about to replace it."""
    check_output(path, force=force)
    write_together({path: data, _record(path): _recorded(data, note)})


def write_outputs(
    files: Mapping[Path, bytes], *, force: bool = False, obsolete: Iterable[Path] = ()
) -> None:
    """Write `files`, and make their folders. A refusal or a full disk leaves every one as it was.

    `force` also replaces files that are not ours. Of `obsolete`, the files that an earlier run may
    have left, those that are ours and are not written again are removed.
    """
    for path in files:
        check_output(path, force=force)
    stale = [path for path in obsolete if path not in files and is_unchanged_output(path)]
    write_together({**files, **{_record(path): _recorded(data) for path, data in files.items()}})
    for path in stale:
        _record(path).unlink()
        path.unlink()


def _record(path: Path) -> Path:
    return path.parent / RECORDS / path.name


def _recorded(data: bytes, note: bytes = b"") -> bytes:
    return hashlib.sha256(note + data).hexdigest().encode() + b"\n" + note
