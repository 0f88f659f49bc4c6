"""Noticing a recording that lost its end, which FFmpeg would read as a shorter word."""

import io
from typing import TYPE_CHECKING, BinaryIO

from recognizer.corpus import limits
from recognizer.corpus.audio.wav import WIDE_MARKS
from recognizer.errors import InputError

if TYPE_CHECKING:
    from av.container import InputContainer

SLACK_BYTES = 1024  # Some programs count a WAV file's header wrongly.
_SLACK_SECONDS = 0.1  # Lossy codecs add to a recording or trim it by a frame or two.
PLACEHOLDER_BYTES = 2**30  # A file written to a pipe declares more than this, and is whole.
_LONGEST_OGG_PAGE = 27 + 255 + 255 * 255


def check_bytes(file: BinaryIO) -> None:
    """For WAV and Ogg, whose duration FFmpeg works out from whatever is left of them."""
    head, size = file.read(28), file.seek(0, io.SEEK_END)
    declared = 0
    if head.startswith((b"RIFF", b"RIFX", *WIDE_MARKS)):
        field = head[20:] if head.startswith(WIDE_MARKS) else head[4:8]
        stated = 8 + int.from_bytes(field, "big" if head.startswith(b"RIFX") else "little")
        declared = stated if stated > size + SLACK_BYTES else 0
    elif head.startswith(b"OggS"):
        file.seek(max(size - _LONGEST_OGG_PAGE, 0))
        _, mark, rest = file.read().rpartition(b"OggS\0")
        # A page's header ends in a count of segments, and then the size of each.
        page = mark + rest
        segments = sum(page[26:27])
        declared = size - len(page) + 27 + segments + sum(page[27 : 27 + segments])
    if size < declared < PLACEHOLDER_BYTES:
        raise InputError(f"the file is cut short: it has {size:,} of at least {declared:,} bytes")
    file.seek(0)


def check_duration(container: "InputContainer", seconds: float) -> None:
    """For formats whose header states their duration, once `seconds` are all that they gave."""
    stream, name = container.streams.audio[0], container.format.name
    declared = 0.0
    # Only a LAME header gives an MP3 a start time. Without one, its duration is a guess.
    if name in ("aiff", "au", "caf", "nistsphere", "flac") or (name == "mp3" and stream.start_time):
        # A CAF file's duration shrinks with the file, but its count of frames does not.
        declared = float(max(stream.duration or 0, stream.frames) * (stream.time_base or 0))
        if declared * (stream.codec_context.bit_rate or 0) / 8 > PLACEHOLDER_BYTES:
            return
    elif "matroska" in name and len(container.streams) == 1:
        declared = ((container.duration or 0) - (container.start_time or 0)) / 1e6
    if seconds + _SLACK_SECONDS < declared < limits.STREAM_SECONDS:
        raise InputError(f"the file is cut short: it has {seconds:.2f} of {declared:.2f} seconds")
