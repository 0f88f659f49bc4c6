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
from recognizer.modalities.speech.false_alarms import against_talk
from recognizer.model.extraction import Source
from recognizer.search.calibrator import defaults
from recognizer.search.keywords import MOST_STATES, Costs, Keywords
from recognizer.search.verification import Verification, content
from recognizer.training.calibration.weights import weigh_all
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer_features.pretrained import PretrainedFrontEnd
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP
from recognizer_features.pretrained.tones import without_tones

_THRESHOLD = 0.5
# Many samples can show that a corpus is harder than most. It then gets slack, until this share of
# their right answers is rejected. A model of so many takes is also surer, either way.
_REJECTED_SHARE, _MOST_SLACK, _SHARPNESS = 0.02, 1.0, 2.0
_FEWEST_FOR_A_QUANTILE, _MOST_WEIGHED = 100, 1000
_PAUSE = 0.8  # a state whose mean is this silent is a pause within the phrase
_FEWEST_STATES = 3
_LEAST_SHARE = 0.01


def fit_verification(
    job: Job,
    classifier: Classifier,
    examples: Examples,
    held: Evidence | None,
    rejects: Sequence[Source],
) -> Verification:
    """`held` is the evidence on `examples` if the classifier is a trial that never saw them."""
    threshold = _THRESHOLD if job.recipe.threshold is None else job.recipe.threshold
    costs, calibrator = defaults(_edition(job))
    words = _words(job, classifier.hmms, costs)
    verification = Verification(*words, threshold, calibrator, typed=job.typed)
    if held is None:
        return with_counterexamples(job, classifier, verification, rejects)
    return _fitted_to(held, examples.targets[examples.originals], verification)


def update_verification(
    job: Job, classifier: Classifier, examples: Examples | None, old: Any, rejects: Sequence[Source]
) -> Verification:
    """`old` for a classifier that has learned more since."""
    new = old if examples is None else with_new_words(job, classifier.hmms, old)
    # Those who were held out may have been the clearest speakers.
    if examples is not None and len(examples.recorded) >= _FEWEST_FOR_A_QUANTILE:
        some = examples.recorded[:: len(examples.recorded) // _MOST_WEIGHED + 1]
        evidence = weigh_all(classifier, examples.batch(some), job.workers)
        new = _fitted_to(evidence, examples.targets[some], new)
    return with_counterexamples(job, classifier, new, rejects)


def with_new_words(job: Job, hmms: HmmSet, old: Verification) -> Verification:
    """`old` with the keywords of `hmms`, whose classes have the paths that they had, and more."""
    keywords, targets, levels, spreads = _words(job, hmms, old.keywords.costs, old)
    earlier = old.targets[list(old.resembled)]
    moves = targets.searchsorted(earlier) - old.targets.searchsorted(earlier)
    resembled = tuple(np.add(old.resembled, moves).astype(int).tolist())
    words = {"keywords": keywords, "targets": targets, "levels": levels, "spreads": spreads}
    return replace(old, **words, resembled=resembled, typed=job.typed)  # type: ignore[arg-type]


def with_added_paths(job: Job, hmms: HmmSet, old: Verification) -> Verification:
    """`old` for `hmms` that have only gained paths. Those alone are searched for in talk."""
    known = np.bincount(old.targets).tolist()
    keywords, *added = _words(job, hmms, old.keywords.costs, known=known)
    targets, levels, spreads = map(np.append, (old.targets, old.levels, old.spreads), added)
    order = np.argsort(targets, kind="stable")
    return replace(
        old,
        keywords=(old.keywords + keywords).only(order),
        targets=targets[order],
        levels=levels[order],
        spreads=spreads[order],
        resembled=tuple(order.argsort()[list(old.resembled)].tolist()),
    )


def _edition(job: Job) -> int:
    assert isinstance(job.pipeline.frontend, PretrainedFrontEnd)
    return job.pipeline.frontend.edition


def _fitted_to(evidence: Evidence, targets: np.ndarray, verification: Verification) -> Verification:
    """`verification`, made looser if it rejects too many right answers among these samples."""
    right = evidence.best == targets
    if right.sum() < _FEWEST_FOR_A_QUANTILE:
        return verification
    found, calibrator = verification.hypotheses(evidence), verification.calibrator
    features = np.array([hypothesis.features for hypothesis, _ in found])
    detected = features @ calibrator.slopes + calibrator.biases
    wanted = -float(np.quantile(detected[right, 1:].min(axis=1), _REJECTED_SHARE))
    slack = max(min(wanted, _MOST_SLACK), verification.slack)
    return replace(verification, slack=slack, sharpness=_SHARPNESS)


def _words(
    job: Job, hmms: HmmSet, costs: Costs, old: Verification | None = None, known: Sequence[int] = ()
) -> tuple[Keywords, np.ndarray, np.ndarray, np.ndarray]:
    """The keywords, their classes, and the levels and spreads of their scores on other talk.

    So many paths of each class as are `known` (classes,) are left out.
    """
    resultants = without_tones(hmms.emissions.resultants)  # type: ignore[attr-defined]
    words, targets, shares = [], [], []
    for target in range(len(hmms.graphs)):
        # Counterexamples are aligned with the states of the old keywords.
        lengths = iter(old.keywords.lengths[old.targets == target] if old and old.resembled else ())
        skipped = known[target] if known else 0
        for densities, stays, share in [*_paths(hmms, target)][skipped:]:
            means = resultants[densities]
            if (spoken := means[:, SILENCE] < _PAUSE).any():
                means, stays = means[spoken], stays[spoken]
            steps = min(max(round(stays.sum() / FRAMES_A_STEP), _FEWEST_STATES), MOST_STATES)
            words.append(content(_resampled(means, stays, next(lengths, steps))))
            targets.append(target)
            shares.append(max(share, _LEAST_SHARE))
    keywords, levels, spreads = against_talk(Keywords.of(words, costs), _edition(job), job.workers)
    # The pronunciations of a word share its false alarms.
    return keywords, np.array(targets), levels - spreads * np.log(shares), spreads


def _paths(hmms: HmmSet, target: int) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """For each path through a class, its densities, the frames expected in each, and its share."""
    graph = hmms.graphs.words[target]
    moves = graph.matrix(hmms.transitions)
    starts = moves[OUTSIDE, :-1]
    stays = np.linalg.solve(np.eye(len(graph)) - moves[:-1, :-1].T, starts)
    for states in chains(graph):
        share = float(starts[states].sum())
        yield graph.densities[states], stays[states] / share, share


def _resampled(means: np.ndarray, stays: np.ndarray, count: int) -> np.ndarray:
    """(count, dims) the mean of each equal part of the time that (states, dims) are stayed in."""
    ends, edges = stays.cumsum(), np.linspace(0, stays.sum(), count + 1)[:, None]
    overlaps = (np.minimum(ends, edges[1:]) - np.maximum(ends - stays, edges[:-1])).clip(0)
    return overlaps @ means / overlaps.sum(axis=1, keepdims=True)
