"""Wake words and speech-to-text over Wyoming, the protocol of Home Assistant's voice services."""

import asyncio
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import urlsplit

import numpy as np
from wyoming import asr, info, wake
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.ping import Ping, Pong

from recognizer import __version__
from recognizer.api.spotting import KeywordStream
from recognizer.corpus.audio.mixing import Mixer
from recognizer.corpus.audio.wav import Pcm
from recognizer.errors import InputError, RecognizerError, UsageError
from recognizer.results import Onset, Word
from recognizer.runtime.web import live
from recognizer.runtime.web.server import LOOPBACK, MESSAGE_BYTES, listen
from recognizer.serve.discovery import announced
from recognizer.serve.hand_over import TAIL_SECONDS, HandOvers, Tail, readings
from recognizer.serve.models import RECORDING_SECONDS, TOO_LONG, Models, Served
from recognizer.serve.utterance import text_of
from recognizer_features.samples import Audio

_PROGRAM = "hmm-recognizer"


def listen_at(uri: str) -> socket.socket:
    host, port = host_and_port(uri)
    return listen(port, host=host, option="--wyoming")


def host_and_port(uri: str) -> tuple[str, int]:
    """From tcp://HOST:PORT. With no host, it is the loopback address."""
    with suppress(ValueError):
        parts = urlsplit(uri)
        if parts.scheme == "tcp" and parts.port is not None:
            return parts.hostname or LOOPBACK, parts.port
    raise UsageError(f"--wyoming takes an address such as tcp://127.0.0.1:10400, not {uri!r}")


def of_speech(models: Models) -> Models:
    if not (hearing := tuple(each for each in models if each.model.reads.sampled)):
        raise UsageError("--wyoming needs a model of speech")
    return Models(hearing, models.false_alarms)


class Service:
    """Each word of a model that spots is a wake word, and each model of audio transcribes."""

    def __init__(self, models: Models, languages: Sequence[str], listener: socket.socket) -> None:
        self._models, self._listener = of_speech(models), listener
        self._info = _description(self._models, list(languages))
        self._places = live.Places(live.LIVE_STREAMS, "Wyoming clients")
        self._hand_overs = HandOvers()

    @asynccontextmanager
    async def running(self, _app: object = None, announce: bool = False) -> AsyncIterator[None]:
        with closing(await asyncio.start_server(self._attend, sock=self._listener)):
            async with announced(self._listener, _PROGRAM) if announce else nullcontext():
                yield

    async def _attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = _Client(reader, writer)
        # Python 3.11 logs a traceback for each client that is cancelled as the server stops.
        with closing(client), suppress(OSError, EOFError, asyncio.CancelledError):
            try:
                with self._places.taken():
                    await _Conversation(self._models, self._info, self._hand_overs, client).run()
            except RecognizerError as error:
                await client.send(Error(str(error)))


def _description(models: Models, languages: list[str]) -> info.Info:
    def about(name: str) -> dict[str, Any]:
        credit = info.Attribution(_PROGRAM, "")
        named = {"name": name, "description": name}
        return named | {"attribution": credit, "installed": True, "version": __version__}

    labels = dict.fromkeys(label for each in models if each.spots for label in each.model.labels)
    words = [info.WakeModel(**about(label), languages=languages, phrase=label) for label in labels]
    vocabularies = [info.AsrModel(**about(each.name), languages=languages) for each in models]
    return info.Info(
        asr=[info.AsrProgram(**about(_PROGRAM), models=vocabularies)],
        wake=[info.WakeProgram(**about(_PROGRAM), models=words)] if words else [],
    )


