"""Single samples: reading those to recognise, loading lazy ones, and telling them apart."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.corpus.arrays import as_sequence
from recognizer.corpus.audio.codec import read_audio
from recognizer.corpus.formats import read_file
from recognizer.corpus.reading import Reading
from recognizer.corpus.records import Clip, Entry, SampleError, entries_of, naming
from recognizer.corpus.text import open_file
from recognizer.errors import InputError
from recognizer_features.frontend import FrontEnd
from recognizer_features.samples import Audio, Ink, Sample


def read_samples(
    path: str | Path, *, y_axis: str | None = None, raw: bool = False
) -> list[tuple[str, Sample | Clip]]:
    """The source and the sample of all that a file holds. A recording stays a lazy `Clip`."""
    found = list(read_file(Path(path), Reading(y_axis, raw)))
    return [(entry.source, entry.sample) for entry in entries_of(found)]


def read_each(
    path: str | Path, reading: Reading | None = None
) -> list[tuple[str, Sample | Clip | InputError]]:
    """Like `read_samples`, but what cannot be read is listed in its place, as its error."""
    return [
        (item.source, item.sample)
        if isinstance(item, Entry)
        else (item.source if isinstance(item, SampleError) else str(path), item)
        for item in read_file(Path(path), reading or Reading())
    ]


def with_y_axes(sample: Any, y_axes: Mapping[str, str]) -> Any:
    """The drawing in a file, read with a model's y axes. Anything else is returned as it is."""
    if y_axes and isinstance(sample, str | os.PathLike):
        match list(read_file(Path(sample), Reading(y_axes=y_axes))):
            case [Entry(sample=Ink() as ink)]:
                return ink
    return sample


def excerpts(sample: Any, frontend: FrontEnd, spans: np.ndarray) -> list[Any]:
    """The parts of a recording or a sequence that give the frames `spans` (parts, 2)."""
    loaded = load_sample(sample)
    if not isinstance(loaded, Audio):
        return [sample[start:stop] for start, stop in spans]
    middles = frontend.locate(loaded)
    edges = np.r_[0, (middles[:-1] + middles[1:]) / 2, loaded.seconds][spans]
    if isinstance(sample, Clip):
        parts = (edges + (sample.start or 0)).tolist()
        return [replace(sample, start=start, end=end) for start, end in parts]
    cuts = (edges * loaded.rate).astype(int)
    return [Audio(loaded.samples[start:stop], loaded.rate) for start, stop in cuts]


def load_sample(sample: Any, *, raw: bool = False) -> Sample:
    """Bring a path, a `Clip` or an array into memory. An error about a file starts with its path.

    A row of integers is symbols, (frames,); other numbers are (frames, dims) floats.
    With `raw`, a table is read as frames and not as ink.
    """
    if isinstance(sample, str | os.PathLike):
        found = read_samples(Path(sample), raw=raw)
        if len(found) > 1:
            raise InputError(f"{sample}: the file holds {len(found)} samples, not one")
        sample = found[0][1]
    if isinstance(sample, Clip):
        return read_audio(sample)
    return sample if isinstance(sample, Audio | Ink) else as_sequence(sample)


def fingerprint(sample: Any) -> int:
    """A 64-bit hash of a sample's content, the same on every machine. Audio is not decoded."""
    if isinstance(sample, str | os.PathLike):
        found = read_samples(Path(sample))
        sample = found[0][1] if len(found) == 1 else Clip(Path(sample))
    if isinstance(sample, Clip):
        with naming(sample.path):
            if not sample.start and sample.end is None and sample.channel is None:
                return _hash("file", _file_digest(sample.path))
            status = sample.path.stat()
            version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            span = np.array([sample.start or 0, sample.end or np.inf], dtype="<f8")
            kind = "part" if sample.channel is None else f"channel {sample.channel}"
            return _hash(kind, _remembered_digest(sample.path, version), span.tobytes())
    sample = load_sample(sample)
    if isinstance(sample, Audio):
        return _hash(f"audio {sample.rate}", sample.samples.astype("<f4").tobytes())
    arrays = sample.strokes if isinstance(sample, Ink) else (sample,)
    kind = "Ink" if isinstance(sample, Ink) else "ndarray"
    shapes = f"{kind} {[array.shape for array in arrays]}"
    # Adding zero makes -0.0, which turning ink over leaves, equal to 0.0.
    return _hash(shapes, *((array + 0.0).astype("<f8").tobytes() for array in arrays))


def _hash(kind: str, *parts: bytes) -> int:
    return int.from_bytes(hashlib.sha256(b"".join([kind.encode(), b"\0", *parts])).digest()[:8])


def _file_digest(path: Path) -> bytes:
    with open_file(path) as file:
        return hashlib.file_digest(file, "sha256").digest()


@lru_cache(maxsize=4096)
def _remembered_digest(path: Path, version: tuple[int, ...]) -> bytes:
    """A long recording is hashed once, however many clips are cut from it."""
    return _file_digest(path)
