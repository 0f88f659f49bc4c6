"""Sound that arrives on a pipe. FFmpeg waits for whole packets, so live PCM goes around it."""

import io
import sys
import wave
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np

from recognizer.corpus.audio import truncation
from recognizer.errors import InputError

WAV_MARKS = (b"RIFF", b"RIFX", b"RF64")
_WAV_HEADER_BYTES = (256, 4096)  # Most are short, and a live stream is not kept waiting.


class Pipe:
    """A stream that hands on whatever has arrived, and whose start can be read a second time."""

    def __init__(self, stream: BinaryIO) -> None:
        self._read = getattr(stream, "read1", stream.read)
        self._start = io.BytesIO()
        self._bytes_left = sys.maxsize
        self.interrupted = False

    def peek(self, size: int) -> bytes:
        """The first `size` bytes, or as many as there are."""
        self._start.seek(0, io.SEEK_END)
        while self._start.tell() < size and (more := self._read(size - self._start.tell())):
            self._start.write(more)
        self._start.seek(0)
        return self._start.getvalue()[:size]

    def read(self, size: int) -> bytes:
        """PyAV would swallow Ctrl+C here, so that ends the stream and sets `interrupted`."""
        if self.interrupted:
            return b""
        try:
            return self._some(size)
        except KeyboardInterrupt:
            self.interrupted = True
            return b""

    def pcm_format(self, rate: int | None) -> tuple[int, int] | None:
        """The rate and channels, if this is 16-bit WAV, or is not WAV and has a `rate`."""
        if not (head := self.peek(len(WAV_MARKS[0]))):
            raise InputError("no sound arrived")
        if head in WAV_MARKS:
            return self._skip_pcm_header()
        return None if rate is None else (rate, 1)

    def pcm_pieces(self, channels: int, most: int) -> Iterator[np.ndarray]:
        """(channels, n) float32 of whatever has arrived, up to `most` samples at a time."""
        unit, torn = 2 * channels, b""
        while self._bytes_left and (more := self._some(min(most * unit, self._bytes_left))):
            self._bytes_left -= len(more)
            data = torn + more
            whole = len(data) - len(data) % unit
            torn = data[whole:]
            if whole:
                yield np.frombuffer(data[:whole], "<i2").reshape(-1, channels).T / np.float32(2**15)

    def _some(self, size: int) -> bytes:
        return self._start.read(size) or self._read(size)

    def _skip_pcm_header(self) -> tuple[int, int] | None:
        for size in _WAV_HEADER_BYTES:
            head = io.BytesIO(self.peek(size))
            with suppress(wave.Error, EOFError, RuntimeError), wave.open(head) as file:
                if file.getsampwidth() != 2:
                    break
                self._start.seek(head.tell())
                length = 2 * file.getnchannels() * file.getnframes()
                if 0 < length < truncation.PLACEHOLDER_BYTES:
                    self._bytes_left = length
                return file.getframerate(), file.getnchannels()
        return None
