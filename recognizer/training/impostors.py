"""Samples that are none of the classes, made from the corpus or from nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from recognizer_features.frontend import FrontEnd
from recognizer_features.samples import Audio, Ink, Sample


def impostors(
    samples: Sequence[Any], others: Sequence[Any], frontend: FrontEnd, rng: np.random.Generator
) -> list[list[Sample]]:
    """Several kinds of wrong input, each as many as `samples`. `others` are of other classes."""
    pairs = list(zip(samples, others, strict=True))
    if isinstance(samples[0], Audio):
        return [
            [_noise(audio, rng) for audio in samples],
            [_click(audio, rng) for audio in samples],
            [_fragment(audio, frontend, rng) for audio in samples],
            [_strange_word(audio, other, frontend, rng) for audio, other in pairs],
        ]
    if isinstance(samples[0], Ink):
        return [[_scribble(rng) for _ in samples]]
    return [[rng.permutation(np.concatenate(pair))[: len(pair[0])] for pair in pairs]]


def pieces(sample: Sample, seconds: float, most: int) -> list[Sample]:
    """A long recording of noise as up to `most` pieces of a word's length; all else as it is."""
    if not isinstance(sample, Audio) or sample.seconds < 3 * seconds:
        return [sample]
    size = max(1, round(seconds * sample.rate))
    starts = np.linspace(0, len(sample.samples) - size, min(most, len(sample.samples) // size))
    return [
        Audio(sample.samples[start : start + size], sample.rate) for start in starts.astype(int)
    ]


def gated(audio: Audio) -> Audio:
    """Still the word, but cut as tightly as a noise gate or an editor would."""
    loud = np.flatnonzero(np.abs(audio.samples) >= 0.02 * np.abs(audio.samples).max())
    return Audio(audio.samples[loud[0] : loud[-1] + 1], audio.rate)


def _noise(like: Audio, rng: np.random.Generator) -> Audio:
    """Steady or wavering, of any colour."""
    count = max(len(like.samples), like.rate // 4)
    spectrum = np.fft.rfft(rng.normal(size=count))
    bands = np.linspace(0, 1, len(spectrum))
    decibels = np.interp(bands**0.5, np.linspace(0, 1, 12), rng.normal(-2, 5, 12).cumsum())
    sound = np.fft.irfft(spectrum * 10 ** (decibels / 20), count)
    swell = rng.normal(0, rng.choice([0.0, 0.1, 0.25]), 9)
    sound *= 10 ** np.interp(np.linspace(0, 8, count), np.arange(9), swell)
    return Audio(0.3 * sound / np.abs(sound).max(), like.rate)


def _click(like: Audio, rng: np.random.Generator) -> Audio:
    """A click, or a knock that dies away, in a quiet room or in digital silence."""
    sound = _noise(like, rng).samples
    since = np.arange(len(sound)) - rng.integers(len(sound) // 4, len(sound) * 3 // 4)
    if rng.random() < 0.5:
        burst = 1.0 * (np.abs(since) < rng.uniform(0.002, 0.025) * like.rate)
    else:
        burst = (since >= 0) * np.exp(-np.abs(since) / (rng.uniform(0.01, 0.06) * like.rate))
    return Audio(sound * (burst + rng.choice([0.0, 1e-3, 1e-2])), like.rate)


def _middle(audio: Audio, frontend: FrontEnd, share: float) -> int:
    """The index of the sound sample that lies `share` of the way through the word."""
    start, stop = frontend.span(frontend.extract(audio))
    seconds = frontend.locate(audio)[start + int(share * (stop - start))]
    return int(np.clip(seconds * audio.rate, 1, len(audio.samples)))


def _fragment(audio: Audio, frontend: FrontEnd, rng: np.random.Generator) -> Audio:
    return Audio(audio.samples[: _middle(audio, frontend, rng.uniform(0.3, 0.55))], audio.rate)


def _strange_word(
    audio: Audio, other: Audio, frontend: FrontEnd, rng: np.random.Generator
) -> Audio:
    """The word backward, or its beginning with the end of another."""
    if other is audio or other.rate != audio.rate or rng.random() < 0.5:
        return Audio(audio.samples[::-1], audio.rate)
    head = audio.samples[: _middle(audio, frontend, 0.45)]
    tail = other.samples[_middle(other, frontend, 0.45) :]
    gain = np.abs(audio.samples).max() / max(np.abs(other.samples).max(), 1e-6)
    return Audio(np.concatenate([head, gain * tail]), audio.rate)


def _scribble(rng: np.random.Generator) -> Ink:
    strokes = []
    for _ in range(rng.integers(1, 4)):
        corners = rng.random((rng.integers(5, 14), 2))
        if rng.random() < 0.5:  # rounded
            corners = np.repeat(corners, 4, axis=0)
            corners = (
                np.stack([np.convolve(axis, np.hanning(9), "valid") for axis in corners.T], 1) / 4
            )
        strokes.append(corners)
    return Ink(tuple(strokes))
