"""Opening the sound track of a file or a pipe: uncompressed WAV by itself, all else with FFmpeg."""

import errno
import io
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from recognizer.corpus.audio import truncation, wav
from recognizer.corpus.audio.pipes import Pipe
from recognizer.errors import InputError

if TYPE_CHECKING:
    from av.container import InputContainer

# Only containers that hold their own audio, and no protocol to open anything else with:
# FFmpeg would otherwise follow playlists and concat scripts.
_FFMPEG_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,au,caf,flac,ogg,mp3,aac,mov,matroska,nistsphere,amr,asf,wv",
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # Searching PCM for hidden formats doubles the time of a short file.
}
_EXACT_FORMATS = ("wav", "w64", "aiff", "au", "caf", "flac", "nistsphere")
_PCM_BYTES_AT_ONCE = 1 << 16
# Codecs whose packets in a WAV file are all of one duration.
_BLOCK_CODECS = ("adpcm_ima_wav", "adpcm_ms", "gsm_ms", "mp3")
_UNDERSTATED = "the file is damaged: it holds more sound than its header says"


class Frame(NamedTuple):
    samples: np.ndarray  # (channels, n) float32
    rate: int
    time: float | None = None  # by the container's clock


class PcmTrack:
    """The bytes `samples` of a WAV file."""

    format, lossless = "wav", True

    def __init__(self, file: BinaryIO, pcm: wav.Pcm, samples: range) -> None:
        self._file, self._pcm, self._samples, self.channels = file, pcm, samples, pcm.channels
        self.stated_seconds = len(samples) // pcm.frame_bytes / max(pcm.rate, 1)

    def frames(self, first: int = 0) -> Iterator[Frame]:
        unit, stop = self._pcm.frame_bytes, self._samples.stop
        size = _PCM_BYTES_AT_ONCE // unit * unit  # a header gives a frame under 64 kB
        for place in range(self._samples.start + first * unit, stop - unit + 1, size):
            self._file.seek(place)
            yield Frame(self._pcm.decode(self._file.read(min(size, stop - place))), self._pcm.rate)

    def seek(self, first: Frame, seconds: float) -> tuple[int, Iterator[Frame]]:
        position = int(min(seconds, self.stated_seconds) * first.rate)
        return position, self.frames(position)

    def check_duration(self, seconds: float) -> None:
        """The file's size has told already whether it is whole."""


