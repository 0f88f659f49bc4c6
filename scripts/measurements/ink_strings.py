"""Measure strings of ink, and print Markdown. `ink_lines.py` makes all but the plain numbers.

`--only constants` varies each tuned constant in turn, always on the validation writers.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pydoc_data.topics import topics
from typing import Any
from unittest.mock import patch

import measuring
import numpy as np

from measurements import ink_lines
from measurements.ink_lines import Written, box, side_by_side
from recognizer import Grammar, Model, StrokeStream, load_corpus, transcribe
from recognizer.evaluation.word_errors import WordErrors, word_errors

HANGUL_VALIDATION = ("team01", "team03")
UJI_VALIDATION = ("w01", "w04", "w08")
CONSTANTS = {
    "ligatures._STRAIGHT": (0.04, 0.09),
    "ligatures._LEAST_GAPS": ((0.1, -0.35), (0.2, -0.1)),
    "ligatures._GENTLE_TURN": (0.6, 0.95),
    "line._SYMBOL_COST": (0.3, 3.0),
    "page._LEVEL_BIAS": (0.05, 0.3),
    "placing._METRICS_WEIGHT": (1.0, 3.0),
    "placing._SLOPE_COST": (4.0, 30.0),
    "scoring._CUT_COSTS": ((0.0, 4.0), (6.0, 12.0)),
    "scoring._PLACE_WEIGHT": (0.0, 0.6),
    "scoring._UNCUT_WEIGHT": (0.0, 0.4),
    "scoring._WHOLE_BONUS": (0.0, 4.0),
    "reader._TURN_COST": (0.0, 2.5),
}


def row(name: str, model: Model, lines: Sequence[Written], grammar: Grammar | None = None) -> str:
    found = [transcribe(model, line.ink, grammar) for line in lines]
    read = [[word.label for word in each.words] for each in found]
    counts = [word_errors(line.labels, own) for line, own in zip(lines, read, strict=True)]
    errors = WordErrors(*map(sum, zip(*counts, strict=True)))
    right = np.array([each.rate == 0 for each in counts])
    accepted = np.array([each.label is not None for each in found])
    shares = errors.rate, right.mean(), (right & accepted).mean(), (accepted & ~right).mean()
    return f"| {name} | {len(lines):,} | {' | '.join(f'{share:.1%}' for share in shares)} |"


def changed(change: Callable[..., Written], lines: Sequence[Any]) -> list[Written]:
    rng = np.random.default_rng(0)
    return [change(line, rng) for line in lines]


def numbers(validation: bool) -> Iterator[str]:
    model, lines = Model.load("pen-digits"), ink_lines.written_numbers(validation)
    yield row("Numbers, `pen-digits`", model, lines)
    yield row("A sixth of them, with hooks", model, changed(ink_lines.hooked, lines[::6]))
    yield row(
        "The same sixth, with neighbours joined", model, changed(ink_lines.joined, lines[::6])
    )


def layouts(validation: bool) -> Iterator[str]:
    model, lines = Model.load("pen-digits"), ink_lines.written_numbers(validation)[::24]
    yield row("Every 24th number", model, lines)
    yield row("Turned by 20 degrees", model, changed(ink_lines.turned, lines))
    yield row("Upright on a slope of 20 degrees", model, changed(ink_lines.climbing, lines))
    yield row("With digits finished late", model, changed(ink_lines.late, lines))
    yield row("With a point or a minus, written last", model, changed(ink_lines.marked, lines))
    pages = [lines[at : at + 3] for at in range(0, len(lines), 3)]
    yield row("Three lines to a page", model, changed(ink_lines.stacked, pages))


def writers(path: str, chosen: Sequence[str], validation: bool) -> list[Any]:
    """A corpus of ink for each."""
    corpus = load_corpus(measuring.corpora() / path)
    names = np.array(corpus.speakers)
    own = [name for name in np.unique(names) if (name in chosen) == validation]
    return [corpus.subset(np.flatnonzero(names == name).tolist()) for name in own]


def hangul(validation: bool) -> Iterator[str]:
    """Words of 2 to 4 syllables by one team, who set their sizes. Neighbours may overlap."""
    teams = writers("hangul/syllables.jsonl", HANGUL_VALIDATION, validation)
    model, rng, lines = Model.load("hangul"), np.random.default_rng(0), []
    for team in (teams * 72)[:72]:
        some = team.subset(rng.choice(len(team), rng.integers(2, 5), replace=False).tolist())
        boxes = np.array([box(ink.strokes) for ink in some.samples])
        height, symbols = np.ptp(boxes[..., 1], axis=1).mean(), []
        for ink, own in zip(some.samples, boxes, strict=True):
            middle = own.mean(axis=0) - (0, rng.normal(0, 0.05) * height)
            symbols.append([stroke - middle for stroke in ink.strokes])
        gaps = rng.uniform(-0.05, 0.35, len(some)) * height
        lines.append(side_by_side(symbols, some.labels, gaps))
    yield row("Syllables side by side, `hangul`", model, lines)
    pages = [lines[at : at + 2] for at in range(0, 24, 2)]
    yield row("Two lines to a page", model, changed(ink_lines.stacked, pages))


def word_list() -> list[str]:
    """The 1,000 commonest words of 3 to 8 letters in Python's own help."""
    counts = Counter(re.findall(r"\b[a-z]{3,8}\b", " ".join(topics.values())))
    return [word for word, _ in counts.most_common(1000)]


