"""The folder that holds what the studio adds to a corpus. One studio at a time writes to it."""

import os
from pathlib import Path

from filelock import FileLock, Timeout

from recognizer.errors import InputError
from recognizer.runtime.files import atomic_write

COPY_PREFIX = ".recording"
_LOCK_FILE = ".lock"


class StudioFolder:
    """It is made at the first write, so that looking at a corpus leaves no trace."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock: FileLock | None = None

    @property
    def read_only(self) -> bool:
        nearest = next(each for each in (self.path, *self.path.parents) if each.exists())
        return not os.access(nearest, os.W_OK)

    def claim(self) -> None:
        """Keep other studios out, if the folder exists, or raise why we may not write to it."""
        if self.read_only:
            raise InputError(
                "this corpus is read-only, so nothing can be saved; to add to it, open a copy"
            )
        if self._lock is None and self.path.is_dir():
            # The system frees the lock when a process dies, so a crash leaves none behind.
            lock = FileLock(self._unlinked(_LOCK_FILE), timeout=0, thread_local=False)
            try:
                lock.acquire()
            except Timeout:
                raise InputError(
                    f"another studio has {self.path} open; use its page, or stop it first"
                ) from None
            self._lock = lock
            self._sweep()  # A studio that was killed could not.

    def release(self) -> None:
        if self._lock is not None:
            self._sweep()
            self._lock.release()
        self._lock = None

    def read(self, name: str) -> bytes | None:
        file = self.path / name
        return file.read_bytes() if file.is_file() else None

    def write(self, name: str, content: bytes) -> None:
        file = self._unlinked(name)
        if not self.read_only:
            self.path.mkdir(parents=True, exist_ok=True)
        self.claim()
        with atomic_write(file) as output:
            output.write(content)

    def _sweep(self) -> None:
        """Delete drafts, and copies of long recordings."""
        for file in (*self.path.glob(".*.part"), *self.path.glob(f"{COPY_PREFIX}*")):
            file.unlink(missing_ok=True)

    def _unlinked(self, name: str) -> Path:
        """The path of one of our files, unless a link would lead a write elsewhere."""
        file = self.path / name
        for path in (self.path, file):
            if path.is_symlink():
                raise InputError(f"{path}: this is a link, which the studio does not write through")
        return file
