"""Bytes from a pipe or an upload as a file, since most formats cannot be read without seeking."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.audio.codec import stream_audio, wav_bytes
from recognizer.corpus.records import naming
from recognizer.errors import InputError
from recognizer_features.samples import Audio

NAME = "-"


@contextmanager
def spooled(stream: BinaryIO, rate: int | None = None) -> Iterator[Path]:
    """A private file that lasts for the block. It is alone in its folder, so includes nothing.

    With a `rate`, a stream that is in no format is 16-bit little-endian mono PCM.
    """
    with tempfile.TemporaryDirectory(prefix="recognizer-") as folder:
        path, data = Path(folder) / NAME, stream.read(limits.FILE_BYTES + 1)
        with naming(NAME):
            if len(data) > limits.FILE_BYTES:
                raise InputError(f"the input is over the limit of {limits.FILE_BYTES // 2**20} MB")
            if rate is not None:
                blocks = [*stream_audio(io.BytesIO(data), rate=rate)]
                data = wav_bytes(Audio(np.concatenate([b.samples for b in blocks]), blocks[0].rate))
            path.write_bytes(data)
        del data
        yield path


def unspooled(answer: dict[str, Any], path: Path) -> dict[str, Any]:
    """`answer`, with "-" in its source and its error for the `path` that `spooled` gave."""
    named = answer.keys() & {"source", "error"}
    return answer | {key: answer[key].replace(str(path), NAME) for key in named}
