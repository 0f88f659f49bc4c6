"""HTK parameter files, as HCopy writes them: a header of 12 bytes, and then the frames."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognizer.corpus.arrays import as_sequence
from recognizer.corpus.text import read_bytes
from recognizer.errors import InputError

_HEADER_BYTES = 12
_BASE_KIND = 0o77
_WAVEFORM, _IREFC, _DISCRETE, _PLP = 0, 5, 10, 11
_COMPRESSED, _CHECKSUM, _VQ = 0o2000, 0o10000, 0o40000
_LONGEST_PERIOD = 10**8  # ten seconds, in units of 100 ns


class Header(NamedTuple):
    order: str  # of bytes: HTK's own is big-endian, and NATURALWRITEORDER gives the other
    frames: int
    frame_bytes: int
    kind: int


def htk_header(head: bytes, size: int) -> Header | None:
    """The format has no signature, so a header counts only if it accounts for the file's size."""
    for order in "><" if len(head) >= _HEADER_BYTES else "":
        frames, period, frame_bytes, kind = struct.unpack_from(f"{order}IIHH", head)
        expected = _HEADER_BYTES + frames * frame_bytes + 2 * bool(kind & _CHECKSUM)
        plausible = kind & _BASE_KIND <= _PLP and period <= _LONGEST_PERIOD
        if size == expected and plausible and frames and frame_bytes:
            return Header(order, frames, frame_bytes, kind)
    return None


def read_htk(path: Path) -> np.ndarray:
    """(frames, dims) floats, or (frames,) symbols from a file of one stream of codes."""
    data = read_bytes(path)
    header = htk_header(data, len(data))
    if header is None:
        raise InputError("this is not an HTK parameter file")
    base = header.kind & _BASE_KIND
    if base == _WAVEFORM:
        raise InputError("this is an HTK waveform, not features; convert it to WAV")
    if header.kind & _VQ or (base == _DISCRETE and header.frame_bytes != 2):
        raise InputError(
            "HTK files with codes beside their features (_V), or in several streams, are not read"
        )
    body = data[_HEADER_BYTES : _HEADER_BYTES + header.frames * header.frame_bytes]
    short = base in (_IREFC, _DISCRETE) or header.kind & _COMPRESSED
    if header.frame_bytes % (2 if short else 4):
        raise InputError(f"an HTK frame of {header.frame_bytes} bytes is not whole numbers")
    values = np.frombuffer(body, header.order + ("i2" if short else "f4"))
    values = values.reshape(header.frames, -1)
    if base == _DISCRETE:
        return as_sequence(values[:, 0])
    if header.kind & _COMPRESSED and header.frames > 4:
        # Each column's scale and offset, as floats, take the room of the first four frames.
        scales, offsets = np.frombuffer(values[:4].tobytes(), f"{header.order}f4").reshape(2, -1)
        with np.errstate(all="ignore"):
            return as_sequence((values[4:] + offsets) / scales)
    if header.kind & _COMPRESSED:
        raise InputError("the compressed HTK file holds no frames")
    return as_sequence(values / 32767 if base == _IREFC else values)
