"""Measure ink with strays or hooks, backwards or turned, and from few takes.

`--validation --only constants` compares the tuned constants with their neighbours.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from unittest.mock import patch

import measuring
import numpy as np

from measurements.ink_lines import written_numbers
from recognizer import Ink, Model, Recipe, load_corpus, train
from recognizer.decoding import exemplars, normaliser, prototypes
from recognizer.modalities.ink import prototypes as learning
from recognizer_features.ink.poses import Pose

VALIDATION_WRITERS = 4  # the first of the gestures' eleven
VALIDATION_TEAMS = ("team01", "team03")  # of Hangul


class Take(NamedTuple):
    ink: Ink
    label: str
    writer: str
    number: int


def gestures(validation: bool) -> tuple[list[Take], list[str]]:
    text = (measuring.corpora() / "gestures/dollar1.jsonl").read_text()
    records = map(json.loads, text.splitlines())
    takes = [Take(Ink(r["strokes"]), r["label"], r["writer"], r["take"]) for r in records]
    writers = sorted({take.writer for take in takes})
    writers = writers[:VALIDATION_WRITERS] if validation else writers[VALIDATION_WRITERS:]
    return [take for take in takes if take.writer in writers], writers


def taught(takes: Sequence[Take], writer: str, **options: Any) -> Model:
    own = [take for take in takes if take.writer == writer and take.number <= 3]
    return train([t.ink for t in own], [t.label for t in own], Recipe.of(**options), jobs=1)


def outcomes(model: Model, inks: Sequence[Ink], labels: Sequence[str]) -> np.ndarray:
    """(samples, 2): whether the best guess is right, and whether it is accepted."""
    pairs = zip(model.recognize(inks, jobs=1), labels, strict=True)
    return np.array([(r.alternatives[0].label == label, r.label is not None) for r, label in pairs])


def row(name: str, *results: np.ndarray) -> str:
    right, accepted = np.vstack(results).T
    shares = f"{right.mean():.1%} | {(right & accepted).mean():.1%} | {1 - accepted.mean():.1%}"
    return f"| {name} | {len(right):,} | {shares} |"


def rejection(validation: bool) -> Iterator[str]:
    (takes, writers), rng = gestures(validation), np.random.default_rng(0)
    known, unknown = [], []
    for writer in writers:
        half = set(rng.permutation(sorted({take.label for take in takes}))[:8])
        model = taught([take for take in takes if take.label in half], writer)
        others = [take for take in takes if take.writer != writer and take.number in (4, 8)]
        found = outcomes(model, [take.ink for take in others], [take.label for take in others])
        among = np.array([take.label in half for take in others])
        known.append(found[among])
        unknown.append(found[~among])
    yield row("8 gestures by one writer, drawn by the others", *known)
    yield row("The 8 that were not taught", *unknown)


def poses(validation: bool) -> Iterator[str]:
    (takes, writers), rng = gestures(validation), np.random.default_rng(0)
    for name, option in (("Backwards", "any_direction"), ("At any angle", "any_rotation")):
        results = []
        for writer in writers:
            own = [take for take in takes if take.writer == writer and take.number in (4, 8)]
            inks = [
                Pose((0,), angle=rng.uniform(0, 2 * np.pi)).of(take.ink)
                if option == "any_rotation"
                else Pose((0,), flipped=(0,)).of(take.ink)
                for take in own
            ]
            model = taught(takes, writer, **{option: True})
            results.append(outcomes(model, inks, [take.label for take in own]))
        yield row(f"{name}, with `--{option.replace('_', '-')} yes`", *results)


def syllables(validation: bool) -> list[tuple[Any, str]]:
    corpus = load_corpus(measuring.corpora() / "hangul/syllables.jsonl")
    rows = zip(corpus.samples, corpus.labels, corpus.speakers, strict=True)
    return [(ink, label) for ink, label, team in rows if (team in VALIDATION_TEAMS) == validation]


def starters(validation: bool) -> Iterator[str]:
    digits = [
        (Ink(tuple(ink.strokes[at] for at in symbols[0])), labels[0])
        for ink, labels, symbols in written_numbers(validation)
    ]
    for name, written in (("pen-digits", digits), ("hangul", syllables(validation)[::2])):
        model, rng = Model.load(name), np.random.default_rng(0)
        inks, labels = zip(*written, strict=True)
        yield row(f"Single symbols, `{name}`", outcomes(model, inks, labels))
        for what, change in (("a stray", with_stray), ("hooks", with_hooks)):
            yield row(f"With {what}", outcomes(model, [change(ink, rng) for ink in inks], labels))


def templates(validation: bool) -> Iterator[str]:
    """Every other kanji that was written by hand is for validation."""
    known, written = (
        load_corpus(measuring.corpora() / f"kanji/{name}.jsonl")
        for name in ("templates", "handwritten")
    )
    half = sorted(set(written.labels))[not validation :: 2]
    pairs = zip(written.samples, written.labels, strict=True)
    kanji = [(ink, label) for ink, label in pairs if label in half]
    firsts = {label: ink for ink, label in syllables(not validation)}
    for name, model, tried in (
        ("Kanji from one template", train(known.samples, known.labels), kanji),
        ("Syllables from one take", train([*firsts.values()], [*firsts]), syllables(validation)),
    ):
        inks, labels = zip(*(each for each in tried if each[1] in model.labels), strict=True)
        yield row(name, outcomes(model, inks, labels))


def constants(validation: bool) -> Iterator[str]:
    """The reach is the longest that rejects 95% of other shapes; the rest are for few errors."""
    if not validation:
        return
    for module, name, values, task in (
        (exemplars, "_REACH", (0.16, 0.17, 0.18), rejection),
        (exemplars, "_WIGGLE_POWER", (0.0, 0.22, 0.3), rejection),
        (normaliser, "_WHOLE_WEIGHT", (0.0, 2.0, 4.0), starters),
        (normaliser, "_LENGTH_COST", (0.0, 2.5, 8.0, np.inf), starters),
        (prototypes, "_EXTRA_STROKE_COST", (0.0, 2.0, 4.0), templates),
        (learning, "_SHRINKAGE", (0.35, 0.7, 1.5), templates),
        (learning, "_HOOKED_SHARE", (0.0, 0.15, 0.3), templates),
    ):
        for value in values:
            with patch.object(module, name, value):
                yield from (f"| {name} = {value}:{line[1:]}" for line in task(validation))


def with_hooks(ink: Ink, rng: np.random.Generator) -> Ink:
    """At half of the ends, a rounded flick to either side: not the kind that training adds."""
    strokes = []
    for stroke in ink.strokes:
        pen = stroke @ (1, 1j)
        length = min(abs(np.diff(pen)).sum(), 1.3 * np.ptp(stroke, axis=0).max())
        for _ in range(2):
            pen = pen[::-1]
            behind = pen[abs(pen - pen[-1]) > 0.08 * length]
            if rng.random() < 0.5 and len(behind):
                turn = rng.uniform(1.6, 2.9) * rng.choice([-1, 1]) * np.r_[0.6, np.ones(5)]
                steps = np.exp(1j * (np.angle(pen[-1] - behind[-1]) + turn)) / len(turn)
                pen = np.append(pen, pen[-1] + length * rng.uniform(0.1, 0.3) * steps.cumsum())
        strokes.append(np.column_stack([pen.real, pen.imag]))
    return Ink(tuple(strokes))


def with_stray(ink: Ink, rng: np.random.Generator) -> Ink:
    """A dot or a smudge, 0.8 to 3 sizes from the middle, at any time."""
    points, strokes = np.concatenate(ink.strokes), list(ink.strokes)
    size, angle = np.ptp(points, axis=0).max(), rng.uniform(0, 2 * np.pi)
    place = (points.min(axis=0) + points.max(axis=0)) / 2
    place += size * rng.uniform(0.8, 3) * np.array([np.cos(angle), np.sin(angle)])
    stray = place + size * rng.uniform(-0.05, 0.05, (rng.integers(1, 6), 2))
    strokes.insert(rng.integers(len(strokes) + 1), stray)
    return Ink(tuple(strokes))


TASKS = {task.__name__: task for task in (rejection, poses, starters, templates, constants)}


def main() -> None:
    columns = "Task", "Drawings", "Right", "And accepted", "Rejected"
    measuring.print_ink_table(__doc__, TASKS, *columns)
