"""Where a header says that the samples end, and whether they do. FFmpeg takes its word."""

import re
from collections.abc import Callable

from recognizer.errors import InputError

ReadAt = Callable[[int, int], bytes]  # from a place in a file, and a number of bytes

WAV_MARKS = (b"RIFF", b"RIFX", b"RF64")
TAIL_BYTES = 9  # enough for `is_sound`
_MOST_CHUNKS = 64  # before the samples of a WAV file
# After any padding: a tag, or a chunk's name and a likely size in either byte order.
# In Wave64 the name goes on, and its eighth byte is 0x11.
_NO_SOUND = re.compile(rb"\0?(ID3|TAG|APETAGEX|[\w ]{4}(\0|...[\0-\x11]))", re.DOTALL)


def wav_samples(read_at: ReadAt) -> range | None:
    """The bytes that a RIFF or RIFX header gives to the samples. None for any other file."""
    mark, place = read_at(0, 4), 12
    for _ in range(_MOST_CHUNKS if mark in (b"RIFF", b"RIFX") else 0):
        head, place = read_at(place, 8), place + 8
        size = int.from_bytes(head[4:], "big" if mark == b"RIFX" else "little")
        if head.startswith(b"data"):
            return range(place, place + size)
        place += size + size % 2
    return None


def is_sound(tail: bytes) -> bool:
    """Whether what follows the stated samples is more of them, as a crashed recorder leaves it."""
    if tail.startswith((*WAV_MARKS, b"riff", b"FORM", b"caff")):
        raise InputError("several files are joined end to end; join their sound instead")
    return len(tail) == TAIL_BYTES and not _NO_SOUND.match(tail)
