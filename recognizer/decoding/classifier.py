"""Choosing among the classes: each source of evidence scores them, and the scores are weighed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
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
_MOST_SCORES_A_BATCH = 1 << 19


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
    def candidates(self, hmms: HmmSet, sequences: Sequences) -> np.ndarray:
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
        if candidates is None:
            candidates = self._candidates(batch, likeness)
        if likeness is not None:
            likeness = np.take_along_axis(likeness, candidates, axis=1)
        parts = []
        for rows, graphs, scores in self._scored(batch.sequences, candidates):
            part, own = (
                batch.part(rows.start, rows.stop),
                None if likeness is None else likeness[rows],
            )
            parts.append(self._weigh(part, graphs, scores, candidates[rows], own))
        return Evidence.join(batch, parts)

    def candidates(self, batch: Batch) -> np.ndarray:
        """The classes worth scoring for each sample, (samples, k): all of them, if they are few."""
        return self._candidates(batch, self._likeness(batch))

    def _likeness(self, batch: Batch) -> np.ndarray | None:
        return self.prototypes.score(batch.samples) if self.prototypes else None

    def _candidates(self, batch: Batch, likeness: np.ndarray | None) -> np.ndarray:
        classes = len(self.log_priors)
        if self.search is not None:
            return self.search.candidates(self.hmms, batch.sequences)
        if likeness is not None and classes > SHORTLIST:
            return np.argpartition(-likeness, SHORTLIST, axis=1)[:, :SHORTLIST]
        return np.tile(np.arange(classes), (len(batch), 1))

    def _scored(
        self, sequences: Sequences, candidates: np.ndarray
    ) -> Iterator[tuple[slice, GraphPack, Scores]]:
        """Runs of samples with the same candidates, their graphs, and the scores that those use."""
        emissions, graphs = self.hmms.emissions, self.hmms.graphs
        if candidates.shape[1] == len(graphs) and (np.diff(candidates) == 1).all():
            everything = np.arange(len(emissions))
            frames = min(BATCH_FRAMES, _MOST_SCORES_A_BATCH // len(emissions) + 1)
            for start, stop in sequences.batches(frames):
                scores = emissions.score(sequences.part(start, stop), everything)
                yield slice(start, stop), graphs.whole_pack, scores
            return
        for row, classes in enumerate(candidates):
            pack = graphs.pack(classes)
            scores = emissions.score(sequences.part(row, row + 1), pack.used_densities)
            yield slice(row, row + 1), pack, scores

    def _weigh(
        self,
        batch: Batch,
        graphs: GraphPack,
        scores: Scores,
        candidates: np.ndarray,
        likeness: np.ndarray | None,
    ) -> Evidence:
        hmms, classes, weights = self.hmms, candidates[0], self.weights
        totals = log_likelihood_table(graphs, hmms.transitions, scores, self.best_path)
        likelihood = totals / np.diff(batch.spans)
        if self.likelihood_floor is not None:
            likelihood = np.logaddexp(2 * likelihood, 2 * self.likelihood_floor) / 2
        logits = weights.likelihood * likelihood
        if likeness is not None:
            logits += weights.prototypes * likeness
        logits += self.log_priors[classes]
        duration = None
        if self.rescore and weights.duration:
            duration = self._duration_scores(graphs, scores, logits)
            logits += weights.duration * duration
        paths = best_paths(graphs, hmms.transitions, scores, logits.argmax(axis=1)[:, None])
        features = confidence_features(hmms, self.duration_model, scores, paths, logits, likeness)
        components = ComponentScores(likeness, likelihood, duration)
        return Evidence(batch, candidates, components, logits, features)

    def _duration_scores(self, graphs: GraphPack, scores: Scores, logits: np.ndarray) -> np.ndarray:
        """Of the leaders. The others get the leaders' worst, so that they cannot overtake them."""
        leaders = np.argsort(-logits, axis=1, kind="stable")[:, :RESCORED]
        paths = best_paths(graphs, self.hmms.transitions, scores, leaders)
        visits = Visits.of(self.hmms, scores, paths)
        rescored = self.duration_model.score(visits).reshape(leaders.shape)
        result = np.repeat(rescored.min(axis=1, keepdims=True), len(graphs), axis=1)
        result[np.arange(len(result))[:, None], leaders] = rescored
        return result
