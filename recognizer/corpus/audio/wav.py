"""Uncompressed WAV, which needs no FFmpeg: where its samples lie, and what they are."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from recognizer.errors import InputError

ReadAt = Callable[[int, int], bytes]  # from a place in a file, and a number of bytes

WIDE_MARKS = (b"RF64", b"BW64")  # whose sizes are of 64 bits, in a "ds64" chunk
_ORDERS = {b"RIFF": "<", b"RIFX": ">"} | dict.fromkeys(WIDE_MARKS, "<")
TAIL_BYTES = 9  # enough for `is_sound`
_MOST_CHUNKS = 64  # before the samples
_COOL_EDIT = b"\2\0\1\0"  # ends a format whose integers are really floats, as FFmpeg knows
_EXTENSIBLE = 0xFFFE  # the real format's tag follows
# By a format's tag and its bytes a sample.
_TYPES = {(1, 1): "u1", (1, 2): "i2", (1, 3): "i3", (1, 4): "i4", (3, 4): "f4", (3, 8): "f8"}
# After any padding: a tag, or a chunk's name and a likely size in either byte order.
# In Wave64 the name goes on, and its eighth byte is 0x11.
_NO_SOUND = re.compile(rb"\0?(ID3|TAG|APETAGEX|[\w ]{4}(\0|...[\0-\x11]))", re.DOTALL)


class Pcm(NamedTuple):
    rate: int
    channels: int = 1
    type: str = "<i2"  # as numpy writes it

    @property
    def frame_bytes(self) -> int:
        return self.channels * int(self.type[2])

    def decode(self, data: bytes) -> np.ndarray:
        """(channels, n) float32 with full scale at 1, of the whole frames in `data`."""
        count = len(data) // self.frame_bytes * self.channels
        if self.type[2] == "3":  # numpy has no such type, so a low byte is added
            triples = np.frombuffer(data, "u1", 3 * count).reshape(-1, 3)
            padded = np.pad(triples, ((0, 0), (1, 0) if self.type[0] == "<" else (0, 1)))
            values = padded.view(f"{self.type[0]}i4")
        else:
            values = np.frombuffer(data, self.type, count)
        return full_scale(values.reshape(-1, self.channels).T)


def full_scale(values: np.ndarray) -> np.ndarray:
    """As float32, in which the range of an integer type is from -1 to 1."""
    if values.dtype.kind == "f":
        return values.astype(np.float32)
    scaled = np.multiply(values, 0.5 ** (8 * values.itemsize - 1), dtype=np.float32)
    return scaled - 1 if values.dtype.kind == "u" else scaled


def read_layout(read_at: ReadAt) -> tuple[range | None, Pcm | None]:
    """The bytes that a WAV header gives to the samples, and their kind if they are PCM."""
    order, place, pcm, wide_size = _ORDERS.get(read_at(0, 4)), 12, None, None
    for _ in range(_MOST_CHUNKS if order else 0):
        name, size = struct.unpack(f"{order}4sI", read_at(place, 8).ljust(8, b"\0"))
        place += 8
        if name == b"data":
            # A size of 0 usually stands for an unknown one.
            if not size and read_at(place, 4) in (b"LIST", b"id3 ", b"ID3 "):
                raise InputError("the recording holds no sound samples")
            return range(place, place + (size if wide_size is None else wide_size)), pcm
        if name == b"ds64" and read_at(0, 4) in WIDE_MARKS:
            wide_size = int.from_bytes(read_at(place + 8, 8), "little")
        if name == b"fmt ":
            form = read_at(place, min(size, 26)).ljust(26, b"\0")
            tag, channels, rate, frame_bytes, bits, real = struct.unpack(f"{order}HHI4xHH8xH", form)
            width = -(-bits // 8)
            type = _TYPES.get((real if tag == _EXTENSIBLE else tag, width))
            # Programs disagree on which three are meant, and FFmpeg takes all four for a float.
            if type == "i3" and frame_bytes == 4 * channels > 0:
                raise InputError(
                    "its 24-bit samples take 4 bytes each; record as S24_3LE or S32_LE"
                )
            plain = type and frame_bytes == channels * width > 0 and form[16:20] != _COOL_EDIT
            pcm = Pcm(rate, channels, f"{order}{type}") if plain else None
        place += size + size % 2
    return None, None


def is_sound(tail: bytes) -> bool:
    """Whether what follows the stated samples is more of them, as a crashed recorder leaves it."""
    if tail.startswith((*_ORDERS, b"riff", b"FORM", b"caff")):
        raise InputError("several files are joined end to end; join their sound instead")
    return len(tail) == TAIL_BYTES and not _NO_SOUND.match(tail)
