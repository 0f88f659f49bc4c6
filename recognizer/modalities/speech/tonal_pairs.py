"""Finding classes whose takes have the same sounds, and differ in their pitch contour."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from recognizer.corpus import fingerprint
from recognizer.emissions.von_mises_fisher import VonMisesFisherMixtures
from recognizer.errors import InputError
from recognizer.model import Model
from recognizer.model.extraction import Source, extract_all
from recognizer.runtime.workers import Workers
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import DIMS, normalised

logger = logging.getLogger(__name__)

# Lenient, since a missed pair is a coin toss and needless columns cost little.
# `scripts/accuracy.py tones choose` varies them.
ALIKE, CONTRAST = 0.7, 0.2
_TAKES_IN_ALL, _FEWEST_TAKES, _MOST_TAKES = 80, 2, 4  # heard of the corpus, and of a class
_PARTS, _PART_WIDTH = 6, 1.5  # they overlap, since takes are not aligned


class Pair(NamedTuple):
    labels: tuple[str, str]
    likeness: float  # the cosine of their sounds, in the part where they are least alike
    contrast: float  # one less that of their tone columns, in the part where they differ most

    @property
    def tonal(self) -> bool:
        return self.likeness >= ALIKE and self.contrast >= CONTRAST


def closest_pair(samples: Sequence[Any], labels: Sequence[str]) -> Pair | None:
    """The two classes that sound most alike: of the tonal pairs, if there are any."""
    heard = _heard(samples, labels)
    if len(heard) < 2:
        return None
    names, means = list(heard), np.array([np.mean(takes, axis=0) for takes in heard.values()])
    sounds, tones = normalised(means[..., :DIMS]), means[..., DIMS:]
    # What the takes' own scatter adds to a squared distance: intonation is no tone.
    freedom = np.array([max(len(takes) - 1, 1) for takes in heard.values()])
    errors = (1 - np.vecdot(tones, tones)) / freedom[:, None]

    def pairs() -> Iterator[Pair]:
        for one in range(1, len(names)):
            likeness = np.vecdot(sounds[:one], sounds[one]).min(axis=1)
            distances = np.square(tones[:one] - tones[one]).sum(axis=2) - errors[:one] - errors[one]
            for other in np.flatnonzero(likeness >= min(ALIKE, likeness.max())):
                contrast = float(distances[other].max() / 2)
                yield Pair((names[other], names[one]), float(likeness[other]), contrast)

    return max(pairs(), key=lambda pair: (pair.tonal, pair.likeness))


def warn_of_homophones(model: Model, known: int) -> None:
    """Say if a class after the first `known` needs tone columns, for all that the model can tell.

    Without them it has no contours to compare, so only the sounds are.
    """
    frontend, hmms = model.pipeline.frontend, model.classifier.hmms
    if not isinstance(frontend, PretrainedFrontEnd) or frontend.tones:
        return
    if known == len(model.labels) or not isinstance(hmms.emissions, VonMisesFisherMixtures):
        return
    means, words = hmms.emissions.resultants, hmms.graphs.words
    sounds = np.array([_parts(means[words[at].densities]) for at in range(len(model.labels))])
    for new in range(known, len(sounds)):
        likeness = np.vecdot(sounds[:new], sounds[new]).min(axis=1)
        if likeness.max() >= ALIKE:
            logger.warning(
                "%r sounds like %r. If they differ by tone, train anew with both: this model does"
                " not follow the pitch, and a new one will",
                model.labels[new],
                model.labels[likeness.argmax()],
            )


def _heard(samples: Sequence[Any], labels: Sequence[str]) -> dict[str, list[np.ndarray]]:
    """By label, the `_parts` of a few takes."""
    takes, heard = defaultdict(list), defaultdict(list)
    for label, sample in zip(labels, samples, strict=False):  # there may be no classes
        takes[label].append(sample)
    frontend = replace(PretrainedFrontEnd.load(), tones=True)
    count = min(max(_TAKES_IN_ALL // max(len(takes), 1), _FEWEST_TAKES), _MOST_TAKES)
    sources = [
        Source(sample, label, fingerprint(sample))
        for label in sorted(takes)
        for sample in takes[label][:: max(len(takes[label]) // count, 1)][:count]
    ]
    results = extract_all(sources, "audio", frontend, Workers())
    for (_, label, _), result in zip(sources, results, strict=True):
        if not isinstance(result, InputError):  # training reports it, with the sample's name
            heard[label].append(_parts(result[0][slice(*frontend.span(result[0]))]))
    return heard


def _parts(frames: np.ndarray) -> np.ndarray:
    """(_PARTS, dims) of equal shares of the speech: its sounds and any tones, as unit vectors."""
    speech = (1 - frames[:, SILENCE]).clip(1e-3)
    places = _PARTS * (speech.cumsum() - speech / 2) / speech.sum() - 0.5
    sums = (_PART_WIDTH - np.abs(places - np.arange(_PARTS)[:, None])).clip(0) @ frames
    sums[:, SILENCE] = 0
    return np.hstack([normalised(sums[:, :DIMS]), normalised(sums[:, DIMS:])])
