"""Word error rate, for samples whose labels are strings of words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recognizer.api.strings import as_grammar
from recognizer.api.transcription import transcribe_all
from recognizer.corpus import Corpus
from recognizer.errors import InputError
from recognizer.evaluation.evaluation import TOP, Evaluation
from recognizer.evaluation.testing import checked, measure
from recognizer.model import Model
from recognizer.progress import track
from recognizer.results import Recognition
from recognizer.search.grammar import Grammar
from recognizer.search.vocabulary import Vocabulary


class WordErrors(NamedTuple):
    words: int  # in the truth
    substitutions: int
    deletions: int
    insertions: int

    @property
    def rate(self) -> float:
        return (self.substitutions + self.deletions + self.insertions) / max(self.words, 1)

    def __str__(self) -> str:
        return (
            f"{self.substitutions:,} substituted, {self.deletions:,} deleted and "
            f"{self.insertions:,} inserted in {self.words:,} words"
        )


def word_errors(truth: Sequence[str], heard: Sequence[str]) -> WordErrors:
    """The fewest edits from `truth` to `heard`; of equally few, those that keep the most right."""
    # A cell holds edits * unit + substitutions, so that one minimum settles both.
    unit = len(truth) + 1
    others = np.array(heard, object)
    insertions = unit * np.arange(len(heard) + 1)
    row = insertions
    for word in truth:
        diagonal = row[:-1] + (unit + 1) * (others != word)
        row = row + unit
        row[1:] = np.minimum(row[1:], diagonal)
        row = np.minimum.accumulate(row - insertions) + insertions
    edits, substitutions = divmod(int(row[-1]), unit)
    deletions = (edits - substitutions + len(truth) - len(heard)) // 2
    return WordErrors(len(truth), substitutions, deletions, edits - substitutions - deletions)


@dataclass(frozen=True, eq=False)
class StringEvaluation(Evaluation):
    """Accuracy is of whole strings. Words are what spaces separate, so "zoom in" is two."""

    @cached_property
    def word_errors(self) -> WordErrors:
        each = [word_errors(o.truth.split(), (o.answer or "").split()) for o in self.outcomes]
        return WordErrors(*map(sum, zip(*each, strict=True)))

    def to_json(self, *, matrix: bool = True) -> dict[str, Any]:
        errors = self.word_errors
        figures = super().to_json(matrix=matrix)
        return {"word_error_rate": errors.rate, **errors._asdict(), **figures}


def holds_strings(model: Model, labels: Iterable[str]) -> bool:
    """Whether any of `labels` is no class of the model, but several in a row."""
    vocabulary = Vocabulary(model.labels)
    for label in set(labels) - set(model.labels):
        with suppress(InputError):
            if len(vocabulary.split(label)) > 1:
                return True
    return False


def evaluate_strings(
    model: Model,
    corpus: Corpus,
    grammar: Grammar | str | Path | None = None,
    *,
    rejects: Mapping[str, Sequence[Any]] | None = None,
    threshold: float | None = None,
    jobs: int | None = None,
    right_to_left: bool = False,
) -> StringEvaluation:
    """Transcribe every sample of `corpus`. One that cannot be read counts as all deleted."""
    grammar = as_grammar(grammar, model)
    words = {word for label in model.labels for word in label.split()}

    def recognize(samples: Sequence[Any]) -> Iterator[Recognition]:
        choices = {"threshold": threshold, "top": TOP, "right_to_left": right_to_left}
        transcripts = transcribe_all(model, samples, grammar, jobs, **choices)
        for found in track(transcripts, "Recognising", len(samples)):
            if isinstance(found, InputError):
                yield Recognition(None, 0.0, (), str(found))
            else:
                yield Recognition(found.label, found.confidence, found.alternatives)

    corpus = replace(corpus, labels=tuple(_spaced(label, words) for label in corpus.labels))
    plain = measure(model, corpus, recognize, rejects)
    outcomes = [replace(o, known=words.issuperset(o.truth.split())) for o in plain.outcomes]
    evaluation = StringEvaluation(**vars(replace(plain, outcomes=outcomes)))
    checked(evaluation)
    return evaluation


def _spaced(string: str, words: set[str]) -> str:
    """With one space between words. People write "2048" for a string of one-character ones."""
    parts = string.split()
    return " ".join(p if p in words or not words.issuperset(p) else " ".join(p) for p in parts)
