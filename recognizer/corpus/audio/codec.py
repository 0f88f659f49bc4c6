"""Decoding recordings of any common format into one channel, and encoding that as WAV."""

import io
import math
import wave
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.audio import truncation
from recognizer.corpus.records import Clip, naming
from recognizer.corpus.text import open_file
from recognizer.errors import InputError
from recognizer_features.samples import Audio

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

BLOCK_SECONDS = 10
# Lossy decoders need some audio before the first sample that has to be right.
RUN_UP_SECONDS = 1.0

# Only containers that hold their own audio, and no protocol to open anything else with:
# FFmpeg would otherwise follow playlists and concat scripts.
_FFMPEG_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,au,caf,flac,ogg,mp3,aac,mov,matroska,nistsphere,amr,asf,wv",
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # Searching PCM for hidden formats doubles the time of a short WAV.
}


def stream_audio(path: str | Path) -> Iterator[Audio]:
    """A recording as consecutive blocks of about ten seconds, in bounded memory."""
    return _blocks(Clip(Path(path)), limits.STREAM_SECONDS)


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


def _blocks(clip: Clip, max_seconds: float) -> Iterator[Audio]:
    import av

    with naming(clip.path), open_file(clip.path) as file:
        truncation.check_bytes(file)
        try:
            with av.open(
                file, "r", container_options=_FFMPEG_OPTIONS, metadata_errors="replace"
            ) as container:
                yield from _mixed(_limited(_pieces(container, clip), max_seconds))
        except av.FFmpegError:
            raise InputError("the file is damaged, or is in no format that can be read") from None


def _pieces(container: "InputContainer", clip: Clip) -> Iterator[tuple[np.ndarray, int]]:
    """The clip's samples as (channels, n) float32 arrays, each with the sample rate."""
    start, end = clip.start or 0.0, math.inf if clip.end is None else clip.end
    if not 0 <= start < end:
        raise InputError(f"a clip cannot run from {start:g} s to {end:g} s")
    if start > limits.STREAM_SECONDS:
        raise InputError(f"the start, {start:g} s, is over the limit; times are in seconds")
    if not container.streams.audio:
        raise InputError("the file has no sound track")
    stream = container.streams.audio[0]
    frames = container.decode(stream)
    frame = next(frames, None)
    if frame is None:
        raise InputError("the recording holds no sound samples")
    rate, channels, origin = frame.sample_rate, frame.layout.nb_channels, frame.time or 0.0
    _check_format(rate, channels)

    position = 0
    # Compressed WAV is searched by a nominal byte rate, which lands in the wrong place.
    seekable = container.format.name != "wav" or stream.codec_context.name.startswith("pcm")
    if start > RUN_UP_SECONDS and seekable and stream.time_base:
        container.seek(int((origin + start - RUN_UP_SECONDS) / stream.time_base), stream=stream)
        frames = container.decode(stream)
        frame = next(frames, None)
        if frame is None or frame.time is None:
            raise InputError(f"the recording ends before the start, {start:g} s")
        position = round((frame.time - origin) * rate)

    first, last = round(start * rate), round(min(end, 2 * limits.STREAM_SECONDS) * rate)
    for frame in chain([frame], frames):  # noqa: B020
        if (frame.sample_rate, frame.layout.nb_channels) != (rate, channels):
            raise InputError("the sample rate or the channels change within the recording")
        if position + frame.samples > first:
            yield _as_floats(frame)[:, max(first - position, 0) : last - position], rate
        position += frame.samples
        if position >= last:
            return
    # By the last frame's own time, since a browser's recording may have gaps.
    reached = position / rate if frame.time is None else frame.time - origin + frame.samples / rate
    truncation.check_duration(container, max(reached, position / rate))
    # An end that was rounded up is harmless; one far beyond is a mistake, such as milliseconds.
    if position <= first or (clip.end is not None and end > position / rate + 0.5):
        raise InputError(
            f"the recording ends at {position / rate:.2f} s, before the clip does; "
            "times are in seconds"
        )


def _check_format(rate: int, channels: int) -> None:
    lowest, highest = limits.SAMPLE_RATES
    if not lowest <= rate <= highest:
        raise InputError(f"the sample rate, {rate:,} Hz, is outside {lowest:,} to {highest:,} Hz")
    if channels > limits.CHANNELS:
        raise InputError(f"{channels} channels are over the limit of {limits.CHANNELS}")


def _as_floats(frame: "AudioFrame") -> np.ndarray:
    """(channels, n) float32 with full scale at 1."""
    values = frame.to_ndarray()
    if not frame.format.is_planar:
        values = values.reshape(frame.samples, -1).T
    if values.dtype.kind == "f":
        return values.astype(np.float32)
    scaled = values.astype(np.float32) / 2.0 ** (frame.format.bits - 1)
    return scaled - 1 if values.dtype.kind == "u" else scaled


def _limited(
    pieces: Iterator[tuple[np.ndarray, int]], max_seconds: float
) -> Iterator[tuple[np.ndarray, int]]:
    """Join the decoder's pieces into blocks. Length is counted, since headers can be wrong."""
    held: list[np.ndarray] = []
    total = given = rate = 0
    for piece, rate in pieces:
        held.append(piece)
        total += piece.shape[1]
        if total > max_seconds * rate:
            raise InputError(f"the recording is over the limit of {max_seconds / 60:,g} minutes")
        if total - given >= BLOCK_SECONDS * rate:
            yield np.concatenate(held, axis=1), rate
            held, given = [], total
    if not total:
        raise InputError("the clip holds no sound samples")
    if total > given:
        yield np.concatenate(held, axis=1), rate


def _mixed(blocks: Iterator[tuple[np.ndarray, int]]) -> Iterator[Audio]:
    """Mix channels along their principal axis.

    That is their mean when they are alike. Unlike the mean, it keeps the level of a voice that
    is in one channel only, and does not cancel channels that are wired in opposite phase.
    """
    weights = None
    for block, rate in blocks:
        if len(block) == 1:
            yield Audio(block[0], rate)
            continue
        if not np.isfinite(block).all():
            raise InputError("the recording holds NaN or infinite values")
        previous = np.eye(len(block))[0] if weights is None else weights
        axis = np.linalg.eigh(np.cov(block, bias=True)).eigenvectors[:, -1]
        weights = axis / np.copysign(np.abs(axis).sum(), axis @ previous or axis.sum())
        yield Audio(weights @ block, rate)
