"""Sound that arrives on a pipe. FFmpeg waits for whole packets, so live PCM goes around it."""

import sys
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.audio import wav
from recognizer.errors import InputError

_REMEMBERED_BYTES = 2**22  # more than FFmpeg reads ahead, or than any likely tag


class Pipe:
    """A stream that hands on whatever has arrived, and whose start can be read a second time.

    One that holds a WAV file ends with its samples, wherever they do.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._read = getattr(stream, "read1", stream.read)
        self._ahead = bytearray()  # peeked at, and not yet read
        self._behind, self._place = bytearray(), 0  # the latest that was read, and where it ends
        self.interrupted = False
        if not self.peek(1):
            raise InputError("no sound arrived")
        self.samples, self.pcm = wav.read_layout(self._header_at)
        self._bytes_left = self.samples.stop if self.samples else sys.maxsize

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or as many as there are."""
        while len(self._ahead) < size and (more := self._read(size - len(self._ahead))):
            self._ahead += more
        return bytes(self._ahead[:size])

    def read(self, size: int) -> bytes:
        """PyAV would swallow Ctrl+C here, so that ends the stream and sets `interrupted`."""
        if self.interrupted:
            return b""
        try:
            data = self._some(size)
        except KeyboardInterrupt:
            self.interrupted = True
            return b""
        self._behind += data
        del self._behind[:-_REMEMBERED_BYTES]
        self._place += len(data)
        return data

    def since(self, place: int, ahead: int) -> bytes:
        """What is remembered from `place` on, and up to `ahead` bytes that are not yet read."""
        first = max(len(self._behind) - (self._place - place), 0)
        return bytes(self._behind[first:]) + self.peek(ahead)

    def pcm_pieces(self, pcm: wav.Pcm, most: int) -> Iterator[np.ndarray]:
        """(channels, n) float32 of whatever has arrived, up to `most` samples at a time."""
        if self.samples is not None:
            self._some(self.samples.start)  # the header, which has been peeked at
        torn = b""
        while more := self._some(most * pcm.frame_bytes):
            data = torn + more
            torn = data[len(data) - len(data) % pcm.frame_bytes :]
            if len(data) > len(torn):
                yield pcm.decode(data)

    def _header_at(self, place: int, size: int) -> bytes:
        if place > limits.RECORD_BYTES:
            raise InputError(f"the header is over the limit of {limits.RECORD_BYTES // 2**20} MB")
        return self.peek(place + size)[place:]

    def _some(self, size: int) -> bytes:
        if not self._bytes_left and wav.is_sound(self.peek(wav.TAIL_BYTES)):
            self._bytes_left = sys.maxsize
        if not (size := min(size, self._bytes_left)):
            return b""
        data = bytes(self._ahead[:size]) or self._read(size)
        del self._ahead[:size]
        self._bytes_left -= len(data)
        return data
