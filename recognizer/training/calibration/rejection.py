"""Learning what to reject, by setting real samples against impostors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from recognizer.corpus import load_sample
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import SHORTLIST, Classifier, Evidence
from recognizer.decoding.confidence import FEATURES
from recognizer.decoding.rejection import LogisticRejection
from recognizer.errors import InputError
from recognizer.model.extraction import Source
from recognizer.training.calibration.weights import weigh_all
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer_features.samples import Sample

_IMPOSTORS_A_KIND = 60
_MOST_REJECTS = 400
# How often each kind of wrong input is expected, beside real samples.
_PRIOR_ODDS = 0.01
_RIDGE = 2e-4
# A feature that is steady in a few tidy samples will still vary by this much in use.
_LEAST_SPREAD = 0.06
# Copies of the training samples fit better than new takes will, by about this share of the way
# to the last kind of impostor.
_COPY_OPTIMISM = 0.3
_FAIR_COPIES = 0.7
# The default threshold rejects this share of the right answers on held-out samples, within bounds.
_REJECTED_SHARE = 0.02
_THRESHOLDS = (0.3, 0.85)
_FEWEST_FOR_A_QUANTILE = 100
_USUAL_THRESHOLD = 0.5


class Impostors(ABC):
    """Samples that are none of the classes, made from the corpus or from nothing."""

    @abstractmethod
    def make(
        self, samples: Sequence[Any], others: Sequence[Any], rng: np.random.Generator
    ) -> list[list[Sample]]:
        """Kinds of wrong input, each as many as `samples`. `others` are of other classes."""

    def cut(self, reject: Any, typical: Sequence[Any], most: int) -> list[Sample]:
        """The user's example of what to reject, as up to `most` of the size of `typical` ones."""
        return [reject]

    def without_silence(self, samples: Sequence[Any]) -> list[Sample]:
        """No impostors, though they might pass for some: real words with nothing around them."""
        return []


