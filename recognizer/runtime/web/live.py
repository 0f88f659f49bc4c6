"""Live audio over a WebSocket: 16-bit samples in, and a JSON message out for each word."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, Protocol, TypeVar

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.routing import WebSocketRoute
from starlette.status import WS_1000_NORMAL_CLOSURE, WS_1008_POLICY_VIOLATION
from starlette.status import WS_1013_TRY_AGAIN_LATER as WS_BUSY
from starlette.websockets import WebSocket, WebSocketDisconnect

from recognizer.errors import InputError, RecognizerError
from recognizer.results import Word, fields_of

T = TypeVar("T")

LIVE_STREAMS = 256
IDLE_SECONDS = 60.0  # for a client to send something, or to take what it is sent
RATES = (8_000, 192_000)
_USUAL_RATE = "16000"
_BYTES_A_TURN = 16_000
_BACKLOG = 16  # messages that are read ahead


class Stream(Protocol):
    def feed(self, chunk: np.ndarray) -> Sequence[Word]: ...
    def finish(self) -> Sequence[Word]: ...


OpenStream = Callable[[QueryParams, int], Stream]  # from the query, and the sample rate


class BusyError(RecognizerError):
    """The same request may succeed later."""


class Places:
    """Counts the clients of one event loop, and refuses those past `limit`."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit, self._what, self._taken = limit, what, 0

    @contextmanager
    def taken(self) -> Iterator[None]:
        if self._taken >= self._limit:
            raise BusyError(f"the server is at its limit of {self._limit} {self._what}")
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1


def checked_rate(rate: Any) -> int:
    with suppress(ValueError):
        if RATES[0] <= (hertz := int(str(rate))) <= RATES[1]:
            return hertz
    raise InputError(f"the rate must be a whole number from {RATES[0]:,} to {RATES[1]:,} Hz")


@asynccontextmanager
async def reading_ahead(
    receive: Callable[[], Awaitable[T | None]],
) -> AsyncIterator[AsyncIterator[list[T]]]:
    """Each time, all that `receive` has given since the last, until it gives None or raises.

    Longer chunks cost far less a second, so a server that falls behind catches up.
    """
    waiting = asyncio.Queue[T | Exception | None](_BACKLOG)

    async def read() -> None:
        try:
            while (message := await receive()) is not None:
                await waiting.put(message)
        except Exception as error:  # raised below, after the messages that came before it
            await waiting.put(error)
        else:
            await waiting.put(None)

    async def batches() -> AsyncIterator[list[T]]:
        while True:
            batch = [await waiting.get(), *(waiting.get_nowait() for _ in range(waiting.qsize()))]
            yield [each for each in batch if each is not None and not isinstance(each, Exception)]
            if isinstance(batch[-1], Exception):
                raise batch[-1]
            if batch[-1] is None:
                return

    reader = asyncio.create_task(read())
    try:
        yield batches()
    finally:
        reader.cancel()


async def in_turns(stream: Stream, pcm: bytes) -> AsyncIterator[Word]:
    """The words in 16-bit `pcm`. Other clients get a turn after each few milliseconds of work.

    It runs in the event loop, since handing so little to a thread would cost as much again.
    """
    for at in range(0, len(pcm), _BYTES_A_TURN):
        for word in stream.feed(np.frombuffer(pcm[at : at + _BYTES_A_TURN], "<i2")):
            yield word
        await asyncio.sleep(0)


def live_route(path: str, open_stream: OpenStream) -> WebSocketRoute:
    """`open_stream` runs in a worker thread, and refuses a client by raising one of our errors."""
    places = Places(LIVE_STREAMS, "live streams")

    async def endpoint(socket: WebSocket) -> None:
        await socket.accept()
        code = WS_1000_NORMAL_CLOSURE
        # It is cancelled when the server stops.
        with suppress(WebSocketDisconnect, TimeoutError, asyncio.CancelledError):
            try:
                with places.taken():
                    query = socket.query_params
                    rate = checked_rate(query.get("rate", _USUAL_RATE))
                    await _follow(socket, await run_in_threadpool(open_stream, query, rate))
            except RecognizerError as error:
                await _send(socket, {"error": str(error)})
                code = WS_BUSY if isinstance(error, BusyError) else WS_1008_POLICY_VIOLATION
            await socket.close(code)

    return WebSocketRoute(path, endpoint)


async def _follow(socket: WebSocket, stream: Stream) -> None:
    await _send(socket, {"ready": True})
    torn = b""  # half a sample
    fault = None
    try:
        async with reading_ahead(lambda: _receive(socket)) as batches:
            async for messages in batches:
                pcm = b"".join([torn, *messages])
                whole = len(pcm) - len(pcm) % 2
                torn = pcm[whole:]
                async for word in in_turns(stream, pcm[:whole]):
                    await _send(socket, fields_of(word))
    except InputError as error:  # the client is still there for its last words
        fault = error
    for word in stream.finish():
        await _send(socket, fields_of(word))
    if fault:
        raise fault


async def _receive(socket: WebSocket) -> bytes | None:
    """The next samples, or None at their end."""
    try:
        async with asyncio.timeout(IDLE_SECONDS):
            message = await socket.receive()
    except TimeoutError:
        raise InputError(f"no sound arrived for {IDLE_SECONDS:g} seconds") from None
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if message.get("text") not in (None, "end"):
        raise InputError("send sound as binary messages; the only text to send is 'end'")
    return message.get("bytes")


async def _send(socket: WebSocket, value: dict[str, Any]) -> None:
    async with asyncio.timeout(IDLE_SECONDS):
        await socket.send_text(json.dumps(value))
