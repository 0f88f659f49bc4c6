"""Which classes are sounds and not words, by what the network hears in their takes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from recognizer.corpus.kinds import load_as
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.frontend import SILENCE

_TAKES_HEARD, _LEAD = 9, 2  # the takes vote, until speech leads by so many
_CLEARLY_SPEECH = 0.35
# A word has at least the first of these frames of speech. Below the second, they may be a breath
# or the edge of a hiss, and must hold this share of the energy.
_FEWEST_FRAMES, _ENOUGH_FRAMES, _LEAST_ENERGY = 4, 14, 0.25


def speechless_classes(samples: Sequence[Any], labels: Sequence[str]) -> set[str]:
    takes = defaultdict(list)
    for label, sample in zip(labels, samples, strict=True):
        takes[label].append(sample)
    return {label for label, own in takes.items() if not _is_word(own)}


def _is_word(takes: Sequence[Any]) -> bool:
    lead = 0
    for take in takes[:_TAKES_HEARD]:
        lead += 1 if _holds_speech(take) else -1
        if lead == _LEAD:
            break
    return lead >= 0


def _holds_speech(sample: Any) -> bool:
    clip = load_as("audio", sample)
    speech = PretrainedFrontEnd.load().extract(clip)[:, SILENCE] < _CLEARLY_SPEECH
    if not _FEWEST_FRAMES <= speech.sum() < _ENOUGH_FRAMES:
        return bool(speech.sum() >= _ENOUGH_FRAMES)
    energies = np.array([part.var() for part in np.array_split(clip.samples, len(speech))])
    return bool(energies[speech].sum() >= _LEAST_ENERGY * energies.sum())
