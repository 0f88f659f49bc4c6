"""Opening files, and turning their bytes into text."""

import json
import stat
from io import BufferedReader
from pathlib import Path

from recognizer.corpus import limits
from recognizer.errors import InputError


def open_file(path: Path) -> BufferedReader:
    """Open a regular file that holds something. A pipe or a device could block for ever."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise InputError("this is a folder, not a file")
    if not stat.S_ISREG(status.st_mode):
        raise InputError("this is a pipe or a device; save its content to a file first")
    if not status.st_size:
        raise InputError("the file is empty")
    return path.open("rb")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{size / 2**20:,.1f} MB is over the limit of {limit // 2**20} MB")


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, -16 or -32, with or without a byte order mark."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not Unicode text; save the file as UTF-8 (in Excel, 'CSV UTF-8')"
        ) from None


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    with open_file(path) as file:
        check_size(path.stat().st_size, limit)
        return file.read()


def read_text(path: Path, errors: str = "strict", limit: int = limits.FILE_BYTES) -> str:
    """The file's text, with every kind of line end as a newline."""
    return decode(read_bytes(path, limit), errors).replace("\r\n", "\n").replace("\r", "\n")
