"""Fitting the weights of the component scores on held-out samples."""

from dataclasses import replace

import numpy as np

from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import Classifier, ComponentScores, Evidence, Weights, softmax
from recognizer.runtime.workers import Workers
from recognizer.training.examples import Examples

# How far, in natural log, a weight is expected to lie from its default.
_LOG_WEIGHT_SPREAD = 0.7
_CLEAR_GAIN = 0.5  # nats, over all the held-out samples
_SAMPLES_A_TASK = 32
_FLOOR_DEPTH = 2.8  # below the training samples' median fit
_FLOOR_SAMPLES = 64


def weigh_all(
    classifier: Classifier, batch: Batch, workers: Workers, candidates: np.ndarray | None = None
) -> Evidence:
    """`classifier.weigh`, shared among the threads."""

    def weigh(start: int) -> Evidence:
        stop = start + _SAMPLES_A_TASK
        own = None if candidates is None else candidates[start:stop]
        return classifier.weigh(batch.part(start, stop), own)

    return Evidence.join(batch, list(workers.map(weigh, range(0, len(batch), _SAMPLES_A_TASK))))


def fit_weights(classifier: Classifier, held: Examples, workers: Workers) -> Classifier:
    """The weights that make the held-out labels most probable, drawn toward the defaults.

    Durations get a weight of 0 unless they clearly help.
    """
    evidence = weigh_all(classifier, held.batch(held.originals), workers)
    truth = evidence.candidates == held.targets[held.originals, None]
    listed = truth.any(axis=1)
    priors = classifier.log_priors[evidence.candidates[listed]]
    weights, cost = _most_probable(evidence.scores, listed, priors, truth[listed])
    if evidence.scores.duration is not None:
        others = evidence.scores._replace(duration=None)
        without, cost_without = _most_probable(others, listed, priors, truth[listed])
        if cost_without - cost < _CLEAR_GAIN:
            weights = replace(without, duration=0.0)
    return replace(classifier, weights=weights)


def likelihood_floor(classifier: Classifier, examples: Examples, workers: Workers) -> float:
    """The log-likelihood a frame below which the HMMs should leave the choice to prototypes.

    Strokes in an unknown order fit every class badly, and which fits least badly means nothing.
    """
    originals = examples.originals
    some = examples.batch(originals[:: -(-len(originals) // _FLOOR_SAMPLES)])
    fits = weigh_all(classifier, some, workers).scores.likelihood.max(axis=1)
    return float(np.median(fits)) - _FLOOR_DEPTH


def _most_probable(
    components: ComponentScores, listed: np.ndarray, priors: np.ndarray, truth: np.ndarray
) -> tuple[Weights, float]:
    """The best weights, and their cost in nats, for the samples whose class is `listed`.

    `priors` and `truth` are (listed samples, candidates).
    """
    from scipy.optimize import minimize

    used = {name: each for name, each in components._asdict().items() if each is not None}
    scores = np.stack(list(used.values()), axis=2)[listed]
    defaults = np.log([getattr(Weights(), name) for name in used])
    # A few labels in any corpus are wrong; without this, one of them would flatten every weight.
    noise = 1e-3 / truth.shape[1]

    def cost(log_weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(log_weights)
        posteriors = softmax(priors + scores @ weights)
        right = posteriors[truth]
        pull = np.einsum("nk,nkf->nf", posteriors - truth, scores)
        drift = (log_weights - defaults) / _LOG_WEIGHT_SPREAD
        value = -np.log(right + noise).sum() + 0.5 * drift @ drift
        return value, (right / (right + noise)) @ pull * weights + drift / _LOG_WEIGHT_SPREAD

    best = minimize(cost, defaults, jac=True, bounds=[(d - 6, d + 6) for d in defaults])
    return Weights(**dict(zip(used, np.exp(best.x).tolist(), strict=True))), float(best.fun)
