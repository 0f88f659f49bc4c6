"""Measure strings of ink, and print Markdown. Lines of Hangul and of letters are joined by us."""

import json
import time
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import measuring
import numpy as np

from recognizer import Ink, Model, StrokeStream, load_corpus, transcribe
from recognizer.evaluation.word_errors import WordErrors, word_errors

HANGUL_VALIDATION = ("team01", "team03")
Written = tuple[Ink, str, list[list[int]]]  # a line, its label, and each symbol's strokes


def joined(
    samples: Sequence[Any], labels: Sequence[str], writers: Sequence[str | None], count: int
) -> Iterator[Written]:
    """Lines of 2 to 4 symbols by one writer, who set their sizes. Neighbours may overlap."""
    rng, hands = np.random.default_rng(0), np.array(writers)
    for hand in np.resize(np.unique(hands), count):
        chosen = rng.choice(np.flatnonzero(hands == hand), rng.integers(2, 5), replace=False)
        points = [np.concatenate(samples[at].strokes) for at in chosen]
        height, x = np.mean([np.ptp(each[:, 1]) for each in points]), 0.0
        strokes: list[np.ndarray] = []
        for at, own in zip(chosen, points, strict=True):
            low, high = own.min(axis=0), own.max(axis=0)
            shift = (x - low[0], rng.normal(0, 0.05) * height - (low[1] + high[1]) / 2)
            strokes += [stroke + shift for stroke in samples[at].strokes]
            x += high[0] - low[0] + rng.uniform(-0.05, 0.35) * height
        stops = [0, *accumulate(len(samples[at].strokes) for at in chosen)]
        symbols = [[*range(stops[at], stops[at + 1])] for at in range(len(chosen))]
        yield Ink(tuple(strokes)), " ".join(labels[at] for at in chosen), symbols


def late(line: Written) -> Written:
    """The same line, with the last stroke of each symbol that has several added at the end."""
    ink, label, symbols = line
    moved = [own[-1] for own in symbols if len(own) > 1]
    order = [at for at in range(len(ink.strokes)) if at not in moved] + moved
    renumbered = [[order.index(at) for at in own] for own in symbols]
    return Ink(tuple(ink.strokes[at] for at in order)), label, renumbered


def row(name: str, model: Model, lines: Sequence[Written], *, singly: bool = False) -> str:
    found = [transcribe(model, ink) for ink, _, _ in lines]
    pairs = [(line[1], each.alternatives[0].label) for line, each in zip(lines, found, strict=True)]
    counts = [word_errors(truth.split(), read.split()) for truth, read in pairs]
    errors = WordErrors(*map(sum, zip(*counts, strict=True)))
    right = np.array([truth == read for truth, read in pairs])
    accepted = np.array([each.label is not None for each in found])
    alone = ""
    if singly:
        cut = [Ink(tuple(ink.strokes[at] for at in own)) for ink, _, all_ in lines for own in all_]
        read = [each.alternatives[0].label for each in model.recognize(cut, jobs=1)]
        truths = [symbol for _, label, _ in lines for symbol in label.split()]
        alone = f"{np.mean(np.array(read) != truths):.1%}"
    shares = f"{right.mean():.1%} | {(right & accepted).mean():.1%}"
    return f"| {name} | {len(lines):,} | {errors.rate:.1%} | {alone} | {shares} |"


def written_numbers(validation: bool) -> list[Written]:
    text = (measuring.corpora() / "numbers/numbers.jsonl").read_text()
    records = map(json.loads, text.splitlines())
    own = (each for each in records if (int(each["writer"][1:]) % 4 == 0) == validation)
    return [(Ink(each["strokes"]), each["label"], each["symbols"]) for each in own]


def numbers(validation: bool) -> Iterator[str]:
    model, lines = Model.load("pen-digits"), written_numbers(validation)
    yield row("Numbers, `pen-digits`", model, lines)
    several = [line for line in lines if any(len(own) > 1 for own in line[2][:-1])][:100]
    yield row("Some of those with a digit of several strokes", model, several)
    yield row("The same, with those digits finished late", model, [*map(late, several)])
    start, strokes = time.process_time(), 0
    for ink, _, _ in lines[:30]:
        stream = StrokeStream(model)
        strokes += len([stream.add(stroke) for stroke in ink.strokes])
    yield f"\nA stroke takes {(time.process_time() - start) / strokes * 1000:.0f} ms of CPU time.\n"


def hangul(validation: bool) -> Iterator[str]:
    corpus = load_corpus(measuring.corpora() / "hangul/syllables.jsonl")
    own = np.isin(np.array(corpus.speakers), HANGUL_VALIDATION) == validation
    part = corpus.subset(np.flatnonzero(own).tolist())
    lines = list(joined(part.samples, part.labels, part.speakers, 72))
    yield row("Joined syllables, `hangul`", Model.load("hangul"), lines, singly=True)


TASKS = {task.__name__: task for task in (hangul, numbers)}


def main() -> None:
    columns = "Task", "Lines", "Symbol errors", "Cut by the truth", "Lines right", "And accepted"
    measuring.print_ink_table(__doc__, TASKS, *columns)


if __name__ == "__main__":
    main()
