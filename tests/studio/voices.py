"""Synthetic words, alone and one after another."""

from functools import cache

import numpy as np

from recognizer import Audio
from recognizer.demo import synthetic_speech

RATE = 16_000


@cache
def _speech():
    return synthetic_speech(speakers=1, takes=6)


def said(word, take):
    speech = _speech()
    return [x for x, name in zip(speech.samples, speech.labels, strict=True) if name == word][take]


def talk(*sounds):
    """The sounds in a quiet room, half a second apart, and the start and end of each."""
    parts = [np.pad(sound.samples, RATE // 4) for sound in sounds]
    samples = np.concatenate(parts)
    samples += np.random.default_rng(0).normal(0, 1e-3, len(samples))
    ends = np.cumsum([len(part) for part in parts]) / RATE - 0.25
    times = [(end - sound.seconds, end) for sound, end in zip(sounds, ends.tolist(), strict=True)]
    return Audio(samples, RATE), times