def spelled(words: Sequence[str], validation: bool) -> list[Written]:
    """Each in one UJI writer's letters, at their own sizes, and set on one baseline."""
    hands = writers("uji/characters.jsonl", UJI_VALIDATION, validation)
    rng, lines = np.random.default_rng(0), []
    for at, word in enumerate(words):
        hand, symbols = hands[at % len(hands)], []
        # Each half of a writer's takes of a class begins with a small letter and a capital.
        takes = [np.flatnonzero(np.array(hand.labels) == letter.lower()) for letter in word]
        halves = [own[rng.integers(2) * len(own) // 2 :] for own in takes]
        picks = [own[int(letter.isupper())] for own, letter in zip(halves, word, strict=True)]
        small = [hand.samples[hand.labels.index(letter)].strokes for letter in "acemnorsuvx"]
        height = np.median([np.ptp(box(each)[:, 1]) for each in small])
        for letter, pick in zip(word, picks, strict=True):
            strokes = hand.samples[pick].strokes
            top, bottom = box(strokes)[:, 1]
            foot = top + height * (1.5 if letter == "j" else 1) if letter in "gjpqy" else bottom
            symbols.append([each - (0, foot + rng.normal(0, 0.05) * height) for each in strokes])
        lines.append(side_by_side(symbols, word, rng.uniform(0.15, 0.5, len(word)) * height))
    return lines


def words(validation: bool) -> Iterator[str]:
    model, known = Model.load("latin"), word_list()
    rule = " | ".join(" ".join(word) for word in known)
    grammar = Grammar.parse(f"#JSGF V1.0; grammar words; public <word> = {rule};", model.labels)
    lines = spelled(known[::40], validation)
    yield row("Words in UJI's letters, `latin`", model, lines)
    yield row("With a capital first", model, spelled([*map(str.title, known[::40])], validation))
    yield row("With a list of 1,000 words", model, lines, grammar)
    cursive = changed(partial(ink_lines.joined, share=1), lines)
    yield row("All letters joined", model, cursive)
    yield row("All letters joined, with the list", model, cursive, grammar)
    digits = ink_lines.written_numbers(validation)[::48]
    yield row("Every 48th number, `latin`", model, digits)
    marked = changed(partial(ink_lines.marked, marks=".,-"), digits)
    yield row("With a point, a comma or a minus", model, marked)


def speed(validation: bool) -> Iterator[str]:
    model, lines = Model.load("pen-digits"), ink_lines.written_numbers(validation)[::25]
    pages = changed(ink_lines.stacked, [lines[:20]])
    tasks = {"a number": lines, "joined": changed(ink_lines.joined, lines), "20 lines": pages}
    transcribe(model, lines[0].ink)
    for name, some in tasks.items():
        start, strokes = time.process_time(), 0
        for line in some:
            stream = StrokeStream(model)
            strokes += len([stream.add(stroke) for stroke in line.ink.strokes])
        yield f"\nCPU time a stroke, {name}: {(time.process_time() - start) / strokes * 1e3:.1f} ms"


def constants(validation: bool) -> Iterator[str]:
    model, lines = Model.load("pen-digits"), ink_lines.written_numbers(validation=True)
    changes: list[Callable[..., Written]]
    changes = [ink_lines.joined, ink_lines.turned, ink_lines.marked, ink_lines.hooked]
    mixed = [line for at, change in enumerate(changes) for line in changed(change, lines[at::4])]
    latin, printed = Model.load("latin"), spelled(word_list()[::20], validation=True)
    letters = printed + changed(partial(ink_lines.joined, share=1), printed[::3])
    yield from (row("As they are", model, mixed), row("In letters", latin, letters))
    for name, values in CONSTANTS.items():
        for value in values:
            with patch(f"recognizer.lines.{name}", value):
                yield row(f"`{name}` = {value}", model, mixed)
                yield row("In letters", latin, letters)


TASKS = {task.__name__: task for task in (numbers, layouts, words, hangul, speed, constants)}


def main() -> None:
    columns = "Task", "Lines", "Symbol errors", "Lines right", "And accepted", "Accepted and wrong"
    measuring.print_ink_table(__doc__, TASKS, *columns)
