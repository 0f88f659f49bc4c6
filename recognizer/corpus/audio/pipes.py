"""Sound that arrives on a pipe, in a form that FFmpeg can read without waiting."""

import io
import sys
import wave
from contextlib import suppress
from typing import BinaryIO

from recognizer.corpus.audio import truncation

_WAV_HEADER_BYTES = (256, 4096)  # Most are short, and a live stream is not kept waiting.


class Pipe:
    """A stream that hands on whatever has arrived, and whose start can be read a second time."""

    def __init__(self, stream: BinaryIO) -> None:
        self._read = getattr(stream, "read1", stream.read)
        self._start = io.BytesIO()
        self._bytes_left = sys.maxsize
        self.unit = 1  # Bytes are handed on in multiples of this, so that no sample is torn.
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
            data = self._some(min(size - size % self.unit or size, self._bytes_left))
            while (missing := -len(data) % self.unit) and len(data) < size:
                more = self._some(missing)
                data = data + more if more else data[: len(data) + missing - self.unit]
        except KeyboardInterrupt:
            self.interrupted, data = True, b""
        self._bytes_left -= len(data)
        return data

    def _some(self, size: int) -> bytes:
        return self._start.read(size) or self._read(size)

    def skip_pcm_header(self) -> tuple[int, int] | None:
        """If this is 16-bit WAV, go on to its samples and return its rate and channels.

        FFmpeg would wait for 64 kB of them, two seconds of a microphone, to search for S/PDIF.
        """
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
