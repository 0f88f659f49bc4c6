"""Telling recordings, ink and users' own frames apart, for those who must not care which."""

from typing import Any, NamedTuple

from recognizer.corpus.records import Clip
from recognizer.corpus.samples import load_sample
from recognizer.errors import InputError
from recognizer_features.ink.trace import MAX_STROKES
from recognizer_features.samples import Audio, Ink, Sample


class Kind(NamedTuple):
    raw: bool = False  # a table holds frames, and not the points of a drawing
    # A signal at a sample rate: too large to keep in memory, and slow to make frames of.
    sampled: bool = False


KINDS = {"audio": Kind(sampled=True), "ink": Kind(), "frames": Kind(raw=True)}


def kind_of(sample: Sample | Clip) -> str:
    if isinstance(sample, Audio | Clip):
        return "audio"
    return "ink" if isinstance(sample, Ink) else "frames"


def is_synthetic(sample: Any) -> bool:
    """Whether it is a take of a typed word."""
    return isinstance(sample, Audio | Clip) and sample.synthetic


def form_of(sample: Any) -> str:
    """The kind, and whatever else all the samples of one model must have in common."""
    return f"{sample[0].size}-value frames" if kind_of(sample) == "frames" else kind_of(sample)


def check_size(sample: Sample | Clip) -> None:
    if isinstance(sample, Ink) and len(sample.strokes) > MAX_STROKES:
        raise InputError(f"the ink is over the limit of {MAX_STROKES} strokes a sample")


def load_as(kind: str, sample: Any) -> Any:
    loaded = load_sample(sample, raw=KINDS[kind].raw)
    if kind_of(loaded) != kind:
        raise InputError(f"this is {kind_of(loaded)}, and the model reads {kind}")
    return loaded
