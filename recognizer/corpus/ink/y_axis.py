"""Ink that was read with a y axis of the user's choice, which a model trained on it remembers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from recognizer.corpus.records import Entry, flipped
from recognizer_features.samples import Ink


@dataclass(frozen=True, eq=False)
class OrientedInk(Ink):
    """Ink from a file in `format`, with y as `y_axis` says. `turned` if the file disagrees."""

    format: str
    y_axis: str
    turned: bool


def oriented(entry: Entry, ink: Ink, format: str, y_axis: str) -> Entry:
    y_up = y_axis == "up"
    turned = entry.y_up != y_up
    strokes = (flipped(ink) if turned else ink).strokes
    return replace(entry, sample=OrientedInk(strokes, format, y_axis, turned), y_up=y_up)


def y_axes_of(samples: Iterable[Any], known: Mapping[str, str] | None = None) -> dict[str, str]:
    """For each format that `samples` overrode, the way that its y points; for the rest, `known`."""
    inks = [sample for sample in samples if isinstance(sample, OrientedInk)]
    stated = {ink.format for ink in inks}
    kept = {format: axis for format, axis in (known or {}).items() if format not in stated}
    return kept | {ink.format: ink.y_axis for ink in inks if ink.turned}
