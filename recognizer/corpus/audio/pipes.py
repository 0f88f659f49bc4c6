"""Sound that arrives on a pipe. FFmpeg waits for whole packets, so live PCM goes around it."""

import io
import sys
import wave
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.audio import extent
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
        self.samples = extent.wav_samples(self._header_at)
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

    def skip_pcm_header(self) -> tuple[int, int] | None:
        """The rate and channels, if this is 16-bit WAV. Any other stream is left as it is."""
        if self.samples is not None:
            head = io.BytesIO(self.peek(self.samples.start))
            with suppress(wave.Error, EOFError, RuntimeError), wave.open(head) as file:
                if file.getsampwidth() == 2:
                    self._some(self.samples.start)
                    return file.getframerate(), file.getnchannels()
        return None

    def pcm_pieces(self, channels: int, most: int) -> Iterator[np.ndarray]:
        """(channels, n) float32 of whatever has arrived, up to `most` samples at a time."""
        unit, torn = 2 * channels, b""
        while more := self._some(most * unit):
            data = torn + more
            whole = len(data) - len(data) % unit
            torn = data[whole:]
            if whole:
                yield np.frombuffer(data[:whole], "<i2").reshape(-1, channels).T / np.float32(2**15)

    def _header_at(self, place: int, size: int) -> bytes:
        if place > limits.RECORD_BYTES:
            raise InputError(f"the header is over the limit of {limits.RECORD_BYTES // 2**20} MB")
        return self.peek(place + size)[place:]

    def _some(self, size: int) -> bytes:
        if not self._bytes_left and extent.is_sound(self.peek(extent.TAIL_BYTES)):
            self._bytes_left = sys.maxsize
        if not (size := min(size, self._bytes_left)):
            return b""
        data = bytes(self._ahead[:size]) or self._read(size)
        del self._ahead[:size]
        self._bytes_left -= len(data)
        return data
