"""Remembering the parts of a user's things to reject that might be taken for a word."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from recognizer.corpus.kinds import load_as
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier
from recognizer.errors import InputError
from recognizer.modalities.speech.context import surrounded
from recognizer.model.extraction import Source, extract_all
from recognizer.search.spotting import Spotter
from recognizer.search.verification import Hypothesis, Verification
from recognizer.training.job import Job
from recognizer_features.audio.augment import delayed
from recognizer_features.pretrained import PretrainedFrontEnd

# A thing to reject is remembered where it comes this close to being taken for a word.
_NEAR_FALSE_ALARMS, _NEAR_LOG_ODDS = 50.0, -4.6
# Fainter matches would cost right hits, so one is kept only if its edges show that the user called
# it wrong.
_LOOSEST, _SAME_EDGE = 1000.0, 0.05
# Heard again, a sound falls elsewhere on the 40 ms steps. That matters if it is all but the word.
_DELAYS, _ALL_BUT_THE_WORD = np.arange(0.005, 0.04, 0.005), 0.55
_SAFE_LEAD = -0.08  # over the counterexamples that are already kept


def with_counterexamples(
    job: Job, classifier: Classifier, verification: Verification, rejects: Sequence[Source]
) -> Verification:
    """Remember each part of `rejects` that recognition or spotting might take for a word."""
    bare = replace(verification, resembled=(), counterexamples=())
    found = [*_alone(job, classifier, bare, rejects), *_in_context(job, classifier, bare, rejects)]
    return _knowing(verification, found)


def _knowing(verification: Verification, wrong: Sequence[Hypothesis]) -> Verification:
    pairs = [
        *zip(verification.resembled, verification.counterexamples, strict=True),
        *((each.word, each.matched) for each in wrong),
    ]
    # One match found in several ways is kept once.
    kept = {(word, (half := steps.astype(np.float16)).tobytes()): half for word, steps in pairs}
    resembled = tuple(word for word, _ in kept)
    return replace(verification, resembled=resembled, counterexamples=tuple(kept.values()))


def _alone(
    job: Job, classifier: Classifier, bare: Verification, rejects: Sequence[Source]
) -> Iterator[Hypothesis]:
    def near(frames: np.ndarray) -> list[Hypothesis]:
        evidence = classifier.weigh(Batch.of([frames], [None], job.pipeline))
        ((clip, pauses),) = bare.hypotheses(evidence)
        close = bare.log_odds(clip, pauses, bare.calibrator.clip_prior) > _NEAR_LOG_ODDS
        return [*_spotted(classifier, bare, frames, _NEAR_FALSE_ALARMS), *[clip] * close]

    results = extract_all(rejects, "audio", job.pipeline.frontend, job.workers)
    for source, result in zip(rejects, results, strict=True):
        if not isinstance(result, InputError):  # what the front end refuses is rejected already
            yield from _at_any_delay(job, bare, near, source.sample, result[0])


def _in_context(
    job: Job, classifier: Classifier, bare: Verification, rejects: Sequence[Source]
) -> Iterator[Hypothesis]:
    def near(start: float, end: float, frames: np.ndarray) -> Iterator[Hypothesis]:
        for setting in (_NEAR_FALSE_ALARMS, _LOOSEST):
            for each in _spotted(classifier, bare, frames, setting):
                edges = np.array([each.start, each.stop]) / PretrainedFrontEnd.frame_rate
                within = start <= edges.mean() <= end  # what lies beside it may well be the word
                same = np.abs(edges - (start, end)).max() < _SAME_EDGE
                if same or (within and setting <= _NEAR_FALSE_ALARMS):
                    yield each

    for _, start, end, wider, (frames,) in surrounded(job, rejects):
        yield from _at_any_delay(job, bare, partial(near, start, end), wider, frames)


def _at_any_delay(
    job: Job,
    bare: Verification,
    near: Callable[[np.ndarray], Iterable[Hypothesis]],
    sample: Any,
    frames: np.ndarray,
) -> list[Hypothesis]:
    """What is `near` in the `frames` of `sample`, and what a replay of it might add."""
    found = [*near(frames)]
    if any(each.score > _ALL_BUT_THE_WORD for each in found):
        audio = load_as("audio", sample)
        for delay in _DELAYS:
            known = _knowing(bare, found)
            found += [
                each
                for each in near(job.pipeline.frontend.extract(delayed(audio, delay)))
                if known.lead_over_counterexamples(each.word, each.matched) > _SAFE_LEAD
            ]
    return found


def _spotted(
    classifier: Classifier, bare: Verification, frames: np.ndarray, false_alarms: float
) -> list[Hypothesis]:
    spotter = Spotter(bare, classifier, false_alarms)
    return [each.hypothesis for each in (*spotter.push(frames), *spotter.finish())]
