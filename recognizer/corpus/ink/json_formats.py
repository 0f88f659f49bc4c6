"""Ink in JSON: our own JSON Lines, Quick, Draw!, signature_pad, $P's points, bare strokes."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from recognizer.corpus import limits
from recognizer.corpus.ink.strokes import erased
from recognizer.corpus.records import (
    Entry,
    Found,
    SampleError,
    attempt,
    check_points,
    clean_boundaries,
    ink_entry,
)
from recognizer.corpus.tables.delimited import heading
from recognizer.corpus.tables.points import STROKE_HEADINGS, may_mark_strokes
from recognizer.corpus.text import check_size, read_text
from recognizer.errors import InputError
from recognizer_features.samples import Ink

_SHAPE = 'expected {"label": "a", "strokes": [[[x, y], ...], ...]}'
_MOST_VALUES_A_POINT = 6
# Of a canvas's ways to combine a stroke with what is there, those that leave both in sight.
_PAINTING = {"source-over", "destination-over", "multiply", "darken", "lighter"}
_WHITE = re.compile(r"white|#f{3}|#f{6}|rgba?\(255,255,255(,1)?\)")
_PEN_RADIUS = 2.5  # signature_pad's default


def read_json(path: Path) -> Iterator[Found]:
    text = re.sub(r"(?m)^(#|//).*", "", read_text(path))
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    # An indented document has a line that opens an object or a list and leaves it open.
    if len(lines) > 1 and (_looks_whole(lines[0][1]) or _looks_like_lines(lines)):
        for line_number, line in lines:
            yield from _document(f"{path}:{line_number}", line.lstrip("\ufeff"))
    else:
        yield from _document(str(path), text)


def _looks_whole(line: str) -> bool:
    bare = re.sub(r'"(?:[^"\\]|\\.)*+"?', "", line[: limits.RECORD_BYTES])
    return bare.count("{") + bare.count("[") <= bare.count("}") + bare.count("]")


def _looks_like_lines(lines: list[tuple[int, str]]) -> bool:
    """JSON Lines whose first line is broken, so that the others can still be read."""
    return all(line.startswith("{") for _, line in lines[:2])


def _document(source: str, text: str) -> Iterator[Found]:
    try:
        value = _parse(text)
    except InputError as error:
        yield SampleError(source, str(error))
        return
    if isinstance(value, list) and any(map(_is_record, value)):
        for index, record in enumerate(value, 1):
            yield attempt(f"{source}#{index}", _entry, record)
    else:
        yield attempt(source, _entry, value)


def _parse(text: str) -> Any:
    check_size(len(text), limits.RECORD_BYTES)
    if text.count('"strokes"') + text.count('"drawing"') <= 1:
        check_points(text.count("[") // 2)  # Refuse a huge drawing before it is built.
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        raise InputError(f"not valid JSON at {line}column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError:
        raise InputError("the JSON holds a number with too many digits") from None


def _keyed(value: dict[str, Any]) -> dict[str, Any]:
    """Keys in any letter case. One that is spelled as ours is preferred."""
    return {key.lower(): item for key, item in value.items()} | value


def _is_record(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    keys = _keyed(value).keys()
    # Points with no name are one of signature_pad's strokes.
    return bool(keys & {"strokes", "drawing"} or ("points" in keys and keys & {"name", "label"}))


def _entry(source: str, value: Any) -> Entry:
    if not isinstance(value, list) and not _is_record(value):
        raise InputError(f"no strokes; {_SHAPE}")
    record = _keyed(value) if isinstance(value, dict) else {}
    try:
        if "drawing" in record and "strokes" not in record:
            strokes = _from_columns(record["drawing"])
        else:
            strokes = _strokes(record.get("strokes", record.get("points", value)), bare=not record)
    except InputError:
        raise
    except (TypeError, KeyError, ValueError, AttributeError, OverflowError):
        raise InputError(f"the strokes are malformed; {_SHAPE}") from None
    name = None if record.keys() & {"strokes", "drawing"} else record.get("name")
    label = record.get("label", record.get("word", name))
    entry = ink_entry(source, strokes, label, record.get("writer", record.get("speaker")))
    return replace(entry, boundaries=clean_boundaries(record.get("boundaries")))


def _strokes(items: list[Any], bare: bool) -> list[Any]:
    if items and all(isinstance(item, dict) for item in items):
        keyed = [_keyed(item) for item in items]
        if "points" in keyed[0]:
            return _from_signature_pad(keyed)
        if isinstance(keyed[0]["x"], list):
            return _from_columns([[stroke["x"], stroke["y"]] for stroke in keyed])
        return _from_point_list(keyed)
    return _from_columns(items) if _are_columns(items, bare) else [*map(_points, items)]


def _points(stroke: list[Any]) -> list[Any]:
    """[x, y] of each point, which is a list or an object."""
    if stroke and isinstance(stroke[0], dict):
        return [(point["x"], point["y"]) for point in map(_keyed, stroke)]
    if any(not isinstance(point, list) or len(point) > _MOST_VALUES_A_POINT for point in stroke):
        raise ValueError("these are not points")
    return [point[:2] for point in stroke]


def _from_columns(strokes: list[Any]) -> list[Any]:
    """Quick, Draw! gives each stroke as [xs, ys] or [xs, ys, times]."""
    return [list(zip(xs, ys, strict=True)) for xs, ys, *_ in strokes]


def _are_columns(strokes: list[Any], bare: bool) -> bool:
    """Whether strokes are [xs, ys] and not lists of points, as far as their shapes tell."""
    if not all(len(stroke) in (2, 3) and isinstance(stroke[0], list) for stroke in strokes):
        return False
    widths = {len(stroke[0]) for stroke in strokes}
    # Under "strokes", three numbers are x, y and time by definition.
    if max(widths, default=0) <= (2 if bare else 3):
        return False
    if max(widths) > _MOST_VALUES_A_POINT or (len(widths) > 1 and max(widths) > 3):
        return True
    raise InputError(
        'each stroke could be a few points or [xs, ys]; give points as {"strokes": [[[x, y], '
        '...], ...]}, or columns as {"drawing": [[xs, ys], ...]}'
    )


def _from_point_list(points: list[dict[str, Any]]) -> list[Any]:
    """$P and $Q list all of a drawing's points, each with the ID of its stroke."""
    key = next((key for key in points[0] if heading(key) in STROKE_HEADINGS), "id")
    if key not in points[0] and (mark := next(filter(may_mark_strokes, points[0]), None)):
        raise InputError(f"the key {mark!r} may mark strokes; number them with the key 'stroke'")
    strokes = [_points([*run]) for _, run in groupby(points, lambda point: point.get(key))]
    # An id that never repeats numbers the points.
    return [_points(points)] if key == "id" and len(strokes) == len(points) else strokes


def _from_signature_pad(groups: list[dict[str, Any]]) -> list[Any]:
    """Its eraser is a stroke like the others, which cuts out or paints white."""
    colours = ["".join(str(group.get("pencolor")).lower().split()) for group in groups]
    white_is_ink = _WHITE.fullmatch(colours[0])
    strokes: list[Any] = []
    work = 0
    for group, colour in zip(groups, colours, strict=True):
        operation = group.get("compositeoperation") or "source-over"
        if operation not in (*_PAINTING, "destination-out"):
            raise InputError(f"a stroke is drawn with {operation!r}, which is not followed")
        if not group["points"]:
            continue
        (points,) = Ink((_points(group["points"]),)).strokes  # type: ignore[arg-type]
        if operation in _PAINTING and (white_is_ink or not _WHITE.fullmatch(colour)):
            strokes.append(points)
            continue
        work += len(points) * sum(map(len, strokes))
        if work > limits.ERASING:
            raise InputError("the erasing is over the limit; draw it again without the eraser")
        strokes = erased(strokes, points, float(group.get("maxwidth") or _PEN_RADIUS))
    return strokes
