"""Setting a model's words against the shipped background, and against the user's own rejects."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recognizer.decoding.classifier import Classifier, Evidence
from recognizer.hmm.graph import OUTSIDE
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.topology import chains
from recognizer.modalities.speech.counterexamples import with_counterexamples
from recognizer.modalities.speech.false_alarms import score_tails
from recognizer.model.extraction import Source
from recognizer.search.keywords import MOST_STATES, Keywords
from recognizer.search.verification import Verification, content
from recognizer.training.calibration.weights import weigh_all
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP

# Fitted by scripts/speech_defaults.py on validation speakers. They are the same for every model,
# so that no one take can loosen rejection.
SLOPES, BIAS = (25.65, -2.0, 0.81, -7.51, -9.05, -8.42), 6.78
_THRESHOLD = 0.5
# Many samples can show that a corpus is harder than most. The bias then rises until this share
# of their right answers is rejected. A model of so many takes is also surer, either way.
_REJECTED_SHARE, _MOST_SHIFT, _SHARPNESS = 0.02, 3.0, 2.0
_FEWEST_FOR_A_QUANTILE, _MOST_WEIGHED = 100, 1000
_PAUSE = 0.8  # a state whose mean is this silent is a pause within the phrase
_FEWEST_STATES = 3


def fit_verification(
    job: Job,
    classifier: Classifier,
    examples: Examples,
    held: Evidence | None,
    rejects: Sequence[Source],
) -> Verification:
    """`held` is the evidence on `examples` if the classifier is a trial that never saw them."""
    threshold = _THRESHOLD if job.recipe.threshold is None else job.recipe.threshold
    verification = Verification(*_words(job, classifier.hmms), np.array(SLOPES), BIAS, threshold)
    if held is None:
        return with_counterexamples(job, classifier, verification, rejects)
    return _fitted_to(held, examples.targets[examples.originals], verification)


def update_verification(
    job: Job, classifier: Classifier, examples: Examples | None, old: Any, rejects: Sequence[Source]
) -> Verification:
    """`old` for a classifier that has learned more since."""
    if examples is None:
        return with_counterexamples(job, classifier, old, rejects)
    keywords, targets, levels, spreads = _words(job, classifier.hmms, old)
    new = replace(old, keywords=keywords, targets=targets, levels=levels, spreads=spreads)
    # Those who were held out may have been the clearest speakers.
    some = examples.originals[:: len(examples.originals) // _MOST_WEIGHED + 1]
    if len(some) >= _FEWEST_FOR_A_QUANTILE:
        evidence = weigh_all(classifier, examples.batch(some), job.workers)
        new = _fitted_to(evidence, examples.targets[some], new)
    return with_counterexamples(job, classifier, new, rejects)


def _fitted_to(evidence: Evidence, targets: np.ndarray, verification: Verification) -> Verification:
    """`verification`, made looser if it rejects too many right answers among these samples."""
    right = evidence.best == targets
    if right.sum() < _FEWEST_FOR_A_QUANTILE:
        return verification
    log_odds = verification.measure(evidence)[0][right] @ verification.slopes
    wanted = min(-float(np.quantile(log_odds, _REJECTED_SHARE)), BIAS + _MOST_SHIFT)
    return replace(verification, bias=max(wanted, verification.bias), sharpness=_SHARPNESS)


def _words(
    job: Job, hmms: HmmSet, old: Verification | None = None
) -> tuple[Keywords, np.ndarray, np.ndarray, np.ndarray]:
    """The keywords, their classes, and the levels and spreads of their scores on other talk."""
    resultants = hmms.emissions.resultants  # type: ignore[attr-defined]
    # Counterexamples are aligned with the states of the old keywords.
    lengths = iter(old.keywords.lengths if old and old.counterexamples else ())
    words, targets = [], []
    for target in range(len(hmms.graphs)):
        for densities, stays in _paths(hmms, target):
            means = resultants[densities]
            if (spoken := means[:, SILENCE] < _PAUSE).any():
                means, stays = means[spoken], stays[spoken]
            steps = min(max(round(stays.sum() / FRAMES_A_STEP), _FEWEST_STATES), MOST_STATES)
            count = next(lengths, steps)
            words.append(content(_resampled(means, stays, count)))
            targets.append(target)
    keywords = Keywords.of(words)
    return keywords, np.array(targets), *score_tails(keywords, job.workers)


def _paths(hmms: HmmSet, target: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each path through a class, its densities in order and the frames expected in each."""
    graph = hmms.graphs.words[target]
    moves = graph.matrix(hmms.transitions)
    starts = moves[OUTSIDE, :-1]
    stays = np.linalg.solve(np.eye(len(graph)) - moves[:-1, :-1].T, starts)
    for states in chains(graph):
        yield graph.densities[states], stays[states] / starts[states].sum()


def _resampled(means: np.ndarray, stays: np.ndarray, count: int) -> np.ndarray:
    """(count, dims) the mean of each equal part of the time that (states, dims) are stayed in."""
    ends, edges = stays.cumsum(), np.linspace(0, stays.sum(), count + 1)[:, None]
    overlaps = (np.minimum(ends, edges[1:]) - np.maximum(ends - stays, edges[:-1])).clip(0)
    return overlaps @ means / overlaps.sum(axis=1, keepdims=True)
