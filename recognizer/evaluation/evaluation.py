"""A model's answers beside the truth, and every figure that follows from them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from recognizer.evaluation.statistics import Reliability, Tally, reliability, tally
from recognizer.results import Recognition
from recognizer.runtime.text import printable

TOP = 5


@dataclass(frozen=True, eq=False)
class Outcome:
    """One test sample and its answer. `known` is whether the model had its label at all."""

    sample: Any
    source: str
    truth: str
    speaker: str | None
    recognition: Recognition
    known: bool = True

    @property
    def answer(self) -> str | None:
        """The best alternative, rejected or not; None if the sample could not be scored."""
        alternatives = self.recognition.alternatives
        return alternatives[0].label if alternatives else None

    @property
    def correct(self) -> bool:
        return self.answer == self.truth

    @property
    def problem(self) -> str:
        """Why the sample could not be scored, after its name."""
        error = self.recognition.error or "it has no answer"
        return error if error.startswith(self.source) else f"{self.source}: {error}"


class ClassFigures(NamedTuple):
    """`recall` is over the label's own samples, `precision` over the times it was the answer."""

    label: str
    recall: Tally
    precision: Tally


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The figures of one test. Shares run from 0 to 1.

    `rejects` holds the answers to named sets of samples that are no class at all. They count in
    the rejection figures only. `seen_in_training` counts test samples that the model learned from.
    `accepted_rejects` are those of `rejects` that got a label; their `truth` is their set's name.
    """

    outcomes: Sequence[Outcome]
    rejects: Mapping[str, Sequence[Recognition]] = field(default_factory=dict)
    seen_in_training: int = 0
    accepted_rejects: Sequence[Outcome] = ()

    @cached_property
    def correct(self) -> np.ndarray:
        """(samples,) whether the best alternative is right, rejected or not."""
        return np.array([outcome.correct for outcome in self.outcomes])

    @property
    def tally(self) -> Tally:
        return tally(self.correct)

    @property
    def accuracy(self) -> float:
        return self.tally.share

    @property
    def top5(self) -> float:
        hits = sum(
            any(label == outcome.truth for label, _ in outcome.recognition.alternatives[:TOP])
            for outcome in self.outcomes
        )
        return hits / len(self.outcomes)

    @property
    def rejected(self) -> float:
        return rejections(outcome.recognition for outcome in self._scored).hits / len(self.outcomes)

    @property
    def accepted(self) -> Tally:
        """Right answers among those that were not rejected."""
        return _right([o for o in self.outcomes if o.recognition.label is not None])

    @property
    def unscored(self) -> int:
        return len(self.outcomes) - len(self._scored)

    @property
    def missing_labels(self) -> dict[str, int]:
        """How many test samples have each label that the model lacks."""
        return dict(Counter(o.truth for o in self.outcomes if not o.known).most_common())

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The labels that occur as a truth or an answer, of the thousands that a model may have."""
        answers = {answer for _, answer in self.pairs}
        return tuple(sorted(answers.union(o.truth for o in self.outcomes), key=_natural_order))

    @cached_property
    def pairs(self) -> Counter[tuple[str, str]]:
        """The confusion matrix without its zeros: a count for each (truth, answer)."""
        return Counter((o.truth, o.answer) for o in self.outcomes if o.answer is not None)

    @property
    def confusion(self) -> np.ndarray:
        """(labels, labels) counts; rows are the truth. Unscored samples are in no column."""
        index = {label: number for number, label in enumerate(self.labels)}
        matrix = np.zeros((len(index), len(index)), dtype=np.int32)
        for (truth, answer), count in self.pairs.items():
            matrix[index[truth], index[answer]] = count
        return matrix

    @property
    def confused_pairs(self) -> list[tuple[str, str, int]]:
        """(truth, answer, count) of each kind of mistake, commonest first."""
        return [(*pair, count) for pair, count in self.pairs.most_common() if pair[0] != pair[1]]

    @cached_property
    def classes(self) -> list[ClassFigures]:
        truths = Counter(outcome.truth for outcome in self.outcomes)
        answers = Counter(outcome.answer for outcome in self.outcomes)
        hits = {label: self.pairs[label, label] for label in self.labels}
        return [
            ClassFigures(label, Tally(right, truths[label]), Tally(right, answers[label]))
            for label, right in hits.items()
        ]

    @cached_property
    def speakers(self) -> dict[str, Tally]:
        groups: dict[str, list[Outcome]] = {}
        for outcome in self.outcomes:
            if outcome.speaker is not None:
                groups.setdefault(outcome.speaker, []).append(outcome)
        return {name: _right(groups[name]) for name in sorted(groups, key=_natural_order)}

    @property
    def errors(self) -> list[Outcome]:
        """The wrong answers, most confident first: those are often mistakes in the labels."""
        wrong = (outcome for outcome in self.outcomes if not outcome.correct)
        return sorted(wrong, key=lambda outcome: -outcome.recognition.confidence)

    @property
    def reliability(self) -> Reliability:
        confidence = np.array([outcome.recognition.confidence for outcome in self._scored])
        return reliability(confidence, np.array([outcome.correct for outcome in self._scored]))

    @property
    def wanted(self) -> list[Recognition]:
        """The answers that should be accepted."""
        return [outcome.recognition for outcome in self.outcomes if outcome.correct]

    @property
    def unwanted(self) -> list[tuple[str, Sequence[Recognition]]]:
        """Named groups of the answers that should be rejected."""
        wrong = [outcome for outcome in self._scored if not outcome.correct]
        groups = [
            ("wrong answers", [o.recognition for o in wrong if o.known]),
            ("labels the model lacks", [o.recognition for o in wrong if not o.known]),
            *self.rejects.items(),
        ]
        return [(name, answers) for name, answers in groups if answers]

    @property
    def caveats(self) -> list[str]:
        """One line for each thing that makes the accuracy misleading."""
        lines, total = [], len(self.outcomes)
        if self.seen_in_training:
            lines.append(
                f"{self.seen_in_training:,} of {total:,} test samples were in the training set, "
                "so expect less on new samples"
            )
        if missing := self.missing_labels:
            names = [f"'{printable(label, 40)}' ({count})" for label, count in missing.items()]
            lines.append(f"labels that the model lacks count as errors: {_some(names, 20)}")
        if failed := [outcome for outcome in self.outcomes if outcome.answer is None]:
            lines.append(
                f"{len(failed):,} of {total:,} samples could not be scored and count as errors: "
                + _some([printable(outcome.problem) for outcome in failed], 3, "; ")
            )
        return lines

    def to_json(self, *, matrix: bool = True) -> dict[str, Any]:
        """Plain values for `json.dumps`. The `matrix` grows with the square of the labels."""
        return {
            "samples": len(self.outcomes),
            "accuracy": self.accuracy,
            "interval": list(self.tally.interval),
            "top5": self.top5,
            "rejected": self.rejected,
            "calibration_error": self.reliability.error,
            "unscored": self.unscored,
            "seen_in_training": self.seen_in_training,
            "missing_labels": self.missing_labels,
            "rejects": {
                name: {"samples": len(answers), "rejected": rejections(answers).share}
                for name, answers in self.rejects.items()
            },
            "speakers": {
                name: {"samples": right.total, "accuracy": right.share}
                for name, right in self.speakers.items()
            },
            "labels": list(self.labels),
            "confusion": self.confusion.tolist() if matrix else None,
        }

    @cached_property
    def _scored(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.answer is not None]


def rejections(answers: Iterable[Recognition]) -> Tally:
    return tally(np.array([answer.label is None for answer in answers]))


def _right(outcomes: Sequence[Outcome]) -> Tally:
    return Tally(sum(outcome.correct for outcome in outcomes), len(outcomes))


def _some(items: Sequence[str], limit: int, separator: str = ", ") -> str:
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return separator.join(items[:limit]) + rest


def _natural_order(text: str) -> tuple[str, str]:
    """Sorts "2" before "10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text), text
