"""Closing connections that stall. uvicorn times only the pause after a whole request."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

STALL_SECONDS = 40.0
_QUEUED_BYTES = 2**20  # of requests sent ahead of their turn, which uvicorn would keep without end


class TimedProtocol(H11Protocol):
    """A client has so long to send a request's head, more of its body, or to read the answer."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if len(self.conn.trailing_data[0]) > _QUEUED_BYTES:
            self.transport.abort()
        elif self._answering:  # A head that trickles in gains no time.
            self._wait()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._wait()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._wait()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    @property
    def _answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _wait(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(STALL_SECONDS, self._check)

    def _check(self) -> None:
        waiting = (
            not self._answering
            or self.flow.write_paused
            or (self.cycle.more_body and not self.flow.read_paused)
        )
        # A WebSocket keeps its own time, but closing waits for the client to read what is left.
        if self.transport.is_closing() or (waiting and self.transport.get_protocol() is self):
            self.transport.abort()
        else:
            self._wait()
