"""Ink in JSON: our own JSON Lines, Quick, Draw!, signature_pad, and bare lists of strokes."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from recognizer.corpus import limits
from recognizer.corpus.records import (
    Entry,
    Found,
    SampleError,
    attempt,
    check_points,
    clean_boundaries,
    ink_entry,
)
from recognizer.corpus.text import check_size, read_text
from recognizer.errors import InputError

_SHAPE = 'expected {"label": "a", "strokes": [[[x, y], ...], ...]}'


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
        yield attempt(source, _entry, {"strokes": value} if isinstance(value, list) else value)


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


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and ("strokes" in value or "drawing" in value)


def _entry(source: str, record: Any) -> Entry:
    if not _is_record(record):
        raise InputError(f"no strokes; {_SHAPE}")
    try:
        if "strokes" in record:
            strokes = [_points(stroke) for stroke in record["strokes"]]
        else:  # Quick, Draw! gives each stroke as [xs, ys] or [xs, ys, times].
            strokes = [list(zip(xs, ys, strict=True)) for xs, ys, *_ in record["drawing"]]
    except (TypeError, KeyError, ValueError):
        raise InputError(f"the strokes are malformed; {_SHAPE}") from None
    label = record.get("label", record.get("word"))
    entry = ink_entry(source, strokes, label, record.get("writer", record.get("speaker")))
    return replace(entry, boundaries=clean_boundaries(record.get("boundaries")))


def _points(stroke: Any) -> list[Any]:
    """[x, y] of each point. signature_pad wraps a stroke in an object, and each point too."""
    points = stroke["points"] if isinstance(stroke, dict) else stroke
    if points and isinstance(points[0], dict):
        return [(point["x"], point["y"]) for point in points]
    if any(len(point) > 6 for point in points):
        raise ValueError("these are lists of coordinates, not points")
    return [point[:2] for point in points]
