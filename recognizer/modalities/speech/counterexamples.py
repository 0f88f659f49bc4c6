"""Remembering the parts of a user's things to reject that might be taken for a word."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier
from recognizer.errors import InputError
from recognizer.modalities.speech.context import surrounded
from recognizer.model.extraction import Source, extract_all
from recognizer.search.spotting import Spotted, Spotter
from recognizer.search.verification import Verification
from recognizer.training.job import Job
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.background import steps_of

# A thing to reject is remembered where it comes this close to being taken for a word.
_NEAR_FALSE_ALARMS, _NEAR_CONFIDENCE = 50.0, 1e-3
# A stretch may have been a hit at any setting, and each settles on peaks of its own. Faint matches
# would cost right hits, so one is kept only if its edges show that the user called it wrong.
_SETTINGS, _SAME_EDGE = (0.5, _NEAR_FALSE_ALARMS, 1000.0), 0.05

_Counterexample = tuple[int, np.ndarray]  # a keyword, and (states, dims) that it matched


def with_counterexamples(
    job: Job, classifier: Classifier, verification: Verification, rejects: Sequence[Source]
) -> Verification:
    """Remember each part of `rejects` that recognition or spotting might take for a word."""
    bare = replace(verification, resembled=(), counterexamples=())
    found = [
        *zip(verification.resembled, verification.counterexamples, strict=True),
        *_alone(job, classifier, bare, rejects),
        *_in_context(job, bare, rejects),
    ]
    # One match found in several ways is kept once.
    kept = {(word, (half := steps.astype(np.float16)).tobytes()): half for word, steps in found}
    resembled = tuple(word for word, _ in kept)
    return replace(verification, resembled=resembled, counterexamples=tuple(kept.values()))


def _alone(
    job: Job, classifier: Classifier, bare: Verification, rejects: Sequence[Source]
) -> Iterator[_Counterexample]:
    for result in extract_all(rejects, "audio", job.pipeline.frontend, job.workers):
        if isinstance(result, InputError):  # what the front end refuses is rejected already
            continue
        for each in _spotted(bare, result[0], _NEAR_FALSE_ALARMS):
            yield each.word, each.matched
        evidence = classifier.weigh(Batch.of(result, [None], job.pipeline))
        if bare.confidences(evidence).max() > _NEAR_CONFIDENCE:
            steps = steps_of(result[0])
            word, match = bare.best_match(evidence.best[0], steps)
            yield word, steps[match.steps]


def _in_context(
    job: Job, bare: Verification, rejects: Sequence[Source]
) -> Iterator[_Counterexample]:
    for _, start, end, (frames,) in surrounded(job, rejects):
        for setting in _SETTINGS:
            for each in _spotted(bare, frames, setting):
                edges = np.array([each.start, each.stop]) / PretrainedFrontEnd.frame_rate
                within = start <= edges.mean() <= end  # what lies beside it may well be the word
                same = np.abs(edges - (start, end)).max() < _SAME_EDGE
                if same or (within and setting <= _NEAR_FALSE_ALARMS):
                    yield each.word, each.matched


def _spotted(bare: Verification, frames: np.ndarray, false_alarms: float) -> list[Spotted]:
    spotter = Spotter(bare, bare.thresholds(false_alarms))
    return [*spotter.push(frames), *spotter.finish()]
