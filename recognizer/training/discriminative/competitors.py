"""Each sample against its likeliest rivals: the expectation step of discriminative training."""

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


class Contest(NamedTuple):
    """Sequences of one class, and the classes that compete for each."""

    sequences: Sequences
    classes: np.ndarray  # (sequences, 1 + rivals) the true class comes first
    log_priors: np.ndarray  # (sequences, 1 + rivals)
    lengths: np.ndarray  # (sequences, 1) frames of the word, without the silence around it


class Outcome(NamedTuple):
    """The loss falls as the models move toward `pulls` and away from `pushes`."""

    losses: np.ndarray  # (sequences,)
    pulls: list[Share]
    pushes: list[Share]


class Force(NamedTuple):
    """Statistics over all parameters, in which a whole sample at full weight counts as 1."""

    emissions: np.ndarray  # (densities, ...) in the bank's layout
    transitions: np.ndarray  # (entries,)

    def mean(self, other: "Force") -> "Force":
        return Force(*((mine + theirs) / 2 for mine, theirs in zip(self, other, strict=True)))


class Slope(NamedTuple):
    """The mean loss. Its gradient is that of the log-likelihood of `push`, less that of `pull`."""

    loss: float
    pull: Force
    push: Force


def make_contests(
    classifier: Classifier, examples: Examples, rivals: int, workers: Workers
) -> list[Contest]:
    """Up to `rivals` are chosen once for each sample, and its varied copies share them."""
    targets, count = examples.targets[examples.originals, None], len(classifier.log_priors)
    if count <= rivals + 1:
        classes = (targets + np.arange(count)) % count
    else:
        evidence = weigh_all(classifier, examples.batch(examples.originals), workers)
        wrong = np.where(evidence.candidates == targets, -np.inf, evidence.scores.likelihood)
        leaders = np.argsort(-wrong, axis=1, kind="stable")[:, : min(rivals, wrong.shape[1] - 1)]
        classes = np.hstack([targets, np.take_along_axis(evidence.candidates, leaders, axis=1)])
    classes, lengths = np.repeat(classes, examples.variants, axis=0), np.diff(examples.spans)
    contests, stop = [], 0
    for _, sequences in examples.shards():
        rows = slice(stop, stop := stop + len(sequences))
        priors = classifier.log_priors[classes[rows]]
        contests.append(Contest(sequences, classes[rows], priors, lengths[rows]))
    return contests


def mean_scores(contest: Contest, hmms: HmmSet, best_path: bool) -> np.ndarray:
    """Log-likelihood a frame of each sequence under each of its classes, shaped as `classes`."""
    totals = np.empty(contest.classes.shape)
    for places, graph, scores in _entrants(contest, hmms):
        totals[places] = log_likelihoods(graph, hmms.transitions, scores, best_path=best_path)
    return totals / contest.lengths


def compete(contest: Contest, hmms: HmmSet, criterion: Criterion, scale: float) -> Outcome:
    """Losses of `scale` times the mean scores, and statistics weighted by the losses' slopes."""
    entrants, best_path = list(_entrants(contest, hmms)), criterion.best_path
    totals = np.empty(contest.classes.shape)
    for places, graph, scores in entrants:
        totals[places] = log_likelihoods(graph, hmms.transitions, scores, best_path=best_path)
    losses, slopes = criterion.apply(scale * totals / contest.lengths + contest.log_priors)
    weights = np.where(np.abs(slopes) < _NEGLIGIBLE_WEIGHT, 0, np.abs(slopes)) / contest.lengths

    outcome = Outcome(losses, [], [])
    for places, graph, scores in entrants:
        if weights[places].any():
            path = align(
                graph, hmms.transitions, scores, best_path=best_path, weights=weights[places]
            )
            counts = hmms.emissions.collect(scores, path.occupancy)
            share = Share(0.0, 0, scores.densities, counts, graph.ties, path.arc_counts)
            (outcome.pulls if places[0, 0] else outcome.pushes).append(share)
    return outcome


def tally(outcomes: Iterable[Outcome], hmms: HmmSet) -> Slope:
    losses, own = [], hmms.emissions.expected_counts().rows
    pull, push = (
        Force(np.zeros_like(own), np.zeros(len(hmms.transitions.groups))) for _ in range(2)
    )
    for outcome in outcomes:
        losses.append(outcome.losses)
        for side, shares in ((pull, outcome.pulls), (push, outcome.pushes)):
            for share in shares:
                side.emissions[share.densities] += share.counts.rows
                np.add.at(side.transitions, share.ties, share.arc_counts[:, None])
    return Slope(float(np.concatenate(losses).mean()), pull, push)


def _entrants(contest: Contest, hmms: HmmSet) -> Iterator[tuple[np.ndarray, Graph, Scores]]:
    """For each class: where it stands in `classes`, its graph, and scores of those sequences."""
    frames, lengths = contest.sequences.frames, contest.sequences.lengths
    for target in np.unique(contest.classes).tolist():
        places = contest.classes == target
        rows, graph = places.any(axis=1), hmms.graphs[target]
        entered = contest.sequences
        if not rows.all():
            entered = Sequences(frames[np.repeat(rows, lengths)], np.r_[0, lengths[rows].cumsum()])
        yield places, graph, hmms.emissions.score(entered, graph.used_densities)
