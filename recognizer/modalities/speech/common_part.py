"""Letting the takes of a word find their common part, so that nobody has to trim them."""

from dataclasses import replace

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.modalities.speech.context import in_context
from recognizer.search.keywords import MOST_STATES, Keywords
from recognizer.search.verification import content
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer_features.pretrained.background import steps_of
from recognizer_features.pretrained.frontend import SILENCE, amid_silence
from recognizer_features.pretrained.network import FRAMES_A_STEP

_WITNESSES = 8  # takes that are asked which part of another they share
_SHARED = 0.25  # the cosine above which they do
_SHORTEST_EXTRA = 6  # steps; an unshared end that is shorter is just another pronunciation
_TOO_LONG = 1.35  # times the common part
_MARGIN = 3  # frames that are kept around the word, and frames of silence that are put around those


def trimmed(frames: np.ndarray, span: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
    """The word at `span` with silence in place of all else that was heard, and its new span."""
    first = max(span[0] - _MARGIN, 0)
    word = amid_silence(frames[first : span[1] + _MARGIN], _MARGIN)
    return word, (span[0] - first + _MARGIN, span[1] - first + _MARGIN)


def isolate_words(job: Job, examples: Examples) -> Examples:
    """`trimmed` examples, cut down to what their takes share. That is done in place."""
    examples = in_context(job, examples, trimmed)
    spans = examples.spans.copy()
    for members in examples.by_class().values():
        takes = [examples.sequences[member][slice(*spans[member])] for member in members]
        originals = members % examples.variants == 0
        if originals.sum() > 1:
            spans[members] = spans[members, :1] + _common_parts(takes, originals)

    frames, offsets = examples.sequences.frames, [0]
    for take, span, old in zip(examples.sequences, spans, examples.spans, strict=True):
        word = take
        if (span != old).any():
            word, span[:] = trimmed(take[_MARGIN:-_MARGIN], span - _MARGIN)
        offsets.append(offsets[-1] + len(word))
        frames[offsets[-2] : offsets[-1]] = word
    words = Sequences(frames[: offsets[-1]], np.array(offsets))
    return replace(examples, sequences=words, features=words, spans=spans)


def _common_parts(takes: list[np.ndarray], originals: np.ndarray) -> np.ndarray:
    """(takes, 2) start and stop, in frames, of what the `originals` (takes,) among them share."""
    by_length = sorted(np.flatnonzero(originals), key=lambda index: len(takes[index]))
    middle = (len(by_length) - 1) // 2
    # Takes of usual length are the least likely to be cut short, or to hold more than the word.
    usual = sorted(range(len(by_length)), key=lambda rank: abs(rank - middle))[: _WITNESSES + 1]
    reference, *witnesses = (steps_of(takes[by_length[rank]]) for rank in usual)
    parts = np.array([(0, len(take)) for take in takes])
    if len(reference) > MOST_STATES:
        return parts

    word = Keywords.of([_shared(reference, witnesses)])
    for part, take in zip(parts, takes, strict=True):
        if len(take) > _TOO_LONG * FRAMES_A_STEP * word.lengths[0]:
            path = word.match(steps_of(take)).steps
            start, stop = path[0] * FRAMES_A_STEP, (path[-1] + 1) * FRAMES_A_STEP
            part[:] = np.where(
                _is_extra(start, len(take) - stop, FRAMES_A_STEP), (start, stop), part
            )
    return parts


def _shared(reference: np.ndarray, witnesses: list[np.ndarray]) -> np.ndarray:
    """The run of `reference` (steps, dims) that the `witnesses` hold too."""
    whole = Keywords.of([content(reference)])
    found = [np.vecdot(steps[whole.match(steps).steps], whole[0]) for steps in witnesses]
    support = (np.median(found, axis=0) - _SHARED) * (1 - reference[:, SILENCE])
    totals = np.append(0, support.cumsum())
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    if stop < _SHORTEST_EXTRA:  # they share nothing, so there is no telling what is extra
        return whole.means
    start = int(totals[:stop].argmin())
    cut = _is_extra(start, len(reference) - stop, 1)
    return whole.means[slice(*np.where(cut, (start, stop), (0, len(reference))))]


def _is_extra(before: int, after: int, units_a_step: int) -> np.ndarray:
    return np.array([before, after]) >= _SHORTEST_EXTRA * units_a_step
