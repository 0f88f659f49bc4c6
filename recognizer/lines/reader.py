"""Strings of ink: the classifier scores groups of strokes, and the search chooses among them."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from recognizer.decoding.metrics import unknown_metrics
from recognizer.lines.groups import Group, TurnedInk, normalised
from recognizer.lines.layout import Layout
from recognizer.lines.line import Line, Part, is_cut
from recognizer.lines.page import Page, is_compound, slope_of
from recognizer.lines.scoring import Lattice
from recognizer.model import Model
from recognizer.results import Symbol
from recognizer.search.grammar import NO_WORDS, Grammar
from recognizer.search.lattice import best_paths
from recognizer_features.ink.trace import Trace
from recognizer_features.samples import Ink

# In nats.
_BACKOFF_COST = 8.0  # of a symbol that the grammar does not expect, or of an unfinished sentence
_LINE_COST, _CLEAR_LINE_BONUS = 2.0, 1.0
_ORDER_COST = 0.5  # of taking a bar or a dot out of its place in the line
_TURN_COST = 1.0  # for each step
_TEMPERATURE = 1.5  # a reading that leads by this much is e times as likely
_TURN_STEP = np.radians(10)  # coarse, so that a growing line is seldom classified anew


class Reading(NamedTuple):
    score: float
    labels: tuple[int, ...]
    groups: tuple[Group, ...]
    lines: tuple[int, ...]  # of each symbol
    complete: bool  # it leaves out no stroke but strays


class LineReader:
    """Reads ink again as it grows, and works only on the line and the groups that are new."""

    def __init__(self, model: Model, grammar: Grammar, right_to_left: bool) -> None:
        self._model, self._grammar, self._mirror = model, grammar, -1 if right_to_left else 1
        self._searched = grammar if grammar.is_loop else grammar.with_backoff(_BACKOFF_COST)
        # The posteriors already share out the choice of a label, which the grammar charges again.
        self._refund = -grammar.words["weight"].mean()
        self._most_strokes = (model.metrics or unknown_metrics(len(model.labels))).most_strokes
        self._strokes: Sequence[np.ndarray] = ()
        self._turned: dict[int, TurnedInk] = {}  # by steps of turning
        self._lattices: dict[tuple[int, ...], Lattice] = {}  # by a line's strokes

    def read(self, ink: Ink, top: int) -> list[Reading]:
        """The `top` best readings, and two if there are two: all different, best first."""
        Trace.of(ink)  # refuses too many strokes
        same = [*map(np.array_equal, self._strokes, ink.strokes), False].index(False)
        self._strokes = ink.strokes
        self._lattices = {key: each for key, each in self._lattices.items() if key[-1] < same}
        for turned in self._turned.values():
            turned.forget(same)
        lattices = self._lines()
        best, *others = self._search(lattices, max(top, 2))
        bounds = pairwise(np.searchsorted(best.lines, range(len(lattices) + 1)).tolist())
        for lattice, (start, stop) in zip(lattices, bounds, strict=True):
            own = best.groups[start:stop], best.labels[start:stop]
            if best.complete and stop > start and self._overlooks(lattice, *own):
                best = best._replace(complete=False)
        return [best, *others]

    def symbols(self, readings: Sequence[Reading]) -> tuple[Symbol, ...]:
        """Those of the best, each no surer than its lead if the runner-up reads its ink otherwise.

        The labels that the grammar expects are favoured.
        """
        reading, rival = readings[0], readings[:2][-1]
        lead = 1 / (1 + np.exp((rival.score - reading.score) / _TEMPERATURE))
        agreed = set(zip(rival.labels, (group.strokes for group in rival.groups), strict=True))
        symbols, parses = [], NO_WORDS
        for label, group, line in zip(reading.labels, reading.groups, reading.lines, strict=True):
            scores = group.log_posteriors
            if not self._grammar.is_loop:
                unexpected = self._grammar.following(parses)[group.classes] == -np.inf
                scores = normalised(scores - _BACKOFF_COST * unexpected)
                parses = self._grammar.after(parses, label)
            confidence = group.known * float(np.exp(scores[group.classes == label][0]))
            if (label, group.strokes) not in agreed:
                confidence = min(confidence, float(lead))
            symbols.append(Symbol(self._model.labels[label], group.strokes, confidence, line))
        return tuple(symbols)

    def _ink(self, turn: int) -> TurnedInk:
        if turn not in self._turned:
            self._turned[turn] = TurnedInk(self._model, turn * _TURN_STEP, self._mirror)
        self._turned[turn].extend(self._strokes)
        return self._turned[turn]

    def _lines(self) -> list[Lattice]:
        """The division of the page into lines that reads best."""
        page, old = Page(self._ink(0).strokes, self._most_strokes), self._lattices
        self._lattices = {}
        best: dict[int, tuple[float, list[Lattice]]] = {0: (0.0, [])}
        for start, stop, strokes in page.lines():
            lattice = self._lattices[strokes] = old.get(strokes) or self._lattice(strokes)
            score = best[start][0] - lattice.doubt
            if start:
                score += _CLEAR_LINE_BONUS if page.stands_clear(start) else -_LINE_COST
            if stop not in best or score > best[stop][0]:
                best[stop] = score, [*best[start][1], lattice]
        return best[len(page.bands)][1]

    def _lattice(self, strokes: tuple[int, ...]) -> Lattice:
        """That of the turn and the order in which the line reads best.

        The symbols of a sloping line may lean with it or stand upright, so both are tried.
        """
        level, ways = self._ink(0).strokes, {}
        angle = np.arctan(slope_of([level[at] for at in strokes]))
        for turn in dict.fromkeys([0, round(angle / _TURN_STEP)]):
            ink = self._ink(turn)
            line = Line({at: ink.strokes[at] for at in strokes}, ink.ligatures, self._most_strokes)
            for rank, order in enumerate(line.orders()):
                ways[turn, rank] = Lattice.of(ink, line, order)
        best_logit = max((g.logit for each in ways.values() for g in each.groups), default=0.0)
        scored = []
        for (turn, rank), way in ways.items():
            context = best_logit, self._model.metrics, np.tan(angle - turn * _TURN_STEP)
            lattice = way.scored(*context)
            if (posed := way.posed(lattice.path)) is not way:
                lattice = posed.scored(*context)
            if len(lattice.path) > 1 or not turn:  # one symbol shows no line
                cost = _TURN_COST * abs(turn) + _ORDER_COST * rank
                scored.append(lattice._replace(score=lattice.score - cost))
        return max(scored, key=lambda lattice: lattice.score)

    def _search(self, lattices: list[Lattice], top: int) -> list[Reading]:
        """All lines as one string of the grammar."""
        spans, sources, skips, specks = [], [], list[float](), list[bool]()
        for line, lattice in enumerate(lattices):
            spans += lattice.spans(len(skips), self._refund, top if self._grammar.is_loop else None)
            sources += [(line, group) for group in lattice.groups]
            skips += lattice.skips
            specks += lattice.specks
        readings = []
        for score, words in best_paths(spans, skips, self._searched, top):
            read = np.array(specks)
            for at, _ in words:
                read[spans[at].start : spans[at].stop] = True
            labels = tuple(label for _, label in words)
            lines, groups = (
                zip(*(sources[at] for at, _ in words), strict=True) if words else ((), ())
            )
            readings.append(Reading(score, labels, groups, lines, bool(read.all())))
        return readings

    def _overlooks(self, lattice: Lattice, groups: Sequence[Group], labels: Sequence[int]) -> bool:
        """Whether reading a line as `groups` passes over a point or a sign."""
        parts = [part for group in groups for part in group.parts]
        parts += map(Part, sorted(lattice.line.strokes - {part.stroke for part in parts}))
        bounds = pairwise(accumulate((len(group.parts) for group in groups), initial=0))
        layout = Layout([*map(lattice.ink.points, parts)], [(*range(*own),) for own in bounds])
        names = [self._model.labels[label] for label in labels]
        if layout.drops_a_mark() or any(names[at].isdigit() for at in layout.tiny()):
            return True
        if any(len(names[at]) == 1 and names[at].isalnum() for at in layout.hanging()):
            return True
        # Geometry cannot tell a mark from a symbol's own part, so the classifier is asked.
        # A compound symbol has bars that it can do without.
        specks = np.array([part.stroke in lattice.line.speck_strokes for part in parts])
        whole = np.array([not is_cut((part,)) for part in parts])
        suspects = specks | (whole & (not is_compound(self._most_strokes)))
        rests = list(layout.without_marks(suspects))
        alone = lattice.ink.posed([tuple(parts[at] for at in rest) for _, rest in rests])
        pairs = zip(rests, alone, strict=True)
        return any(rest.classes[0] == groups[place].classes[0] for (place, _), rest in pairs)