def fit_detectors(
    impostors: Impostors,
    job: Job,
    classifier: Classifier,
    examples: Examples,
    held: Evidence | None,
    rejects: Sequence[Source],
) -> LogisticRejection:
    """`held` is the evidence on `examples` if the classifier never saw them, and else None."""
    rng, targets = np.random.default_rng(job.seed), examples.targets[examples.originals]
    chosen = np.resize(rng.permutation(len(targets)), _IMPOSTORS_A_KIND)
    samples = [load_sample(examples.sources[index].sample) for index in chosen.tolist()]
    kinds = _wrong_inputs(impostors, samples, targets[chosen], rejects, rng)
    negatives = [found for kind in kinds if (found := _features(job, classifier, kind)).size]
    # Among very many classes, the nearest other one looks just like a new take of the right one;
    # only held-out samples can show the difference.
    if len(job.labels) > 1 and (held is not None or len(job.labels) <= SHORTLIST):
        batch = examples.batch(examples.originals[chosen])
        negatives.append(_without_own_class(job, classifier, batch, targets[chosen]))

    variants = [job.pipeline.frontend.variant(sample, rng) for sample in samples]
    copies = _fair(
        weigh_all(classifier, Batch.of(variants, samples, job.pipeline), job.workers).features
    )
    if held is None:
        gap = np.median(negatives[-1], axis=0) - np.median(copies, axis=0)
        positives = copies + _COPY_OPTIMISM * gap.clip(0)
    else:
        right = _right_answers(held, targets)
        positives = np.concatenate([held.features[right], copies[: right.sum() // 2]])
    if job.recipe.silence:
        # Without these, any word that has no silence around it would pass for a fragment.
        tight = impostors.without_silence(samples[: len(positives) // 3 + 1])
        positives = np.concatenate([positives, _fair(_features(job, classifier, tight))])

    detectors = np.array([_detector(positives, features) for features in negatives])
    rejection = LogisticRejection(detectors[:, :-1].T.copy(), detectors[:, -1], _USUAL_THRESHOLD)
    if job.recipe.threshold is not None:
        return replace(rejection, threshold=job.recipe.threshold)
    if held is None or len(targets) < _FEWEST_FOR_A_QUANTILE:
        return rejection
    confidences = rejection.confidences(held).max(axis=1)[right]
    return replace(rejection, threshold=default_threshold(confidences))


def default_threshold(confidences: np.ndarray, share: float = _REJECTED_SHARE) -> float:
    """Given the confidences of the right answers on held-out samples."""
    return float(np.clip(np.quantile(confidences, share), *_THRESHOLDS))


def _right_answers(held: Evidence, targets: np.ndarray) -> np.ndarray:
    """Which samples were recognised, (samples,); all, if none was, to have something to go on."""
    right = held.best == targets
    return right if right.any() else ~right


def _wrong_inputs(
    impostors: Impostors,
    samples: Sequence[Sample],
    targets: np.ndarray,
    rejects: Sequence[Source],
    rng: np.random.Generator,
) -> list[list[Sample]]:
    """Each kind of impostor that can be made from `samples`, and last the user's own."""
    rivals = [np.flatnonzero(targets != target) for target in targets]
    others = [samples[rng.choice(r)] if len(r) else s for s, r in zip(samples, rivals, strict=True)]
    kinds = impostors.make(samples, others, rng)
    if rejects:
        chosen = rng.permutation(len(rejects))[:_MOST_REJECTS]
        most = _MOST_REJECTS // len(chosen)
        loaded = (load_sample(rejects[index].sample) for index in chosen)
        kinds.append([piece for each in loaded for piece in impostors.cut(each, samples, most)])
    return kinds


def _fair(features: np.ndarray) -> np.ndarray:
    """The harshest copies are harder than anything that a user would expect to be accepted."""
    return (
        np.minimum(features, np.quantile(features, _FAIR_COPIES, axis=0))
        if len(features)
        else features
    )


def _features(job: Job, classifier: Classifier, samples: Sequence[Sample]) -> np.ndarray:
    frames, usable = [], []
    for sample in samples:
        # What the front end refuses needs no detector.
        with suppress(InputError):
            frames.append(job.pipeline.frontend.extract(sample))
            usable.append(sample)
    if not usable:
        return np.zeros((0, len(FEATURES)))
    return weigh_all(classifier, Batch.of(frames, usable, job.pipeline), job.workers).features


def _without_own_class(
    job: Job, classifier: Classifier, batch: Batch, targets: np.ndarray
) -> np.ndarray:
    """The features that real samples would show if their class had never been taught."""
    candidates = classifier.candidates(batch)
    own_last = np.argsort(candidates == targets[:, None], axis=1, kind="stable")
    others = np.take_along_axis(candidates, own_last[:, :-1], axis=1)
    return weigh_all(classifier, batch, job.workers, others).features


def _detector(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Logistic regression: slopes (features,), then the bias. A worse fit never reassures it."""
    from scipy.optimize import minimize

    centre = positives.mean(axis=0)
    scale = np.sqrt((positives.var(axis=0) + negatives.var(axis=0)) / 2) + _LEAST_SPREAD
    features = (np.concatenate([positives, negatives]) - centre) / scale
    features = np.column_stack([features, np.ones(len(features))])
    sizes = [len(positives), len(negatives)]
    sides = np.repeat([1.0, -1.0], sizes)
    weights = np.repeat(np.divide([1, _PRIOR_ODDS], sizes), sizes)
    ridge = np.append(np.full(len(centre), _RIDGE), 0.0)

    def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        margins = sides * (features @ coefficients)
        losses = np.logaddexp(0, margins)
        pull = (weights * sides * np.exp(margins - losses)) @ features
        return weights @ losses + 0.5 * ridge @ coefficients**2, pull + ridge * coefficients

    bounds = [*[(0, None)] * len(centre), (None, None)]
    best = minimize(cost, np.zeros(len(ridge)), jac=True, bounds=bounds, tol=1e-9).x
    slopes = best[:-1] / scale
    return np.append(slopes, best[-1] - slopes @ centre)
