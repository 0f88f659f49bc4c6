"""Samples as the page sends them, as they are stored, and as the page draws them."""

import io
import json
import wave
from typing import Any

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.corpus.records import ink_entry
from recognizer.errors import InputError
from recognizer.modalities.hangul.network import without_ligatures
from recognizer.modalities.planning import display_of
from recognizer.results import Aligned
from recognizer_features.samples import Audio, Ink

TAKE_SECONDS = 30


def from_wav(data: bytes) -> Audio:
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


def from_strokes(strokes: list[Any]) -> Ink:
    ink = ink_entry("", strokes).sample
    assert isinstance(ink, Ink)
    return ink


def to_bytes(sample: Audio | Ink) -> bytes:
    """A 16-bit WAV file, or one line of JSON ink."""
    if isinstance(sample, Ink):
        return f"{json.dumps({'strokes': [each.tolist() for each in sample.strokes]})}\n".encode()
    return wav_bytes(sample)


def picture(sample: Audio | Ink, detail: int) -> dict[str, Any]:
    """The wave's peak in each of `detail` columns, or strokes of about as many points each."""
    return display_of(sample).outline(sample, detail)


def path_picture(path: Aligned) -> dict[str, Any]:
    return {
        "positions": path.positions.tolist(),
        "states": path.states.tolist(),
        "units": without_ligatures(path.units),
    }