class _Client:
    """A connection within limits. Wyoming's own reader would take an event of any size."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.host: str = (writer.get_extra_info("peername") or [""])[0]
        self._first_byte = b""  # of the latest event
        writer.transport.set_write_buffer_limits(0)  # so that what was sent has left

    async def readline(self) -> bytes:
        return self._first_byte + await self._reader.readline()

    async def readexactly(self, size: int) -> bytes:
        if size > MESSAGE_BYTES:
            raise OverflowError  # Wyoming would take an InputError, a ValueError, for the end.
        return await self._reader.readexactly(size)

    async def receive(self) -> Event | None:
        """After its first event a client may pause for any time, as a muted satellite does."""
        async with asyncio.timeout(None if self._first_byte else live.IDLE_SECONDS):
            self._first_byte = await self._reader.read(1)
        try:
            async with asyncio.timeout(live.IDLE_SECONDS):
                return await async_read_event(cast(asyncio.StreamReader, self))
        except OverflowError:
            limit = f"{MESSAGE_BYTES // 2**20} MB"
            raise InputError(f"an event is over the limit of {limit}") from None

    async def send(self, message: Eventable) -> None:
        async with asyncio.timeout(live.IDLE_SECONDS):
            await async_write_event(message.event(), self._writer)

    def close(self) -> None:
        self._writer.transport.abort()  # Closing would wait for ever on a client that never reads.


@dataclass
class _Sound:
    """From an audio-start to its audio-stop. It is kept until it is searched or transcribed."""

    rate: int
    channels: int
    streams: list[KeywordStream]
    kept: bytearray = field(default_factory=bytearray)
    searched: bytes = b""  # the last of it, in which a word that is found may have ended
    tail: Tail | None = None  # that its wake word left, or that its transcription claimed
    samples: int = 0
    origin: int = 0  # its start in milliseconds, by the client's clock
    detected: bool = False

    def __post_init__(self) -> None:
        self._mixer = Mixer(self.channels, self.rate)

    def add(self, pcm: bytes) -> None:
        """Interleaved 16-bit samples."""
        if self.channels > 1:
            mixed = np.rint(self._mixer.mix(Pcm(self.rate, self.channels).decode(pcm)) * 2**15)
            pcm = mixed.clip(-(2**15), 2**15 - 1).astype("<i2").tobytes()
        self.samples += len(pcm) // 2
        self.kept += pcm

    def unsearched(self) -> bytes:
        pcm, self.kept = bytes(self.kept), bytearray()
        self.searched = self.searched[-2 * TAIL_SECONDS * self.rate :] + pcm
        if self.tail:
            self.tail.add(pcm)
        return pcm

    def after(self, word: Word) -> Tail:
        tail, size = Tail(self.rate), 2 * max(self.samples - round(word.end * self.rate), 0)
        tail.add(self.searched[max(len(self.searched) - size, 0) :])
        return tail


class _Conversation:
    """Sound is searched for wake words, unless a transcribe event came before it."""

    def __init__(
        self, models: Models, description: info.Info, hand_overs: HandOvers, client: _Client
    ) -> None:
        self._models, self._description, self._client = models, description, client
        self._hand_overs = hand_overs
        self._transcriber: Served | None = None
        self._wanted: set[str] | None = None  # of the wake words; None is all
        self._sound: _Sound | None = None

    async def run(self) -> None:
        try:
            async with live.reading_ahead(self._client.receive) as batches:
                async for events in batches:
                    for event in events:
                        await self._handle(event)
                    await self._search()
        except (KeyError, TypeError, AttributeError, RecursionError):
            # Wyoming's classes check no field of an event.
            raise InputError("an event is malformed") from None
        finally:
            if not self._transcriber and self._sound and self._sound.tail:
                self._sound.tail.closed = True

    async def _handle(self, event: Event) -> None:
        """The protocol has a server ignore the events that it does not know."""
        if AudioChunk.is_type(event.type):
            self._keep(AudioChunk.from_event(event))
            return
        await self._search()
        if AudioStart.is_type(event.type):
            self._sound = None
        elif AudioStop.is_type(event.type):
            await self._conclude()
        elif wake.Detect.is_type(event.type):
            self._transcriber, self._wanted = None, self._known(wake.Detect.from_event(event).names)
        elif asr.Transcribe.is_type(event.type):
            name = asr.Transcribe.from_event(event).name
            self._transcriber, self._sound = self._models.named(name), None
        elif info.Describe.is_type(event.type):
            await self._client.send(self._description)
        elif Ping.is_type(event.type):
            await self._client.send(Pong(Ping.from_event(event).text))

    def _known(self, names: list[str] | None) -> set[str] | None:
        offered = {word.name for program in self._description.wake for word in program.models}
        if names and not offered.intersection(names):
            raise InputError(f"there is no wake word {names[0]!r}; ask for a description")
        if self._wanted != (wanted := set(names) if names else None):
            self._sound = None  # other models may be needed
        return wanted

    def _keep(self, chunk: AudioChunk) -> None:
        rate, pcm = live.checked_rate(chunk.rate), _at_16_bits(chunk)
        if not (sound := self._sound):
            sound = self._sound = _Sound(rate, chunk.channels, self._streams(rate))
            if self._transcriber:
                sound.tail = self._hand_overs.claim(self._client.host, rate)
        if (rate, chunk.channels) != (sound.rate, sound.channels):
            raise InputError("the sample rate or the channels change within the sound")
        if chunk.timestamp is not None:
            sound.origin = chunk.timestamp - 1000 * sound.samples // rate
        sound.add(pcm)
        if self._transcriber and sound.samples > RECORDING_SECONDS * rate:
            raise InputError(TOO_LONG)

    async def _search(self) -> None:
        if self._transcriber or not (sound := self._sound):
            return
        pcm = sound.unsearched()
        for stream in sound.streams:
            async for word in live.in_turns(stream, pcm):
                await self._announce(word, sound)

    def _streams(self, rate: int) -> list[KeywordStream]:
        if self._transcriber:
            return []
        models = [each.model for each in self._models if each.spots]
        needed = [model for model in models if any(map(self._is_wanted, model.labels))]
        return [KeywordStream(model, rate, self._models.false_alarms) for model in needed]

    def _is_wanted(self, label: str) -> bool:
        return self._wanted is None or label in self._wanted

    async def _announce(self, word: Word, sound: _Sound) -> None:
        if self._is_wanted(word.label) and not isinstance(word, Onset):
            sound.detected = True
            if not self._hand_overs.is_waiting(self._client.host, sound.tail):
                sound.tail = sound.after(word)
                self._hand_overs.offer(self._client.host, sound.tail)
            await self._client.send(
                wake.Detection(word.label, sound.origin + round(1000 * word.end))
            )

    async def _conclude(self) -> None:
        sound, self._sound = self._sound or _Sound(0, 1, []), None
        if transcriber := self._transcriber:
            self._transcriber = None
            tail = self._hand_overs.take(self._client.host, sound.tail) if sound.tail else b""
            text = await asyncio.to_thread(_text, transcriber, tail, sound) if sound.kept else ""
            await self._client.send(asr.Transcript(text))
            return
        for word in (word for stream in sound.streams for word in stream.finish()):
            await self._announce(word, sound)
        if not sound.detected:
            await self._client.send(wake.NotDetected())


def _at_16_bits(chunk: AudioChunk) -> bytes:
    if chunk.width not in (1, 2, 3, 4) or chunk.channels not in (1, 2):
        raise InputError("sound must have one or two channels, of 1 to 4 bytes a sample")
    if len(chunk.audio) % (chunk.width * chunk.channels):
        raise InputError("a chunk of sound ends within a sample")
    return AudioChunkConverter(width=2).convert(chunk).audio


def _text(served: Served, tail: bytes, sound: _Sound) -> str:
    for pcm in readings(tail, bytes(sound.kept)):
        if text := text_of(served, Audio(np.frombuffer(pcm, "<i2"), sound.rate)):
            return text
    return ""
