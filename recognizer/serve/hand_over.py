"""The sound between a wake word's end and its detection, for the transcription that follows.

Home Assistant closes the wake-word connection on a detection, and at once opens another for
speech-to-text, without that sound. Nothing names the satellite, so all its satellites are one host.
"""

import asyncio
from dataclasses import dataclass

WINDOW_SECONDS = 1.0  # from a detection to the transcription's first sound
TAIL_SECONDS = 3


@dataclass(eq=False)
class Tail:
    """16-bit samples from a wake word's end on, to the end of its connection."""

    rate: int
    pcm: bytes | None = b""  # None once it must not be used
    claimed: bool = False
    closed: bool = False  # a client that streams on has handed nothing over

    def add(self, pcm: bytes) -> None:
        if self.pcm is not None:
            fits = len(self.pcm) + len(pcm) <= 2 * TAIL_SECONDS * self.rate
            self.pcm = self.pcm + pcm if fits else None


class HandOvers:
    """Pairs a host's detection with its transcription, if neither has a rival in the window."""

    def __init__(self) -> None:
        self._waiting: dict[str, Tail] = {}

    def offer(self, host: str, tail: Tail) -> None:
        if rival := self._waiting.get(host):
            rival.pcm = tail.pcm = None
        self._waiting[host] = tail
        asyncio.get_running_loop().call_later(WINDOW_SECONDS, self._expire, host, tail)

    def claim(self, host: str, rate: int) -> Tail | None:
        if tail := self._waiting.get(host):
            if tail.claimed or tail.rate != rate:
                tail.pcm = None
            tail.claimed = True
        return tail

    def take(self, host: str, tail: Tail) -> bytes:
        """What was claimed, when the transcription's sound has ended."""
        if tail.pcm is None or not tail.closed:
            return b""
        pcm, tail.pcm = tail.pcm, None
        self._expire(host, tail)
        return pcm

    def is_waiting(self, host: str, tail: Tail | None) -> bool:
        return tail is not None and self._waiting.get(host) is tail

    def _expire(self, host: str, tail: Tail) -> None:
        if self.is_waiting(host, tail):
            del self._waiting[host]
        if not tail.claimed:
            tail.pcm = None


def readings(tail: bytes, pcm: bytes) -> list[bytes]:
    """The sound from the wake word's end on; then all of `pcm`, if the client rewound further.

    A client that rewinds sends the very same samples again.
    """
    if tail[2:] == tail[:-2]:  # digital silence would be found anywhere
        return [pcm]
    if (start := pcm.find(tail)) >= 0 and start % 2 == 0:
        return [pcm[start:], pcm] if start else [pcm]
    rest = memoryview(tail)
    missed = next(at for at in range(0, len(tail) + 1, 2) if pcm.startswith(rest[at:]))
    return [tail[:missed] + pcm]
