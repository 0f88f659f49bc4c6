"""Synthetic sound for live input. Words are the takes that were taught, so they match clearly."""

from functools import cache

import numpy as np

from recognizer.demo import synthetic_speech
from recognizer.results import Detection

RATE = 16_000
WAKE, ON, OFF, LAMP = WORDS = ("falo", "asi", "nofu", "mesa")
GRAMMAR = f"#JSGF V1.0; grammar lamp; public <command> = {LAMP} ({ON} | {OFF});"
# Synthetic words are short, so they need more slack than a real wake word.
FALSE_ALARMS = 5.0
SLACK = ("--false-alarms", str(FALSE_ALARMS))


@cache
def takes():
    corpus = synthetic_speech(speakers=1, takes=3)
    return corpus.subset(i for i, label in enumerate(corpus.labels) if label in WORDS)


def scene(*parts):
    """Words, and pauses in seconds."""
    rng, corpus = np.random.default_rng(0), takes()
    return np.concatenate(
        [
            corpus.samples[corpus.labels.index(part)].samples
            if isinstance(part, str)
            else rng.normal(0, 1e-3, round(part * RATE)).astype(np.float32)
            for part in parts
        ]
    )


def tight(word):
    """Its samples without the quiet around them."""
    loud = np.flatnonzero(np.abs(samples := scene(word)) > 0.01)
    return samples[loud[0] : loud[-1]]


def just_ended(word):
    return np.concatenate([scene(0.5), tight(word), scene(0.04)])


def pcm(samples):
    return np.rint(samples * 2**15).clip(-(2**15), 2**15 - 1).astype("<i2").tobytes()


def heard(label, start=0.0, kind=Detection):
    return kind(label, start, start + 0.5, 0.9, 0.6)


def labels(detections):
    return [each["label"] if isinstance(each, dict) else each.label for each in detections]
