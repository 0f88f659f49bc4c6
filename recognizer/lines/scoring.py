"""One line's candidate symbols, and how well each would explain its part of the line."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from recognizer.decoding.metrics import SymbolMetrics
from recognizer.lines.groups import Group, TurnedInk
from recognizer.lines.line import Candidate, Line
from recognizer.lines.placing import placed
from recognizer.search.grammar import Grammar
from recognizer.search.lattice import Span, best_paths

# In nats.
_DOUBT_WEIGHT = 3.0
_LOGIT_WEIGHT, _WORST_LOGIT = 0.3, -40.0
_UNCUT_WEIGHT = 0.2  # more, for a group that passes over a ligature
_WHOLE_BONUS = 2.0  # of strokes that could be cut, but are surely a class as they stand
_PLACE_WEIGHT, _MARK_WEIGHT = 0.3, 0.5
_STRAY_COST = 2.5
_UNREAD_COST = 60.0  # of leaving out a stroke that is no speck
# By the number of classes: among many, half of a symbol is often another symbol.
_CLASSES, _CUT_COSTS = (12, 70), (3.0, 8.0)
# Widths are shares of the line's height.
_LEAST_WIDTH, _USUAL_WIDTH, _DOUBT_BY_WIDTH = 0.3, 0.7, 3.0

_ANY_SYMBOL = Grammar.loop(["symbol"])


class Lattice(NamedTuple):
    """The pieces of `line`, in one order, are its steps."""

    ink: TurnedInk
    line: Line
    specks: list[bool]  # of each step
    candidates: list[Candidate]
    groups: list[Group]  # of each candidate
    scores: np.ndarray = np.zeros((0, 0))  # (candidates, k) of the groups' classes
    score: float = 0.0  # of the best path, whatever the grammar
    path: Sequence[int] = ()  # its candidates

    @classmethod
    def of(cls, ink: TurnedInk, line: Line, order: Sequence[int]) -> Self:
        candidates = list(line.candidates(order))
        groups = ink.groups([each.parts for each in candidates])
        return cls(ink, line, line.specks[[*order]].tolist(), candidates, groups)

    def posed(self, path: Sequence[int]) -> Self:
        """With the hooks of the candidates on `path` tried, or itself if they have none."""
        keys = [self.candidates[at].parts for at in path]
        posed = dict(zip(path, self.ink.posed(keys), strict=True))
        if all(posed[at] is self.groups[at] for at in path):
            return self
        return self._replace(groups=[posed.get(at, group) for at, group in enumerate(self.groups)])

    @property
    def skips(self) -> list[float]:
        return [-_STRAY_COST if speck else -_UNREAD_COST for speck in self.specks]

    @property
    def doubt(self) -> float:
        """Of the best path, stroke by stroke, so that it does not favour fewer symbols."""
        groups = [self.groups[at] for at in self.path]
        read = {stroke for group in groups for stroke in group.strokes}
        unread = len(self.line.strokes - read - self.line.speck_strokes)
        return float(_doubts(groups) @ [len(g.parts) for g in groups] + _STRAY_COST * unread)

    def scored(self, best_logit: float, metrics: SymbolMetrics | None, slope: float) -> Self:
        """With its scores and its best path. `slope` is roughly the line's."""
        if not self.groups:
            return self._replace(score=sum(self.skips))
        line, owners = self.line, [set(g.strokes) for g in self.groups]
        specks = np.array([own <= line.speck_strokes for own in owners])
        first = self._searched(np.where(specks, -np.inf, self._fits(best_logit)))
        # Size and level mean something only once a first reading shows where the line runs.
        if not (metrics and first.path and len(first.path) + specks.sum() > 1):
            return first
        groups, places = placed(metrics, self.groups, [self.groups[at] for at in first.path], slope)
        second = self._replace(groups=groups)
        # A speck has no shape to speak of. Its place alone makes it a mark, or leaves it a stray.
        lone = [
            len(c.parts) == 1 and c.parts[0].stroke not in line.bounces for c in self.candidates
        ]
        marks = metrics.marks[[g.classes[g.log_posteriors.argmax()] for g in groups]] & lone
        gaps = np.array([each.score for each in self.candidates])
        as_marks = np.where(marks, gaps + _MARK_WEIGHT * places, -np.inf)
        as_symbols = second._fits(best_logit) + _PLACE_WEIGHT * places
        return second._searched(np.where(specks, as_marks, as_symbols))

    def spans(self, first: int, bonus: float, most: int | None) -> list[Span]:
        """Each candidate with its `most` likely labels, and with steps counted from `first`."""
        if not self.groups:
            return []
        rows, best = np.c_[: len(self.groups)], np.argsort(-self.scores, kind="stable")[:, :most]
        labels = np.array([group.classes for group in self.groups])[rows, best].tolist()
        own = zip(self.candidates, labels, (self.scores[rows, best] + bonus).tolist(), strict=True)
        return [Span(first + each.start, first + each.stop, *row) for each, *row in own]

    def _fits(self, best_logit: float) -> np.ndarray:
        """(candidates,) how well each passes for a symbol, in proportion to the width it takes."""
        rows = [
            (c.score, c.cuts, c.passed, len(c.parts), len(g.parts), *g.box[:, 0], g.logit, g.known)
            for c, g in zip(self.candidates, self.groups, strict=True)
        ]
        gaps, cuts, passed, given, kept, left, right, logits, known = np.array(rows).T
        widths = (right - left) / self.line.height
        # Or two doubtful symbols would cost less as one.
        excess = (widths - _USUAL_WIDTH).clip(0) * (kept + passed > 1)
        doubts = _doubts(self.groups) * (1 + _DOUBT_BY_WIDTH * excess)
        shortfalls = (best_logit - logits).clip(max=-_WORST_LOGIT) * widths.clip(_LEAST_WIDTH)
        misfits = (_LOGIT_WEIGHT + _UNCUT_WEIGHT * (passed > 0)) * shortfalls
        cutting = np.interp(len(self.ink.model.labels), _CLASSES, _CUT_COSTS) * cuts / 2
        gaps += _WHOLE_BONUS * known**4 * ((passed > 0) & (cuts == 0))
        return gaps - misfits - _DOUBT_WEIGHT * doubts - cutting - _STRAY_COST * (given - kept)

    def _searched(self, fits: np.ndarray) -> Self:
        scores = fits[:, None] + np.array([group.log_posteriors for group in self.groups])
        best = zip(self.candidates, scores.max(axis=1).tolist(), strict=True)
        spans = [Span(each.start, each.stop, (0,), (score,)) for each, score in best]
        ((score, words),) = best_paths(spans, self.skips, _ANY_SYMBOL, 1)
        return self._replace(scores=scores, score=score, path=[at for at, _ in words])


def _doubts(groups: Sequence[Group]) -> np.ndarray:
    """Detectors are far too sure of what they never saw, hence the second log."""
    return np.log1p(-np.log(np.clip([group.known for group in groups], 1e-300, 1)))
