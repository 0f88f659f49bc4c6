"""Hearing a stretch of a long recording as a search will: amid what surrounds it.

Cut out, it has digital silence on both sides, and the network takes the noise at its edges for
speech.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.corpus import Clip, fingerprint, recording_seconds
from recognizer.errors import InputError
from recognizer.model.extraction import Source, extract_all
from recognizer.progress import track
from recognizer.training.examples import Examples, Trim, untrimmed
from recognizer.training.job import Job
from recognizer_features.pretrained import PretrainedFrontEnd

# Seconds around a stretch that its frames depend on, and that a match may reach into.
_BEFORE, _AFTER = 1.5, 0.6
_CUTS_A_SECOND = 5  # each on a whole sample and a whole step, so the frames are the recording's own


class Surrounded(NamedTuple):
    """The source at `place`, from `start` to `end` seconds within more of its recording."""

    place: int
    start: float
    end: float
    wider: Clip
    variants: list[np.ndarray]  # (frames, dims) of the `wider` part, and of its varied copies


def surrounded(job: Job, sources: Sequence[Source], copies: int = 0) -> Iterator[Surrounded]:
    """Those of `sources` that are cut from a recording."""
    length, wider, stretches = cache(recording_seconds), [], []
    for place, (clip, name, _) in enumerate(sources):
        if not isinstance(clip, Clip) or (not clip.start and clip.end is None):
            continue
        with suppress(InputError):
            start, end = clip.start or 0.0, clip.end or length(clip.path)
            first = max(math.floor((start - _BEFORE) * _CUTS_A_SECOND), 0) / _CUTS_A_SECOND
            wide = replace(
                clip, start=first, end=end + _AFTER if end + _AFTER < length(clip.path) else None
            )
            wider.append(Source(wide, name, fingerprint(wide)))
            stretches.append((place, start - first, end - first, wide))
    frontend = job.pipeline.frontend
    results = extract_all(wider, "audio", frontend, job.workers, copies=copies, seed=job.seed)
    for stretch, result in zip(
        stretches, track(results, "Hearing context", len(wider)), strict=True
    ):
        if not isinstance(result, InputError):
            yield Surrounded(*stretch, result)


def in_context(job: Job, examples: Examples, trim: Trim = untrimmed) -> Examples:
    """`examples`, with the frames that each cut among them has within its recording."""
    heard, spans = {}, examples.spans.copy()
    for place, start, end, _, variants in surrounded(job, examples.sources, examples.variants - 1):
        for row, frames in enumerate(variants, place * examples.variants):
            # A copy is played faster or slower.
            rate = PretrainedFrontEnd.frame_rate * len(frames) / len(variants[0])
            if len(part := frames[round(start * rate) : round(end * rate)]):
                heard[row], spans[row] = trim(part.copy(), job.pipeline.frontend.span(part))
    if not heard:
        return examples
    sequences = Sequences.pack(heard.get(row, own) for row, own in enumerate(examples.sequences))
    return replace(examples, sequences=sequences, features=sequences, spans=spans)
