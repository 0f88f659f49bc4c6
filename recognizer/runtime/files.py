"""Writing a file so that a crash or a full disk leaves the previous one whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a hidden file beside `path` that takes its place only if the block succeeds.

    `durable` also waits for the disk, so that the file survives a power cut. An error names `path`.
    """
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)  # a private file stays private
            yield file
            if durable:
                _wait_for_disk(file)
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror or str(error), str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write `files`, and make their folders. None is replaced until all are on the disk."""
    with ExitStack() as drafts:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts.enter_context(atomic_write(path, durable=False)) as file:
                file.write(data)
                _wait_for_disk(file)


def _wait_for_disk(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
