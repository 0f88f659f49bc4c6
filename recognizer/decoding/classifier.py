"""Choosing among the classes: each source of evidence scores them, and the scores are weighed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from recognizer.core.sequences import BATCH_FRAMES, Sequences
from recognizer.decoding.batch import Batch
from recognizer.decoding.confidence import fit_signs
from recognizer.decoding.durations import Habits, word_path
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import Scores, align, log_likelihoods
from recognizer_features.base.stored import stored

# Until held-out data says otherwise. Frames are far from independent, so the likelihood enters
# as a mean over the word's frames and not as their sum.
DEFAULT_WEIGHTS = {"likelihood": 4.0, "duration": 1.0, "judge": 1.0}
SHORTLIST = 40
RESCORED = 5
_MOST_SCORES_A_BATCH = 1 << 19


class Judge(Protocol):
    """A second opinion on whole samples, quick enough to shortlist classes for the HMMs."""

    def describe(self, samples: Sequence[Any]) -> np.ndarray: ...

    def score(self, descriptions: np.ndarray) -> np.ndarray:
        """Log scores (samples, classes) of `descriptions` (samples, dims)."""


class Search(Protocol):
    def candidates(self, hmms: HmmSet, sequences: Sequences) -> np.ndarray:
        """The same number of likely classes, all different, for each sequence: (sequences, k)."""


class Evidence(NamedTuple):
    candidates: np.ndarray  # (samples, k) classes
    opinions: dict[str, np.ndarray]  # each (samples, k)
    logits: np.ndarray  # (samples, k) the weighed opinions and the priors
    signs: np.ndarray  # (samples, signs) of whether the best class is a fit at all

    @property
    def posteriors(self) -> np.ndarray:
        return softmax(self.logits)

    @classmethod
    def join(cls, parts: list["Evidence"]) -> "Evidence":
        return cls(
            np.concatenate([part.candidates for part in parts]),
            {key: np.concatenate([p.opinions[key] for p in parts]) for key in parts[0].opinions},
            np.concatenate([part.logits for part in parts]),
            np.concatenate([part.signs for part in parts]),
        )


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@stored("classifier")
@dataclass(frozen=True, eq=False)
class Classifier:
    hmms: HmmSet
    log_priors: np.ndarray  # (classes,)
    habits: Habits
    best_path: bool = False  # score the best path and not the sum of all
    durations: bool = False  # rescore the leaders by `habits`
    judge: Judge | None = None
    search: Search | None = None
    weights: dict[str, float] = field(default_factory=DEFAULT_WEIGHTS.copy)
    # Beside a judge, a fit below this only says that the strokes came in an unknown order.
    likelihood_floor: float | None = None

    def weigh(self, batch: Batch, candidates: np.ndarray | None = None) -> Evidence:
        """The evidence for `candidates` (samples, k); by default, for the classes worth scoring."""
        judged = self._judged(batch)
        if candidates is None:
            candidates = self._candidates(batch, judged)
        parts = []
        for rows, scores in self._scored(batch.sequences, candidates):
            opinions = {}
            if judged is not None:
                opinions["judge"] = np.take_along_axis(judged[rows], candidates[rows], axis=1)
            parts.append(self._weigh(scores, candidates[rows], batch.spans[rows], opinions))
        return Evidence.join(parts)

    def candidates(self, batch: Batch) -> np.ndarray:
        """The classes worth scoring for each sample, (samples, k): all of them, if they are few."""
        return self._candidates(batch, self._judged(batch))

    def _judged(self, batch: Batch) -> np.ndarray | None:
        if self.judge is None:
            return None
        return self.judge.score(self.judge.describe(batch.samples))

    def _candidates(self, batch: Batch, judged: np.ndarray | None) -> np.ndarray:
        classes = len(self.log_priors)
        if self.search is not None:
            return self.search.candidates(self.hmms, batch.sequences)
        if judged is not None and classes > SHORTLIST:
            return np.argpartition(-judged, SHORTLIST, axis=1)[:, :SHORTLIST]
        return np.tile(np.arange(classes), (len(batch), 1))

    def _scored(
        self, sequences: Sequences, candidates: np.ndarray
    ) -> Iterator[tuple[slice, Scores]]:
        """Runs of samples with the same candidates, scored on the densities that those use."""
        emissions, graphs = self.hmms.emissions, self.hmms.graphs
        if self.search is None and candidates.shape[1] == len(graphs):
            everything = np.arange(len(emissions))
            frames = min(BATCH_FRAMES, _MOST_SCORES_A_BATCH // len(emissions) + 1)
            for start, stop in sequences.batches(frames):
                yield slice(start, stop), emissions.score(sequences.part(start, stop), everything)
            return
        for row, classes in enumerate(candidates):
            used = np.unique(np.concatenate([graphs[target].densities for target in classes]))
            yield slice(row, row + 1), emissions.score(sequences.part(row, row + 1), used)

    def _weigh(
        self,
        scores: Scores,
        candidates: np.ndarray,
        spans: np.ndarray,
        opinions: dict[str, np.ndarray],
    ) -> Evidence:
        hmms, classes = self.hmms, candidates[0]
        totals = [
            log_likelihoods(hmms.graphs[target], hmms.transitions, scores, best_path=self.best_path)
            for target in classes
        ]
        opinions["likelihood"] = np.stack(totals, axis=1) / np.diff(spans)
        if self.likelihood_floor is not None:
            softened = np.logaddexp(2 * opinions["likelihood"], 2 * self.likelihood_floor) / 2
            opinions["likelihood"] = softened
        logits = self.log_priors[classes] + sum(self.weights[k] * v for k, v in opinions.items())
        if self.durations and self.weights["duration"]:
            leaders = np.argsort(-logits, axis=1, kind="stable")[:, :RESCORED]
            paths = (word_path(hmms, scores, self._align(scores, classes, c)) for c in leaders.T)
            rescored = np.stack([self.habits.score(path, scores) for path in paths], axis=1)
            # The others get the leaders' worst score, so that they cannot overtake them.
            opinions["duration"] = np.repeat(rescored.min(axis=1, keepdims=True), len(classes), 1)
            np.put_along_axis(opinions["duration"], leaders, rescored, axis=1)
            logits += self.weights["duration"] * opinions["duration"]
        best_paths = self._align(scores, classes, logits.argmax(axis=1))
        signs = fit_signs(hmms, self.habits, scores, best_paths, logits, opinions.get("judge"))
        return Evidence(candidates, opinions, logits, signs)

    def _align(self, scores: Scores, classes: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The occupancy of each sample's best path through the class in its one of `columns`."""
        occupancy = np.zeros_like(scores.values)
        for column in np.unique(columns):
            align(
                self.hmms.graphs[classes[column]],
                self.hmms.transitions,
                scores,
                best_path=True,
                weights=columns == column,
                occupancy=occupancy,
            )
        return occupancy
