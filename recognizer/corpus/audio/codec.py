"""Decoding recordings of any common format into one channel, and encoding that as WAV."""

import io
import math
import sys
import wave
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.audio.containers import Track, file_track, piped_track
from recognizer.corpus.audio.mixing import Mixer
from recognizer.corpus.audio.pipes import Pipe
from recognizer.corpus.audio.sniffing import is_raw
from recognizer.corpus.audio.wav import Pcm
from recognizer.corpus.records import Clip, naming
from recognizer.corpus.text import open_file
from recognizer.errors import InputError
from recognizer_features.samples import Audio

BLOCK_SECONDS = 10
_BLOCK_VALUES = 2**20  # in all channels together, so that memory does not grow with their rate
_PIECE_SECONDS = 0.08  # the most that is taken from a pipe at once
# Lossy decoders need some audio before the first sample that has to be right.
RUN_UP_SECONDS = 1.0
# An end that was rounded up is harmless; one far beyond is a mistake, such as milliseconds.
END_SLACK_SECONDS = 0.5
_JITTER_SECONDS = 0.1  # how far the time of a lossy frame may stray from the count of samples


def stream_audio(
    source: str | Path | Clip | BinaryIO, seconds: float = BLOCK_SECONDS, rate: int | None = None
) -> Iterator[Audio]:
    """A recording as consecutive blocks of about `seconds` at most, in constant memory.

    `source` is a path, a `Clip`, an open binary stream, or the string "-" for standard input. A
    stream may go on for ever. With a `rate`, one in no format is 16-bit little-endian mono PCM.
    """
    if source == "-":
        return _piped_blocks(sys.stdin.buffer, "standard input", seconds, rate)
    if isinstance(source, str | Path):
        source = Clip(Path(source))
    if isinstance(source, Clip):
        return _blocks(source, limits.STREAM_SECONDS, seconds)
    return _piped_blocks(source, "the stream", seconds, rate)


class Header(NamedTuple):
    seconds: float  # 0 if it does not say
    lossless: bool  # so that any part can be read at once, and exactly
    channels: int = 0  # 0 if it does not say


def read_header(path: str | Path) -> Header:
    with naming(path), open_file(Path(path)) as file, file_track(file) as track:
        plausible = 0 < track.stated_seconds <= limits.STREAM_SECONDS
        return Header(track.stated_seconds if plausible else 0.0, track.lossless, track.channels)


def recording_seconds(path: str | Path, *, at_least: float = 0.0) -> float:
    """A recording's length: by its header if that gives over `at_least`, or else by decoding."""
    if (stated := read_header(path).seconds) > max(at_least, 0):
        return stated
    return sum(block.seconds for block in stream_audio(Path(path)))


def read_audio(clip: Clip) -> Audio:
    """The whole of a clip. Only the part between its start and its end is decoded."""
    first, *rest = _blocks(clip, limits.CLIP_SECONDS)
    if not rest:
        return first
    return Audio(np.concatenate([block.samples for block in (first, *rest)]), first.rate)


def wav_bytes(audio: Audio) -> bytes:
    """A 16-bit WAV file, which any browser plays."""
    levels = np.rint(audio.samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16)
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, audio.rate, len(levels), "NONE", ""))
        file.writeframes(levels.tobytes())
    return buffer.getvalue()


def _blocks(clip: Clip, max_seconds: float, seconds: float = BLOCK_SECONDS) -> Iterator[Audio]:
    with naming(clip.path), open_file(clip.path) as file, file_track(file) as track:
        yield from _mixed(_joined(_pieces(track, clip), seconds, max_seconds))


def _piped_blocks(stream: BinaryIO, name: str, seconds: float, rate: int | None) -> Iterator[Audio]:
    with naming(name):
        if rate is not None:
            _check_format(rate, 1)
        pipe = Pipe(stream)
        if pcm := Pcm(rate) if rate and is_raw(pipe) else pipe.pcm:
            _check_format(pcm.rate, pcm.channels)
            pieces = pipe.pcm_pieces(pcm, round(_PIECE_SECONDS * pcm.rate))
            yield from _mixed(_joined(zip(pieces, repeat(pcm.rate)), seconds, math.inf))
            return
        with piped_track(pipe) as track:
            yield from _mixed(_joined(_pieces(track, Clip(Path(name))), seconds, math.inf))


