"""Which classes are sounds and not words, by what the network hears in their takes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from recognizer.corpus.kinds import is_synthetic, load_as
from recognizer.errors import InputError
from recognizer.model.extraction import Source, extract_all
from recognizer.runtime.workers import Workers
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.frontend import SILENCE

_TAKES_HEARD, _LEAD = 9, 2  # the takes vote, until speech leads by so many
_CLEARLY_SPEECH = 0.35
# A word has at least the first of these frames of speech. Below the second, they may be a breath
# or the edge of a hiss, and must hold this share of the energy.
_FEWEST_FRAMES, _ENOUGH_FRAMES, _LEAST_ENERGY = 4, 14, 0.25


def speechless_classes(sources: Sequence[Source], labels: Sequence[str]) -> set[str]:
    takes = defaultdict(list)
    for label, source in zip(labels, sources, strict=True):
        takes[label].append(source)
    for own in takes.values():  # the typed name of a sound is speech, so recordings decide
        own[:] = [source for source in own if not is_synthetic(source.sample)] or own
    leads = dict.fromkeys(takes, 0)
    for turn in range(_TAKES_HEARD):
        voting = [name for name, own in takes.items() if turn < len(own) and leads[name] < _LEAD]
        voters = [takes[name][turn] for name in voting]
        results = extract_all(voters, "audio", PretrainedFrontEnd.load(), Workers())
        for name, source, result in zip(voting, voters, results, strict=True):
            if not isinstance(result, InputError):  # training reports it
                leads[name] += 1 if _holds_speech(result[0], source) else -1
    return {name for name, lead in leads.items() if lead < 0}


def _holds_speech(frames: np.ndarray, source: Source) -> bool:
    speech = frames[:, SILENCE] < _CLEARLY_SPEECH
    if not _FEWEST_FRAMES <= speech.sum() < _ENOUGH_FRAMES:
        return bool(speech.sum() >= _ENOUGH_FRAMES)
    parts = np.array_split(load_as("audio", source.sample).samples, len(speech))
    energies = np.array([part.var() for part in parts])
    return bool(energies[speech].sum() >= _LEAST_ENERGY * energies.sum())
