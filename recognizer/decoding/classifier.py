"""Choosing among the classes: each source of evidence scores them, and the scores are weighed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from recognizer.core.sequences import BATCH_FRAMES, Sequences
from recognizer.decoding.batch import Batch
from recognizer.decoding.confidence import confidence_features
from recognizer.decoding.durations import DurationModel, Visits
from recognizer.decoding.prototypes import PrototypeClassifier
from recognizer.hmm.graph import GraphPack
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import Scores, best_paths, log_likelihood_table
from recognizer_features.base.stored import stored

SHORTLIST = 40
RESCORED = 5
_MOST_SCORES_A_BATCH = 1 << 20


@stored(None, prototypes="judge")
@dataclass(frozen=True)
class Weights:
    """Of the component scores. The defaults hold until held-out data says otherwise."""

    likelihood: float = 4.0
    duration: float = 1.0
    prototypes: float = 1.0


class ComponentScores(NamedTuple):
    """Each is (samples, candidates), or None if the classifier does without it."""

    prototypes: np.ndarray | None
    # A mean over the word's frames and not their sum, since they are far from independent.
    likelihood: np.ndarray
    duration: np.ndarray | None


class Search(Protocol):
    def candidates(self, hmms: HmmSet, scores: Scores) -> np.ndarray:
        """The same number of likely classes, all different, for each sequence: (sequences, k)."""


class Evidence(NamedTuple):
    batch: Batch
    candidates: np.ndarray  # (samples, k) classes
    scores: ComponentScores
    logits: np.ndarray  # (samples, k) the weighted scores and the priors
    features: np.ndarray  # (samples, confidence features) of whether the best class fits at all

    @property
    def posteriors(self) -> np.ndarray:
        return softmax(self.logits)

    @property
    def best(self) -> np.ndarray:
        """(samples,) the class that each is most likely to be."""
        return self.candidates[np.arange(len(self.logits)), self.logits.argmax(axis=1)]

    @classmethod
    def join(cls, batch: Batch, parts: Sequence["Evidence"]) -> "Evidence":
        """The evidence on `batch`, from that on its `parts` in order."""
        if len(parts) == 1:
            return parts[0]._replace(batch=batch)
        _, candidates, scores, logits, features = zip(*parts, strict=True)
        columns = zip(*scores, strict=True)
        joined: list[Any] = [None if each[0] is None else np.vstack(each) for each in columns]
        components = ComponentScores(*joined)
        return cls(batch, np.vstack(candidates), components, np.vstack(logits), np.vstack(features))


class _Run(NamedTuple):
    """Neighbours in a batch, and what it takes to score them."""

    samples: slice
    candidates: np.ndarray  # (samples, k) classes
    graphs: GraphPack
    which: np.ndarray  # (samples, k) the candidates' graphs
    scores: Scores


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@stored("classifier", duration_model="habits", rescore="durations", prototypes="judge")
@dataclass(frozen=True, eq=False)
class Classifier:
    hmms: HmmSet
    log_priors: np.ndarray  # (classes,)
    duration_model: DurationModel
    best_path: bool = False  # score the best path and not the sum of all
    rescore: bool = False  # rescore the leaders by the duration model
    prototypes: PrototypeClassifier | None = None  # quick enough to shortlist classes for the HMMs
    search: Search | None = None
    weights: Weights = field(default_factory=Weights)
    # Beside prototypes, a fit below this only says that the strokes came in an unknown order.
    likelihood_floor: float | None = None

    def weigh(self, batch: Batch, candidates: np.ndarray | None = None) -> Evidence:
        """The evidence for `candidates` (samples, k); by default, for the classes worth scoring."""
        likeness = self._likeness(batch)
        if candidates is not None:
            runs = self._runs(batch.sequences, candidates)
        elif self.search:
            runs = self._searched_runs(batch.sequences, self.search)
        else:
            runs = self._runs(batch.sequences, self._shortlist(len(batch), likeness))
        return Evidence.join(batch, [self._weigh(batch, likeness, run) for run in runs])

    def candidates(self, batch: Batch) -> np.ndarray:
        """The classes worth scoring for each sample, (samples, k): all of them, if they are few."""
        if self.search:
            runs = self._searched_runs(batch.sequences, self.search)
            return np.vstack([run.candidates for run in runs])
        return self._shortlist(len(batch), self._likeness(batch))

    def _likeness(self, batch: Batch) -> np.ndarray | None:
        return self.prototypes.score(batch.samples) if self.prototypes else None

    def _shortlist(self, samples: int, likeness: np.ndarray | None) -> np.ndarray:
        if likeness is not None and len(self.log_priors) > SHORTLIST:
            return np.argpartition(-likeness, SHORTLIST, axis=1)[:, :SHORTLIST]
        return np.tile(np.arange(len(self.log_priors)), (samples, 1))

    def _runs(self, sequences: Sequences, candidates: np.ndarray) -> Iterator[_Run]:
        """Samples go together if all classes are candidates; else each goes alone, with its own."""
        graphs = self.hmms.graphs
        if candidates.shape[1] == len(graphs):
            for rows, scores in self._on_all_densities(sequences, _MOST_SCORES_A_BATCH):
                yield _Run(rows, candidates[rows], graphs.whole_pack, candidates[rows], scores)
            return
        for row, classes in enumerate(candidates):
            pack, which = graphs.pack(classes), np.arange(len(classes))[None]
            scores = self.hmms.emissions.score(sequences.part(row, row + 1), pack.used_densities)
            yield _Run(slice(row, row + 1), classes[None], pack, which, scores)

    def _searched_runs(self, sequences: Sequences, search: Search) -> Iterator[_Run]:
        # A search keeps the scores a second time, backward.
        for rows, scores in self._on_all_densities(sequences, _MOST_SCORES_A_BATCH // 2):
            found = search.candidates(self.hmms, scores)
            classes, which = np.unique(found, return_inverse=True)
            pack = self.hmms.graphs.pack(classes)
            yield _Run(rows, found, pack, which.reshape(found.shape), scores)

    def _on_all_densities(self, sequences: Sequences, most: int) -> Iterator[tuple[slice, Scores]]:
        emissions = self.hmms.emissions
        for start, stop in sequences.batches(min(BATCH_FRAMES, most // len(emissions) + 1)):
            part = sequences.part(start, stop)
            yield slice(start, stop), emissions.score(part, np.arange(len(emissions)))

    def _weigh(self, batch: Batch, likeness: np.ndarray | None, run: _Run) -> Evidence:
        hmms, weights, rows = self.hmms, self.weights, np.arange(len(run.which))[:, None]
        batch = batch.part(run.samples.start, run.samples.stop)
        totals = log_likelihood_table(
            run.graphs, hmms.transitions, run.scores, run.which, best_path=self.best_path
        )
        likelihood = totals / np.diff(batch.spans)
        if self.likelihood_floor is not None:
            likelihood = np.logaddexp(2 * likelihood, 2 * self.likelihood_floor) / 2
        logits = weights.likelihood * likelihood
        if likeness is not None:
            likeness = likeness[run.samples][rows, run.candidates]
            logits += weights.prototypes * likeness
        logits += self.log_priors[run.candidates]

        rescore = self.rescore and weights.duration != 0
        leaders = np.argsort(-logits, axis=1, kind="stable")[:, : RESCORED if rescore else 1]
        paths = best_paths(run.graphs, hmms.transitions, run.scores, run.which[rows, leaders])
        duration = None
        if rescore:
            rescored = self.duration_model.score(Visits.of(hmms, run.scores, paths))
            rescored = rescored.reshape(leaders.shape)
            # The others get the leaders' worst, so that they cannot overtake them.
            duration = np.repeat(rescored.min(axis=1, keepdims=True), logits.shape[1], axis=1)
            duration[rows, leaders] = rescored
            logits += weights.duration * duration
            paths = paths.one_each(logits[rows, leaders].argmax(axis=1))
        features = confidence_features(
            hmms, self.duration_model, run.scores, self._rivals(run), paths, logits, likeness
        )
        components = ComponentScores(likeness, likelihood, duration)
        return Evidence(batch, run.candidates, components, logits, features)

    def _rivals(self, run: _Run) -> Iterator[np.ndarray]:
        """For runs of frames in turn, the scores (densities, frames) of the candidates' states."""
        if not self.search:
            yield run.scores.values
            return
        for which, (start, stop) in zip(run.which, pairwise(run.scores.offsets), strict=True):
            used = np.zeros(len(self.hmms.emissions), bool)
            for first, last in run.graphs.offsets[np.add.outer(which, (0, 1)), 0].tolist():
                used[run.graphs.densities[first:last]] = True
            yield run.scores.values[used[run.scores.densities], start:stop]
