"""Samples as the page sends them, as they are stored, and as the page draws them."""

import io
import json
import wave
from collections.abc import Callable
from typing import Any

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.corpus.kinds import kind_of, load_as
from recognizer.corpus.records import ink_entry
from recognizer.errors import InputError
from recognizer.modalities.hangul.network import without_ligatures
from recognizer.modalities.planning import display_of
from recognizer.results import Aligned
from recognizer.runtime.web.routes import Call
from recognizer_features.samples import Audio, Ink

TAKE_SECONDS = 30


def sample_of(call: Call) -> Audio | Ink:
    if call.request.headers.get("content-type") == "audio/wav":
        return _from_wav(call.body)
    return load_as("ink", ink_entry("", call.field("strokes", list)).sample)


def span_of(call: Call, seconds: float) -> tuple[float, float]:
    """The start and the end that a request names, within a recording of so many `seconds`."""
    try:
        start, end = (round(float(call.query(name)), 3) for name in ("start", "end"))
    except ValueError:
        raise InputError("a stretch needs a start and an end, in seconds") from None
    if not 0 <= start < end <= seconds:
        raise InputError(f"a stretch must lie between 0 and {seconds:g} seconds")
    return start, end


def whole_number(text: str, what: str) -> int:
    if not (text.isdecimal() and len(text) < 16):
        raise InputError(f"the {what} must be a whole number")
    return int(text)


def _from_wav(data: bytes) -> Audio:
    try:
        with wave.open(io.BytesIO(data)) as file:
            form, frames = file.getparams(), file.readframes(file.getnframes())
    except (wave.Error, EOFError, RuntimeError):
        raise InputError("the recording is not a WAV file") from None
    if (form.nchannels, form.sampwidth) != (1, 2) or len(frames) != 2 * form.nframes:
        raise InputError("the recording must be a whole WAV file of 16 bits and one channel")
    lowest, highest = limits.SAMPLE_RATES
    if not lowest <= form.framerate <= highest:
        raise InputError(f"the sample rate is outside {lowest:,} to {highest:,} Hz")
    if form.nframes > TAKE_SECONDS * form.framerate:
        raise InputError(f"the recording is over the limit of {TAKE_SECONDS} seconds")
    return Audio(np.frombuffer(frames, np.int16), form.framerate)


def _json_line(ink: Ink) -> bytes:
    return f"{json.dumps({'strokes': [each.tolist() for each in ink.strokes]})}\n".encode()


_WRITERS: dict[str, Callable[[Any], bytes]] = {"audio": wav_bytes, "ink": _json_line}


def to_bytes(sample: Audio | Ink) -> bytes:
    """A 16-bit WAV file, or one line of JSON ink."""
    return _WRITERS[kind_of(sample)](sample)


def picture(sample: Audio | Ink, detail: int) -> dict[str, Any]:
    """The wave's peak in each of `detail` columns, or strokes of about as many points each."""
    return display_of(sample).outline(sample, detail)


def path_picture(path: Aligned) -> dict[str, Any]:
    return {
        "positions": path.positions.tolist(),
        "states": path.states.tolist(),
        "units": without_ligatures(path.units),
    }
