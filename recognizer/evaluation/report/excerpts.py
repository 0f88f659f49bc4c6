"""Moments of long recordings for a page to show and play, each with some context."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recognizer.corpus import Clip, load_sample
from recognizer.corpus.annotations.tiers import Timed
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.errors import InputError
from recognizer.evaluation.report.error_examples import RECORDINGS
from recognizer.progress import track
from recognizer_features.audio.resampling import resampler
from recognizer_features.audio.spectra import power_spectra, split_frames
from recognizer_features.samples import Audio

_CONTEXT, _LONGEST = 0.75, 8.0  # seconds
_RATE = 16_000
_WINDOW, _HOP, _BINS = 256, 128, 80  # the bins up to 5 kHz
_DECIBELS = 50
_PEAK, _MOST_GAIN = 0.7, 30.0


class Excerpt(NamedTuple):
    """`name`, with .wav or .png, is relative to the page. The word lies between two shares."""

    name: str
    left: float
    right: float


def excerpt_span(word: Timed, seconds: float) -> tuple[float, float]:
    """Where the excerpt of a word starts and ends, in a recording of so many `seconds`."""
    start = max(word.start - _CONTEXT, 0)
    return start, min(word.end + _CONTEXT, start + _LONGEST, seconds)


def cut_excerpts(
    moments: Sequence[tuple[Path, Timed]], lengths: dict[Path, float]
) -> tuple[list[Excerpt | None], dict[str, bytes]]:
    """An excerpt for each moment that can still be read, and their files."""
    excerpts: list[Excerpt | None] = []
    files: dict[str, bytes] = {}
    for number, (path, word) in enumerate(track(moments, "Cutting excerpts", len(moments)), 1):
        start, end = excerpt_span(word, lengths.get(path, 0))
        try:
            sound = audible(load_sample(Clip(path, start, end)))
        except InputError:
            excerpts.append(None)
            continue
        name = f"{RECORDINGS}/{number}"
        files |= {f"{name}.wav": wav_bytes(sound), f"{name}.png": spectrogram(sound)}
        shares = (min((time - start) / (end - start), 1) for time in (word.start, word.end))
        excerpts.append(Excerpt(name, *shares))
    return excerpts, files


def audible(sound: Any) -> Audio:
    """At one rate and one level, so that a list of them can be heard through."""
    samples = resampler(sound.rate, _RATE)(sound.samples, True)
    samples = np.pad(samples, (0, max(_WINDOW - len(samples), 0)))
    return Audio(samples * (_PEAK / max(np.abs(samples).max(), _PEAK / _MOST_GAIN)), _RATE)


def spectrogram(sound: Audio) -> bytes:
    from matplotlib.image import imsave

    frames = split_frames(np.diff(sound.samples, prepend=sound.samples[0]), _WINDOW, _HOP)
    levels = 10 * np.log10(power_spectra(frames, _WINDOW)[:, :_BINS].T + 1e-12)
    picture, floor = io.BytesIO(), max(levels.max() - _DECIBELS, -100)
    imsave(
        picture,
        levels,
        floor,
        floor + _DECIBELS,
        "Greys",
        "png",
        "lower",
        metadata={"Software": None},  # type: ignore[dict-item]
    )
    return picture.getvalue()