class DecodedTrack:
    """The first sound track of a container that FFmpeg has opened."""

    def __init__(self, container: "InputContainer") -> None:
        if not container.streams.audio:
            raise InputError("the file has no sound track")
        self._container, self._stream = container, container.streams.audio[0]
        ticks = (self._stream.duration or 0) * (self._stream.time_base or 0)
        self.stated_seconds = float(ticks) or (container.duration or 0) / 1e6  # 0 if unknown
        if (codec := self._stream.codec_context) is None:
            raise InputError("the sound track is in a codec that cannot be read")
        self.format, self._codec = container.format.name, codec.name
        self.channels = codec.layout.nb_channels
        # Containers that time their packets in milliseconds cannot be cut to the sample.
        self.lossless = codec.name.startswith(("pcm", "flac")) and self.format in _EXACT_FORMATS
        self.stopped_at = 0  # the byte after the last packet of PCM, once all have been read
        self._packet_samples = 0

    def frames(self) -> Iterator[Frame]:
        """Decode from where the container stands."""
        end = 0
        for packet in self._container.demux(self._stream):
            frames = packet.decode()
            if packet.size:
                end = (packet.pos or 0) + packet.size
                self._packet_samples = sum(frame.samples for frame in frames)
            for frame in frames:
                frame.time_base, values = self._stream.time_base, frame.to_ndarray()
                values = values if frame.format.is_planar else values.reshape(frame.samples, -1).T
                yield Frame(wav.full_scale(values), frame.sample_rate, frame.time)
        self.stopped_at = end if self.lossless and self.format != "flac" else 0

    def seek(self, first: Frame, seconds: float) -> tuple[int, Iterator[Frame]] | None:
        """The number of a sample near `seconds` and the frames from it, if it can be sought.

        `first` is the track's first frame, and must be the only one decoded so far.
        """
        stream, origin = self._stream, first.time or 0.0
        if self.format in ("wav", "w64") and not self._codec.startswith("pcm"):
            if not self._codec.startswith(_BLOCK_CODECS):
                return None
            # These have no index and no true times, so packets are counted off undecoded.
            count = max(int(seconds * first.rate) // self._packet_samples, 1)
            deque(islice(self._container.demux(stream), count - 1), maxlen=0)
            return count * self._packet_samples, self._rest()
        if not stream.time_base:
            return None
        self._container.seek(int((origin + seconds) / stream.time_base), stream=stream)
        frame = next(frames := self._rest())
        if frame.time is None:
            raise InputError("this recording cannot be cut; convert it to WAV or FLAC")
        return round((frame.time - origin) * first.rate), chain([frame], frames)

    def check_duration(self, seconds: float) -> None:
        truncation.check_duration(self._container, seconds)

    def _rest(self) -> Iterator[Frame]:
        if (frame := next(frames := self.frames(), None)) is None:
            raise InputError("the recording ends before the clip starts; times are in seconds")
        return chain([frame], frames)


Track = PcmTrack | DecodedTrack


@contextmanager
def file_track(file: BinaryIO) -> Iterator[Track]:
    truncation.check_bytes(file)
    size = file.seek(0, io.SEEK_END)

    def read_at(place: int, count: int) -> bytes:
        file.seek(place)
        return file.read(count)

    def sound_follows(place: int) -> bool:
        long = size - place > truncation.SLACK_BYTES
        return long and wav.is_sound(read_at(place, wav.TAIL_BYTES))

    # A WAV header cannot count past 4 GB, and a recorder may stop before it has mended its own.
    head, (samples, pcm) = read_at(0, 4), wav.read_layout(read_at)
    outgrown = samples is not None and sound_follows(samples.stop)
    if pcm and samples is not None:
        stop = size if outgrown or not samples else min(samples.stop, size)
        yield PcmTrack(file, pcm, range(samples.start, stop))
        return
    file.seek(0)
    with _decoded_track(file, head, outgrown) as track:
        if outgrown:
            track.stated_seconds = 0.0
        yield track
        if track.stopped_at and sound_follows(track.stopped_at):
            raise InputError(_UNDERSTATED)


@contextmanager
def piped_track(pipe: Pipe) -> Iterator[Track]:
    try:
        # The pipe finds the end of a WAV file's samples.
        with _decoded_track(pipe, pipe.peek(4), pipe.samples is not None) as track:
            yield track
            if track.stopped_at and pipe.samples is None:
                rest = pipe.since(track.stopped_at, truncation.SLACK_BYTES + 1)
                if rest[truncation.SLACK_BYTES :] and wav.is_sound(rest[: wav.TAIL_BYTES]):
                    raise InputError(_UNDERSTATED)
    finally:
        if pipe.interrupted:
            raise KeyboardInterrupt


@contextmanager
def _decoded_track(source: Any, mark: bytes, ignore_length: bool) -> Iterator[DecodedTrack]:
    try:
        import av
    except ModuleNotFoundError:
        raise InputError("this is no uncompressed WAV; for other formats, pip install av") from None
    if mark == b"RIFX":  # FFmpeg would take the samples for little-endian
        raise InputError("big-endian WAV (RIFX) is read only if it is uncompressed")
    options = _FFMPEG_OPTIONS | ({"ignore_length": "1"} if ignore_length else {})
    # PyAV 18 fails on a tag that is not UTF-8 unless it is told otherwise; 19 cannot be told.
    lenient: Any = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    try:
        with av.open(source, "r", container_options=options, **lenient) as container:
            yield DecodedTrack(container)
    except (av.FFmpegError, OSError) as error:
        # A wrong size in a header may send FFmpeg to a place that no file has.
        if not isinstance(error, av.FFmpegError) and error.errno != errno.EINVAL:
            raise
        raise InputError("the file is damaged, or is in no format that can be read") from None
