"""A cross-validation as the page shows it: by the answers that a user would really get."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from recognizer.corpus.records import REJECT
from recognizer.evaluation import Evaluation
from recognizer.evaluation.statistics import Tally
from recognizer.studio.workspace import Take

_MATRIX_CLASSES = 24


@dataclass(frozen=True)
class Results:
    """`answers` has each take's label and its answer, by id. `REJECT` is the answer "unknown"."""

    folds: int
    labels: list[str]
    answers: dict[str, list[str]]
    caveats: list[str]

    @classmethod
    def of(cls, evaluation: Evaluation, takes: list[Take], folds: int) -> "Results":
        """`takes` are those that were cross-validated, in the corpus's order."""
        outcomes = [*evaluation.outcomes, *evaluation.accepted_rejects]
        given = {id(outcome.sample): outcome.recognition.label for outcome in outcomes}
        answers = {t.id: [t.label, given.get(id(t.entry.sample)) or REJECT] for t in takes}
        # Only a fold's model lacks a label: that of a class whose one take is being tested.
        known = [replace(outcome, known=True) for outcome in evaluation.outcomes]
        caveats = replace(evaluation, outcomes=known).caveats
        if single := ", ".join(f"“{label}”" for label in evaluation.missing_labels):
            caveats.append(f"a class needs two takes to be measured, so {single} counts as a miss")
        return cls(folds, list(evaluation.labels), answers, caveats)

    def cell(self, truth: str, answer: str) -> list[str]:
        """The ids of the takes that had the label `truth` and got `answer`."""
        return [take_id for take_id, pair in self.answers.items() if pair == [truth, answer]]

    @cached_property
    def figures(self) -> dict[str, Any]:
        """The counts, and the confusion matrix of as many classes as fit: the most confused.

        Its last column is "unknown", and its last row the examples to reject.
        """
        pairs = Counter((truth, answer) for truth, answer in self.answers.values())
        truths = Counter(truth for truth, _ in self.answers.values())
        rejects, rejected = truths[REJECT], pairs[REJECT, REJECT]
        right = Tally(sum(pairs[label, label] for label in self.labels), truths.total() - rejects)
        confused = [label for pair, _ in pairs.most_common() if len({*pair}) > 1 for label in pair]
        ranked = [label for label in dict.fromkeys([*confused, *self.labels]) if label != REJECT]
        shown = [*sorted(ranked[:_MATRIX_CLASSES], key=self.labels.index), REJECT]
        return {
            "folds": self.folds,
            "samples": right.total,
            "right": right.hits,
            "interval": list(right.interval),
            "unknown": sum(pairs[label, REJECT] for label in self.labels),
            "rejects": rejects,
            "rejected": rejected,
            "caveats": self.caveats,
            "classes": len(self.labels),
            "labels": shown,
            "confusion": [[pairs[truth, answer] for answer in shown] for truth in shown],
        }
