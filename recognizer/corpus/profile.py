"""The few figures by which one recording can be told from the bulk of a corpus."""

from typing import NamedTuple

import numpy as np

from recognizer_features.samples import Audio, Sample

_BLOCK_SECONDS = 0.05
_DIGITAL_SILENCE_DB = -200.0


class Profile(NamedTuple):
    """All 0 for a sample that is no recording. Levels are in decibels of full scale."""

    rate: float = 0
    seconds: float = 0
    loudest: float = 0  # of its blocks of 50 ms
    quietest: float = 0


def profile_of(sample: Sample) -> Profile:
    """In float32, so that a profile from the feature cache is the same as a fresh one."""
    if not isinstance(sample, Audio):
        return Profile()
    # Padding with zeros is no part of a recording.
    sounding = sample.samples != 0
    samples = sample.samples[sounding.argmax() : len(sounding) - sounding[::-1].argmax()]
    size = min(len(samples), round(_BLOCK_SECONDS * sample.rate))
    powers = samples[: len(samples) // size * size].reshape(-1, size).var(axis=1, dtype=np.float64)
    levels = 10 * np.log10(powers + 10 ** (_DIGITAL_SILENCE_DB / 10))
    figures = sample.rate, len(samples) / sample.rate, levels.max(), levels.min()
    return Profile(*np.array(figures, np.float32).tolist())
