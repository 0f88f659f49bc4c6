"""Measure ink with stray dots, drawn backwards or turned, and rejection from few takes."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import measuring
import numpy as np
from ink_strings import written_numbers

from recognizer import Ink, Model, Recipe, train
from recognizer_features.ink.poses import Pose

VALIDATION_WRITERS = 4  # the first of the gestures' eleven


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


def strays(validation: bool) -> Iterator[str]:
    model, rng = Model.load("pen-digits"), np.random.default_rng(0)
    digits = [
        (Ink(tuple(ink.strokes[at] for at in symbols[0])), label.split()[0])
        for ink, label, symbols in written_numbers(validation)[::6]
    ]
    inks, labels = zip(*digits, strict=True)
    yield row("Digits cut from numbers, `pen-digits`", outcomes(model, inks, labels))
    yield row("With a stray", outcomes(model, [with_stray(ink, rng) for ink in inks], labels))


def with_stray(ink: Ink, rng: np.random.Generator) -> Ink:
    """A dot or a smudge, 0.8 to 3 sizes from the middle, at any time."""
    points, strokes = np.concatenate(ink.strokes), list(ink.strokes)
    size, angle = np.ptp(points, axis=0).max(), rng.uniform(0, 2 * np.pi)
    place = (points.min(axis=0) + points.max(axis=0)) / 2
    place += size * rng.uniform(0.8, 3) * np.array([np.cos(angle), np.sin(angle)])
    stray = place + size * rng.uniform(-0.05, 0.05, (rng.integers(1, 6), 2))
    strokes.insert(rng.integers(len(strokes) + 1), stray)
    return Ink(tuple(strokes))


TASKS = {task.__name__: task for task in (rejection, poses, strays)}


def main() -> None:
    columns = "Task", "Drawings", "Right", "And accepted", "Rejected"
    measuring.print_ink_table(__doc__, TASKS, *columns)


if __name__ == "__main__":
    main()