def _pieces(track: Track, clip: Clip) -> Iterator[tuple[np.ndarray, int]]:
    """The clip's samples as (channels, n) float32 arrays, each with the sample rate."""
    start, end = clip.start or 0.0, math.inf if clip.end is None else clip.end
    if not 0 <= start < end:
        raise InputError(f"a clip cannot run from {start:g} s to {end:g} s")
    if start > limits.STREAM_SECONDS:
        raise InputError(f"the start, {start:g} s, is over the limit; times are in seconds")
    frames = track.frames()
    frame = next(frames, None)
    if frame is None:
        raise InputError("the recording holds no sound samples")
    rate, channels = frame.rate, len(frame.samples)
    # FLAC numbers its frames from 0. Other formats may start at any time.
    origin = 0.0 if track.format == "flac" else frame.time or 0.0
    _check_format(rate, channels)
    if clip.channel is not None and not 0 <= clip.channel < channels:
        raise InputError(f"it has no channel {clip.channel}: it has {channels}, counted from 0")
    chosen = slice(None) if clip.channel is None else slice(clip.channel, clip.channel + 1)

    sought = track.seek(frame, start - RUN_UP_SECONDS) if start > RUN_UP_SECONDS else None
    position, frames = sought or (0, chain([frame], frames))

    first, last = round(start * rate), round(min(end * rate, sys.maxsize // 2))
    position = min(position, first)  # If the search overshot, the clip starts in a gap.
    late = gap = 0
    for frame in frames:
        if (frame.rate, len(frame.samples)) != (rate, channels):
            raise InputError("the sample rate or the channels change within the recording")
        late = 0 if frame.time is None else round((frame.time - origin) * rate) - position
        if late < -_JITTER_SECONDS * rate:  # Each link of a chained Ogg file has its own clock.
            origin += late / rate
        gap = _gap(track, position, late, rate)
        for at in range(max(position, first), stop := min(position + gap, last), rate // 10):
            yield np.zeros((channels, min(rate // 10, stop - at)), np.float32)[chosen], rate
        position += gap
        if position + frame.samples.shape[1] > first and position < last:
            yield frame.samples[chosen, max(first - position, 0) : last - position], rate
        position += frame.samples.shape[1]
        if position >= last:
            return
    track.check_duration((position + max(late - gap, 0)) / rate)
    if position <= first or (clip.end is not None and end > position / rate + END_SLACK_SECONDS):
        raise InputError(
            f"the recording ends at {position / rate:.2f} s, before the clip from {start:g} s "
            "does; times are in seconds"
        )


def _gap(track: Track, position: int, late: int, rate: int) -> int:
    """The samples of silence that belong at `position`, before a frame that is `late` by some."""
    name = track.format
    # WAV has no clock, and FFmpeg's guess at one is wrong for compressed sound.
    if name in ("wav", "w64") or late <= (0 if name == "flac" else _JITTER_SECONDS * rate):
        return 0
    # These cannot pause, as a browser's recording or the sound of a film may.
    if name in ("flac", "ogg", "wv") or late > limits.STREAM_SECONDS * rate:
        start, end = position / rate, (position + late) / rate
        raise InputError(f"the file is damaged: the sound from {start:.2f} to {end:.2f} s is lost")
    return late


def _check_format(rate: int, channels: int) -> None:
    lowest, highest = limits.SAMPLE_RATES
    if not lowest <= rate <= highest:
        raise InputError(f"the sample rate, {rate:,} Hz, is outside {lowest:,} to {highest:,} Hz")
    if channels > limits.CHANNELS:
        raise InputError(f"{channels} channels are over the limit of {limits.CHANNELS}")


def _joined(
    pieces: Iterator[tuple[np.ndarray, int]], seconds: float, max_seconds: float
) -> Iterator[tuple[np.ndarray, int]]:
    """Join the decoder's pieces into blocks. Length is counted, since headers can be wrong."""
    held: list[np.ndarray] = []
    total = given = rate = 0
    for piece, rate in pieces:
        held.append(piece)
        total += piece.shape[1]
        if total > max_seconds * rate:
            raise InputError(f"the recording is over the limit of {max_seconds / 60:,g} minutes")
        if total - given >= min(seconds * rate, _BLOCK_VALUES / len(piece)):
            yield np.concatenate(held, axis=1), rate
            held, given = [], total
    if not total:
        raise InputError("the clip holds no sound samples")
    if total > given:
        yield np.concatenate(held, axis=1), rate


def _mixed(blocks: Iterator[tuple[np.ndarray, int]]) -> Iterator[Audio]:
    mixer = None
    for block, rate in blocks:
        mixer = mixer or Mixer(len(block), rate)
        yield Audio(mixer.mix(block), rate)
