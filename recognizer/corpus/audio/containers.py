"""Opening files and pipes with FFmpeg, and making up for what it gets wrong in WAV files."""

import errno
import io
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, BinaryIO

from recognizer.corpus.audio import extent, truncation
from recognizer.corpus.audio.pipes import Pipe
from recognizer.errors import InputError

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

# Only containers that hold their own audio, and no protocol to open anything else with:
# FFmpeg would otherwise follow playlists and concat scripts.
_FFMPEG_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,au,caf,flac,ogg,mp3,aac,mov,matroska,nistsphere,amr,asf,wv",
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # Searching PCM for hidden formats doubles the time of a short WAV.
}
_EXACT_FORMATS = ("wav", "w64", "aiff", "au", "caf", "flac", "nistsphere")
_HEAD_BYTES = 8
# Searching one long packet for hidden formats takes as long as reading so much in short ones.
_SHORT_FILE_BYTES = 1 << 18
# Codecs whose blocks in a WAV file are all of one size and one duration.
_BLOCK_CODECS = ("adpcm_ima_wav", "adpcm_ms", "gsm_ms")
_UNDERSTATED = "the file is damaged: it holds more sound than its header says"


class Track:
    """The first sound track of an open container."""

    def __init__(self, container: "InputContainer", big_endian_wav: bool) -> None:
        import av

        if not container.streams.audio:
            raise InputError("the file has no sound track")
        self.container, self.stream = container, container.streams.audio[0]
        ticks = (self.stream.duration or 0) * (self.stream.time_base or 0)
        self.stated_seconds = float(ticks) or (container.duration or 0) / 1e6  # 0 if unknown
        self._codec: Any = self.stream.codec_context
        if self._codec is None:
            raise InputError("the sound track is in a codec that cannot be read")
        name = self._codec.name
        # Containers that time their packets in milliseconds cannot be cut to the sample.
        self.lossless = name.startswith(("pcm", "flac")) and container.format.name in _EXACT_FORMATS
        if big_endian_wav and not name.startswith("pcm"):
            raise InputError(f"big-endian WAV (RIFX) is read only as PCM, and this is {name}")
        # FFmpeg reads the header of such a file, and then takes its samples for little-endian.
        if big_endian_wav and name.endswith("le"):
            swapped: Any = av.CodecContext.create(f"{name[:-2]}be", "r")
            swapped.sample_rate, swapped.layout = self._codec.sample_rate, self._codec.layout
            self._codec = swapped
        self._latest: tuple[Any, list[AudioFrame]] = None, []  # a packet, and what it held
        self.stopped_at = 0  # the byte after the last packet of PCM, once all have been read

    def frames(self) -> Iterator["AudioFrame"]:
        """Decode from where the container stands."""
        own, time_base = self._codec is self.stream.codec_context, self.stream.time_base
        for packet in self.container.demux(self.stream):
            frames = packet.decode() if own else self._codec.decode(packet)
            if packet.size:
                self._latest = packet, frames
            for frame in frames:
                frame.time_base = time_base
                yield frame
        uncompressed = self.lossless and self.container.format.name != "flac"
        if uncompressed and (last := self._latest[0]) is not None:
            self.stopped_at = (last.pos or 0) + last.size

    def seek(
        self, first: "AudioFrame", seconds: float
    ) -> tuple[int, Iterator["AudioFrame"]] | None:
        """The number of a sample near `seconds` and the frames from it, if it can be sought.

        `first` is the track's first frame, and must be the only one decoded so far.
        """
        stream, rate, origin = self.stream, first.sample_rate, first.time or 0.0
        compressed = not self._codec.name.startswith("pcm")
        if self.container.format.name in ("wav", "w64") and compressed:
            if self._codec.name.startswith("mp3"):
                return self._pass_over(first, seconds)
            if self._codec.name not in _BLOCK_CODECS:
                return None
            # By time, these are searched with a nominal byte rate, which lands in the wrong place.
            packet, held = self._latest
            start, size, samples = packet.pos or 0, packet.size, sum(each.samples for each in held)
            packets = int(seconds * rate) // samples
            self.container.seek(start + packets * size, unsupported_byte_offset=True)
            return packets * samples, chain([self._next(frames := self.frames())], frames)
        if not stream.time_base:
            return None
        self.container.seek(int((origin + seconds) / stream.time_base), stream=stream)
        frame = self._next(frames := self.frames())
        if frame.time is None:
            raise InputError("this recording cannot be cut; convert it to WAV or FLAC")
        return round((frame.time - origin) * rate), chain([frame], frames)

    def _pass_over(self, first: "AudioFrame", seconds: float) -> tuple[int, Iterator["AudioFrame"]]:
        """MP3 in WAV has no index and no true times, but each packet is a frame of one length."""
        count = max(int(seconds * first.sample_rate) // first.samples, 1)
        deque(islice(self.container.demux(self.stream), count - 1), maxlen=0)
        return count * first.samples, chain([self._next(frames := self.frames())], frames)

    @staticmethod
    def _next(frames: Iterator["AudioFrame"]) -> "AudioFrame":
        if (frame := next(frames, None)) is None:
            raise InputError("the recording ends before the clip starts; times are in seconds")
        return frame


class _Unmeasured:
    """A WAV file, shown with a length of 0 for its samples, which stands for an unknown one.

    FFmpeg looks for tags where the header says that the samples end. If only silence follows, it
    takes every eight bytes of that for an empty tag.
    """

    def __init__(self, file: BinaryIO, samples: range) -> None:
        self._file, self.seek, self.tell = file, file.seek, file.tell
        self._length_at = range(samples.start - 4, samples.start)

    def read(self, size: int) -> bytes:
        start, data = self.tell(), self._file.read(size)
        if start >= self._length_at.stop:
            return data
        shown = bytearray(data)
        for place in self._length_at:
            if 0 <= place - start < len(shown):
                shown[place - start] = 0
        return bytes(shown)


@contextmanager
def file_track(file: BinaryIO, long_packets: bool = False) -> Iterator[Track]:
    """With `long_packets`, a long WAV file comes a second or so at a time, in far fewer calls."""
    truncation.check_bytes(file)
    size = file.seek(0, io.SEEK_END)

    def read_at(place: int, count: int) -> bytes:
        file.seek(place)
        return file.read(count)

    def sound_follows(place: int) -> bool:
        long = size - place > truncation.SLACK_BYTES
        return long and extent.is_sound(read_at(place, extent.TAIL_BYTES))

    # A WAV header cannot count past 4 GB, and a recorder may stop before it has mended its own.
    head, samples = read_at(0, _HEAD_BYTES), extent.wav_samples(read_at)
    outgrown = _Unmeasured(file, samples) if samples and sound_follows(samples.stop) else None
    options = {"ignore_length": str(int(outgrown is not None))}
    if long_packets and size > _SHORT_FILE_BYTES:
        options["max_size"] = "32768"
    file.seek(0)
    with _track(outgrown or file, head, options) as track:
        if outgrown:
            track.stated_seconds = 0.0
        yield track
        if track.stopped_at and sound_follows(track.stopped_at):
            raise InputError(_UNDERSTATED)


@contextmanager
def piped_track(pipe: Pipe) -> Iterator[Track]:
    options = {"ignore_length": str(int(pipe.samples is not None))}  # The pipe finds the end.
    try:
        with _track(pipe, pipe.peek(_HEAD_BYTES), options) as track:
            yield track
            if track.stopped_at and pipe.samples is None:
                rest = pipe.since(track.stopped_at, truncation.SLACK_BYTES + 1)
                if rest[truncation.SLACK_BYTES :] and extent.is_sound(rest[: extent.TAIL_BYTES]):
                    raise InputError(_UNDERSTATED)
    finally:
        if pipe.interrupted:
            raise KeyboardInterrupt


@contextmanager
def _track(source: Any, head: bytes, wav_options: dict[str, str]) -> Iterator[Track]:
    import av

    # PyAV warns of an option that the format does not have.
    options = _FFMPEG_OPTIONS | (wav_options if head.startswith(extent.WAV_MARKS) else {})
    # PyAV 18 fails on a tag that is not UTF-8 unless it is told otherwise; 19 cannot be told.
    lenient: Any = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    try:
        with av.open(source, "r", container_options=options, **lenient) as container:
            yield Track(container, head.startswith(b"RIFX"))
    except (av.FFmpegError, OSError) as error:
        # A wrong size in a header may send FFmpeg to a place that no file has.
        if not isinstance(error, av.FFmpegError) and error.errno != errno.EINVAL:
            raise
        raise InputError("the file is damaged, or is in no format that can be read") from None
