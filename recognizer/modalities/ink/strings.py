"""Strings of ink: the classifier scores groups of strokes, and the search chooses among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.decoding.metrics import SIZE, on_line
from recognizer.modalities.ink.layout import Layout
from recognizer.modalities.ink.line import Line, is_compound
from recognizer.modalities.ink.metrics import box_of, unknown_metrics
from recognizer.model import Model
from recognizer.results import Symbol
from recognizer.search.grammar import NO_WORDS, Grammar
from recognizer.search.lattice import Span, best_paths
from recognizer_features.ink.trace import Trace
from recognizer_features.samples import Ink

# In nats.
_DOUBT_WEIGHT = 3.0
_LOGIT_WEIGHT, _WORST_LOGIT = 0.3, -40.0
_METRICS_WEIGHT = 2.0
_STRAY_COST = 2.5
_UNREAD_COST = 60.0  # of leaving out a stroke that is no speck
_BACKOFF_COST = 8.0  # of a symbol that the grammar does not expect, or of an unfinished sentence
# Widths are shares of the line's height.
_LEAST_WIDTH, _USUAL_WIDTH, _DOUBT_BY_WIDTH = 0.3, 0.7, 3.0
_WHOLE_SYMBOL = 0.5  # how surely a part must be some class, to be taken for a symbol by itself
_MOST_LABELS = 20  # for a group
_MOST_LINES = 64
_GROUPS_AT_ONCE = 64


# By their start and stop in an order of the strokes: those strokes, and the score of their gaps.
Lattice = dict[tuple[int, int], tuple[tuple[int, ...], float]]


class Group(NamedTuple):
    """Strokes taken as one symbol."""

    strokes: tuple[int, ...]  # without any strays
    classes: np.ndarray  # (k,)
    log_posteriors: np.ndarray  # (k,)
    known: float  # the probability that it is any class at all
    logit: float  # of the best class


class Reading(NamedTuple):
    score: float
    labels: tuple[int, ...]
    groups: tuple[Group, ...]
    complete: bool  # it is all of one line, and leaves out no stroke but strays


class LineReader:
    """Reads a line again as it grows, and classifies only the groups that are new."""

    def __init__(self, model: Model, grammar: Grammar, right_to_left: bool) -> None:
        self._model, self._grammar, self._right_to_left = model, grammar, right_to_left
        self._searched = grammar if grammar.is_loop else grammar.with_backoff(_BACKOFF_COST)
        # The posteriors already share out the choice of a label, which the grammar charges again.
        self._refund = -grammar.words["weight"].mean()
        self._metrics = model.metrics or unknown_metrics(len(model.labels))
        self._strokes: Sequence[np.ndarray] = ()
        self._classified: dict[tuple[int, ...], Group] = {}

    def read(self, ink: Ink, top: int) -> list[Reading]:
        """The `top` best readings, all different, best first."""
        Trace.of(ink)  # refuses too many strokes
        same = [*map(np.array_equal, self._strokes, ink.strokes), False].index(False)
        self._classified = {key: g for key, g in self._classified.items() if max(key) < same}
        self._strokes = ink.strokes
        line = Line(ink.strokes, self._right_to_left)
        lattices = {
            order: {
                (start, stop): (tuple(sorted(order[start:stop])), score)
                for start, stop, score in line.groups(order, self._metrics.most_strokes)
            }
            for order in line.orders()
        }
        keys = {key for lattice in lattices.values() for key, _ in lattice.values()}
        self._classify(sorted(keys - self._classified.keys()))
        groups = {key: self._classified[key] for key in keys if not line.specks[list(key)].all()}
        readings = self._search(line, lattices, groups, top)
        # Size and level mean something only once a first reading shows where the line runs.
        if self._model.metrics and len(keys) > 1 and readings[0].groups:
            usual = self._usual_box(line, readings[0].groups)
            placed = {key: self._placed(line, self._classified[key], usual) for key in keys}
            groups = {key: group for key, group in placed.items() if len(group.classes)}
            readings = self._search(line, lattices, groups, top)
        best, *others = readings
        if best.complete and best.groups and self._overlooks(line, best):
            best = best._replace(complete=False)
        return [best, *others]

    def symbols(self, reading: Reading) -> tuple[Symbol, ...]:
        """Each with its confidence, in which the labels that the grammar expects are favoured."""
        symbols, parses = [], NO_WORDS
        for label, group in zip(reading.labels, reading.groups, strict=True):
            unexpected = self._grammar.following(parses)[group.classes] == -np.inf
            shares = np.exp(_normalised(group.log_posteriors - _BACKOFF_COST * unexpected))
            confidence = group.known * float(shares[group.classes == label][0])
            symbols.append(Symbol(self._model.labels[label], group.strokes, confidence))
            parses = self._grammar.after(parses, label)
        return tuple(symbols)

    def _overlooks(self, line: Line, reading: Reading) -> bool:
        """Whether `reading` passes over a point or a sign, or runs two lines together."""
        groups, labels = reading.groups, [self._model.labels[label] for label in reading.labels]
        layout = Layout(line.strokes, [group.strokes for group in groups])
        if layout.drops_a_mark() or layout.changes_line():
            return True
        if any(len(labels[at]) == 1 and labels[at].isalnum() for at in layout.hanging()):
            return True
        if any(labels[at].isdigit() for at in layout.tiny()):
            return True
        # Geometry cannot tell these from a symbol's own parts, so the classifier is asked.
        # A compound symbol has halves that are symbols too, and bars that it can do without.
        compound = is_compound(self._metrics.most_strokes)
        halves = [] if compound else list(layout.halves())
        rests = list(layout.without_marks(line.specks | (not compound)))
        parts = {rest for _, rest in rests}.union(*halves)
        self._classify(sorted(parts - self._classified.keys()))
        alone = self._classified
        if any(alone[rest].classes[0] == groups[place].classes[0] for place, rest in rests):
            return True
        return any(min(alone[half].known for half in pair) > _WHOLE_SYMBOL for pair in halves)

    def _classify(self, keys: list[tuple[int, ...]]) -> None:
        for at in range(0, len(keys), _GROUPS_AT_ONCE):
            some = keys[at : at + _GROUPS_AT_ONCE]
            inks = [Ink(tuple(self._strokes[stroke] for stroke in key)) for key in some]
            poses = [self._model.pose(ink) for ink in inks]
            evidence = self._model.weigh([p.of(ink) for p, ink in zip(poses, inks, strict=True)])
            known = self._model.rejection.confidences(evidence).sum(axis=1)
            for row, (key, pose) in enumerate(zip(some, poses, strict=True)):
                best = np.argsort(-evidence.logits[row], kind="stable")[:_MOST_LABELS]
                self._classified[key] = Group(
                    tuple(sorted(key[stroke] for stroke in pose.strokes)),
                    evidence.candidates[row, best],
                    _normalised(evidence.logits[row, best]),
                    float(known[row]),
                    float(evidence.logits[row].max()),
                )

    def _search(
        self,
        line: Line,
        lattices: dict[tuple[int, ...], Lattice],
        groups: dict[tuple[int, ...], Group],
        top: int,
    ) -> list[Reading]:
        readings = []
        best_logit = max((group.logit for group in groups.values()), default=0.0)
        for order, lattice in lattices.items():
            spans = []
            for (start, stop), (key, score) in lattice.items():
                if group := groups.get(key):
                    score += self._refund + _fit(line, group, best_logit)
                    score -= _STRAY_COST * (len(key) - len(group.strokes))
                    spans.append(Span(start, stop, group.classes, score + group.log_posteriors))
            specks = line.specks[list(order)]
            skips = -np.where(specks, _STRAY_COST, _UNREAD_COST)
            for score, segments in best_paths(spans, skips, self._searched, top):
                unread = ~specks
                for _, start, stop in segments:
                    unread[start:stop] = False
                found = tuple(groups[lattice[start, stop][0]] for _, start, stop in segments)
                labels = tuple(segment.label for segment in segments)
                readings.append(Reading(score, labels, found, not unread.any()))
        best: dict[tuple[int, ...], Reading] = {}
        for reading in sorted(readings, key=lambda reading: -reading.score):
            best.setdefault(reading.labels, reading)
        return list(best.values())[:top]

    def _usual_box(self, line: Line, groups: Sequence[Group]) -> np.ndarray:
        """The size and level of a usual symbol that explain those of `groups` best."""
        metrics, boxes = self._metrics, [_box(line, group) for group in groups]
        pairs = list(zip(groups, boxes, strict=True))
        lines = np.vstack([metrics.lines(group.classes[:2], box) for group, box in pairs])
        lines = lines[:: len(lines) // _MOST_LINES + 1]
        fits = [
            g.log_posteriors + _METRICS_WEIGHT * metrics.fit(g.classes, on_line(box, lines))
            for g, box in pairs
        ]
        return lines[np.sum([np.logaddexp.reduce(fit, axis=1) for fit in fits], axis=0).argmax()]

    def _placed(self, line: Line, group: Group, usual: np.ndarray) -> Group:
        """`group`, with what its size and level say."""
        metrics, box = self._metrics, _box(line, group)
        place = on_line(box, usual)
        if not line.specks[list(group.strokes)].all():
            scores = group.log_posteriors + _METRICS_WEIGHT * metrics.fit(group.classes, place)
            return group._replace(log_posteriors=_normalised(scores))
        # A speck has no shape to speak of. Its place alone makes it a mark, or leaves it a stray.
        marks = np.flatnonzero(metrics.marks & (box[SIZE] < line.height / 2))
        return Group(group.strokes, marks, metrics.fit(marks, place), 1.0, group.logit)


def _fit(line: Line, group: Group, best_logit: float) -> float:
    """How well `group` passes for a symbol, in proportion to the part of the line that it takes."""
    if line.specks[list(group.strokes)].all():
        return 0.0
    width = line.width(group.strokes)
    # Detectors are far too sure of what they never saw, hence the second log.
    doubt = np.log1p(-np.log(max(group.known, 1e-300)))
    # Or two doubtful symbols would cost less as one.
    if len(group.strokes) > 1:
        doubt *= 1 + _DOUBT_BY_WIDTH * max(width - _USUAL_WIDTH, 0)
    shortfall = max(group.logit - best_logit, _WORST_LOGIT) * max(width, _LEAST_WIDTH)
    return _LOGIT_WEIGHT * shortfall - _DOUBT_WEIGHT * doubt


def _box(line: Line, group: Group) -> np.ndarray:
    return box_of(np.concatenate([line.strokes[at] for at in group.strokes]))


def _normalised(scores: np.ndarray) -> np.ndarray:
    return scores - np.logaddexp.reduce(scores)
