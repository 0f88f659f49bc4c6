"""Frames of recordings, kept between runs so that nothing is decoded twice.

An entry's key covers the file's content, the front end and the code that made it, so none can be
stale. SQLite writes an entry whole or not at all, and a checksum guards against a failing disk.
"""

import hashlib
import json
import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from platformdirs import user_cache_dir

import recognizer.corpus
import recognizer_features
from recognizer.storage.codec import encode

logger = logging.getLogger(__name__)

MOST_BYTES, MOST_BYTES_IN_MEMORY = 4 << 30, 512 << 20
_ENTRIES_A_COMMIT = 512
_SCHEMA = """CREATE TABLE IF NOT EXISTS frames
    (key TEXT UNIQUE, columns INTEGER, checksum INTEGER, data BLOB)"""
# Failures that say nothing against the file itself.
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


@cache
def _code_digest() -> bytes:
    digest = hashlib.sha256(" ".join(map(version, ("av", "numpy", "soxr"))).encode())
    for package in (recognizer_features, recognizer.corpus):
        for source in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.digest()


def maker_key(maker: Any) -> str:
    """Names a stored object, such as a front end, along with the code that runs it."""
    arrays: list[np.ndarray] = []
    parts = [_code_digest(), json.dumps(encode(maker, arrays)).encode()]
    return hashlib.sha256(b"".join([*parts, *(a.tobytes() for a in arrays)])).hexdigest()[:32]


class FeatureCache:
    """(frames, columns) float32 arrays by key, in the file at `path`.

    A file that cannot be used acts as if it were empty. A damaged one is deleted, to be made anew.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self._waiting: list[tuple[str, int, int, bytes]] = []
        if path is not None:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)  # frames of a voice are personal
                self._database = sqlite3.connect(path, timeout=10, isolation_level=None)
            except (OSError, sqlite3.Error) as error:
                logger.info("going on without the feature cache in %s: %s", path.parent, error)
        for statement in "PRAGMA page_size = 16384", "PRAGMA synchronous = OFF", _SCHEMA:
            self._run(statement)

    def __contains__(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM frames WHERE key = ?", key))

    def get(self, key: str) -> np.ndarray | None:
        query = "SELECT columns, checksum, data FROM frames WHERE key = ?"
        for columns, checksum, data in self._run(query, key):
            with suppress(TypeError):  # damage can change a value's type
                if zlib.crc32(data, columns) == checksum:
                    return np.frombuffer(data, np.float32).reshape(-1, columns).copy()
        return None

    def put(self, key: str, frames: np.ndarray) -> None:
        if self._database is not None:
            data, columns = frames.astype(np.float32).tobytes(), frames.shape[1]
            self._waiting.append((key, columns, zlib.crc32(data, columns), data))
            if len(self._waiting) >= _ENTRIES_A_COMMIT:
                self.commit()

    def commit(self) -> None:
        """Write what is waiting, and drop the oldest quarter if the cache is full."""
        if not self._waiting:
            return
        self._run("BEGIN IMMEDIATE")
        for entry in self._waiting:
            self._run("INSERT OR REPLACE INTO frames VALUES (?, ?, ?, ?)", *entry)
        self._waiting.clear()
        used = self._run(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        if used and used[0][0] > MOST_BYTES:
            oldest = "SELECT rowid FROM frames ORDER BY rowid"
            quarter = "SELECT count(*) / 4 + 1 FROM frames"
            self._run(f"DELETE FROM frames WHERE rowid IN ({oldest} LIMIT ({quarter}))")
        self._run("COMMIT")

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def _run(self, query: str, *parameters: object) -> list[Any]:
        try:
            return self._database.execute(query, parameters).fetchall() if self._database else []
        except sqlite3.Error as error:
            self.close()
            # The low byte is the kind of failure; the rest is detail.
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _PASSING and self._delete():
                logger.info("the feature cache could not be read, and is started again")
            else:
                logger.warning("going on without the feature cache %s: %s", self._path, error)
            return []

    def _delete(self) -> bool:
        try:
            for suffix in "-journal", "":
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        except OSError:
            return False
        return True


class MemoryCache:
    """The same for as long as this process lives, with nothing on disk. Threads may share it."""

    def __init__(self) -> None:
        self._entries: dict[str, np.ndarray] = {}
        self._bytes, self._lock = 0, Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def get(self, key: str) -> np.ndarray | None:
        frames = self._entries.get(key)
        return None if frames is None else frames.copy()

    def put(self, key: str, frames: np.ndarray) -> None:
        with self._lock:
            if key not in self._entries:
                self._entries[key] = kept = frames.astype(np.float32)
                self._bytes += kept.nbytes
            while self._bytes > MOST_BYTES_IN_MEMORY:
                self._bytes -= self._entries.pop(next(iter(self._entries))).nbytes


_in_memory = MemoryCache()


def cache_folder() -> Path:
    """The one that RECOGNIZER_CACHE names, or else the user's own."""
    place = os.environ.get("RECOGNIZER_CACHE", "")
    return Path(user_cache_dir("hmm-recognizer") if place in ("", "off", "memory") else place)


@contextmanager
def feature_cache(wanted: bool = True) -> Iterator[FeatureCache | MemoryCache]:
    """Where RECOGNIZER_CACHE says: in a folder, by default the user's own; "memory"; or "off"."""
    place = os.environ.get("RECOGNIZER_CACHE")
    if wanted and place == "memory":
        yield _in_memory
        return
    entries = FeatureCache(
        cache_folder() / "features.sqlite" if wanted and place != "off" else None
    )
    try:
        yield entries
        entries.commit()
    finally:
        entries.close()
