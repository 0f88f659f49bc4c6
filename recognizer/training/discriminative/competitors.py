"""Each sample against its likeliest competitors: discriminative training's expectation step."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.decoding.classifier import Classifier
from recognizer.hmm.graph import Graph
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import Scores, align, log_likelihoods
from recognizer.runtime.workers import Workers
from recognizer.training.calibration.weights import weigh_all
from recognizer.training.discriminative.criteria import Criterion
from recognizer.training.examples import Examples
from recognizer.training.reestimation.statistics import Share

# A lighter pair of sample and class is not worth aligning.
_NEGLIGIBLE_WEIGHT = 0.005

_Scored = tuple[np.ndarray, Graph, Scores]


class CompetingBatch(NamedTuple):
    """Sequences of one class, and the classes that compete for each."""

    sequences: Sequences
    classes: np.ndarray  # (sequences, 1 + competitors) the true class comes first
    log_priors: np.ndarray  # (sequences, 1 + competitors)
    lengths: np.ndarray  # (sequences, 1) frames of the word, without the silence around it


class Contribution(NamedTuple):
    """One batch's. The loss falls as the models move toward the numerator's statistics."""

    losses: np.ndarray  # (sequences,)
    numerator: list[Share]  # of the true classes
    denominator: list[Share]  # of their competitors


class Accumulator(NamedTuple):
    """Statistics over all parameters, in which a whole sample at full weight counts as 1."""

    emissions: np.ndarray  # (densities, ...) in the bank's layout
    transitions: np.ndarray  # (entries,)

    def mean(self, other: "Accumulator") -> "Accumulator":
        return Accumulator(*((mine + theirs) / 2 for mine, theirs in zip(self, other, strict=True)))


class Gradient(NamedTuple):
    """The mean loss, whose gradient is the denominator's log-likelihood's less the numerator's."""

    loss: float
    numerator: Accumulator
    denominator: Accumulator


def find_competitors(
    classifier: Classifier, examples: Examples, most: int, workers: Workers
) -> list[CompetingBatch]:
    """Up to `most` are chosen once for each sample, and its varied copies share them."""
    targets, count = examples.targets[examples.originals, None], len(classifier.log_priors)
    if count <= most + 1:
        classes = (targets + np.arange(count)) % count
    else:
        evidence = weigh_all(classifier, examples.batch(examples.originals), workers)
        wrong = np.where(evidence.candidates == targets, -np.inf, evidence.scores.likelihood)
        leaders = np.argsort(-wrong, axis=1, kind="stable")[:, : min(most, wrong.shape[1] - 1)]
        classes = np.hstack([targets, np.take_along_axis(evidence.candidates, leaders, axis=1)])
    classes, lengths = np.repeat(classes, examples.variants, axis=0), np.diff(examples.spans)
    batches, stop = [], 0
    for _, sequences in examples.shards():
        rows = slice(stop, stop := stop + len(sequences))
        priors = classifier.log_priors[classes[rows]]
        batches.append(CompetingBatch(sequences, classes[rows], priors, lengths[rows]))
    return batches


def mean_scores(batch: CompetingBatch, hmms: HmmSet, best_path: bool) -> np.ndarray:
    """Log-likelihood a frame of each sequence under each of its classes, shaped as `classes`."""
    return _totals(batch, _score_classes(batch, hmms), hmms, best_path) / batch.lengths


def accumulate(
    batch: CompetingBatch, hmms: HmmSet, criterion: Criterion, scale: float
) -> Contribution:
    """Losses of `scale` times the mean scores, and statistics weighted by the losses' slopes."""
    scored, best_path = list(_score_classes(batch, hmms)), criterion.best_path
    totals = _totals(batch, scored, hmms, best_path)
    losses, slopes = criterion.apply(scale * totals / batch.lengths + batch.log_priors)
    weights = np.where(np.abs(slopes) < _NEGLIGIBLE_WEIGHT, 0, np.abs(slopes)) / batch.lengths

    contribution = Contribution(losses, [], [])
    for places, graph, scores in scored:
        if weights[places].any():
            path = align(
                graph, hmms.transitions, scores, best_path=best_path, weights=weights[places]
            )
            counts = hmms.emissions.collect(scores, path.occupancy)
            share = Share(0.0, 0, scores.densities, counts, graph.ties, path.arc_counts)
            (contribution.numerator if places[0, 0] else contribution.denominator).append(share)
    return contribution


def sum_gradients(contributions: Iterable[Contribution], hmms: HmmSet) -> Gradient:
    losses, own = [], hmms.emissions.expected_counts().rows
    sums = [
        Accumulator(np.zeros_like(own), np.zeros(len(hmms.transitions.groups))) for _ in range(2)
    ]
    for contribution in contributions:
        losses.append(contribution.losses)
        for side, shares in zip(
            sums, (contribution.numerator, contribution.denominator), strict=True
        ):
            for share in shares:
                side.emissions[share.densities] += share.counts.rows
                np.add.at(side.transitions, share.ties, share.arc_counts[:, None])
    return Gradient(float(np.concatenate(losses).mean()), *sums)


def _totals(
    batch: CompetingBatch, scored: Iterable[_Scored], hmms: HmmSet, best_path: bool
) -> np.ndarray:
    totals = np.empty(batch.classes.shape)
    for places, graph, scores in scored:
        totals[places] = log_likelihoods(graph, hmms.transitions, scores, best_path=best_path)
    return totals


def _score_classes(batch: CompetingBatch, hmms: HmmSet) -> Iterator[_Scored]:
    """For each class: where it stands in `classes`, its graph, and scores of those sequences."""
    frames, lengths = batch.sequences.frames, batch.sequences.lengths
    for target in np.unique(batch.classes).tolist():
        places = batch.classes == target
        rows, graph = places.any(axis=1), hmms.graphs[target]
        entered = batch.sequences
        if not rows.all():
            entered = Sequences(frames[np.repeat(rows, lengths)], np.r_[0, lengths[rows].cumsum()])
        yield places, graph, hmms.emissions.score(entered, graph.used_densities)
