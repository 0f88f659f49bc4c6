"""Recognising lines of symbols as they are written."""

from pathlib import Path
from typing import Any

import numpy as np

from recognizer.api.strings import alternatives, as_grammar, check_top
from recognizer.corpus.kinds import load_as
from recognizer.corpus.samples import with_y_axes
from recognizer.errors import UsageError
from recognizer.lines.reader import LineReader
from recognizer.model import Model
from recognizer.results import Transcript
from recognizer.search.grammar import Grammar
from recognizer_features.samples import Ink

# Of the model's own, since one doubtful symbol costs the whole line its answer.
_THRESHOLD_SHARE = 0.25


class StrokeStream:
    """Give it each stroke as the pen lifts, and get all the writing as it now reads, line by line.

    A later stroke may change any symbol. There is no `label` while a symbol's confidence is
    below `threshold`, or while it is no sentence of `grammar`; its `words` are there even then.
    """

    def __init__(
        self,
        model: Model,
        grammar: Grammar | str | Path | None = None,
        *,
        threshold: float | None = None,
        top: int = 1,
        right_to_left: bool = False,
    ) -> None:
        if model.kind != "ink":
            raise UsageError(f"a line of writing needs a model of ink, not of {model.kind}")
        check_top(top)
        self._model, self._top = model, top
        self._threshold = _THRESHOLD_SHARE * model.threshold if threshold is None else threshold
        self._grammar = as_grammar(grammar, model)
        self._reader = LineReader(model, self._grammar, right_to_left)
        self._strokes: tuple[np.ndarray, ...] = ()

    def add(self, stroke: Any) -> Transcript:
        """Take one more stroke: (points, 2) x and y, with y down."""
        return self.read(Ink((*self._strokes, *Ink((stroke,)).strokes)))

    def undo(self) -> Transcript:
        """Take back the last stroke, if there is one."""
        if len(self._strokes) > 1:
            return self.read(Ink(self._strokes[:-1]))
        self._strokes = ()
        return Transcript(None, 0.0, alternatives("", 0.0, {}), ())

    def read(self, line: Any) -> Transcript:
        """Take new ink in place of the present one. Strokes that begin both cost no time."""
        ink = load_as(self._model.kind, with_y_axes(line, self._model.y_axes))
        ink = Ink(tuple(stroke.copy() for stroke in ink.strokes))  # callers may reuse their arrays
        readings = self._reader.read(ink, self._top)
        best, *others = readings[: self._top]
        self._strokes = ink.strokes
        labels, grammar, words = self._model.labels, self._grammar, self._reader.symbols(readings)
        whole = bool(words) and best.complete and grammar.allows(best.labels)
        confidence = min(word.confidence for word in words) if whole else 0.0
        text = " ".join(word.label for word in words)
        rivals = {
            " ".join(labels[label] for label in other.labels): other.score
            for other in others
            if other.labels and grammar.allows(other.labels)
        }
        answer = text if whole and confidence >= self._threshold else None
        return Transcript(answer, confidence, alternatives(text, confidence, rivals), words)
