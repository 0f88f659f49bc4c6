"""zinnia's S-expressions: (character (value a) (width 300) (height 300) (strokes ((x y) ...)))."""

import re
from collections.abc import Iterator
from pathlib import Path

from recognizer.corpus.records import Entry, Found, attempt, check_points, ink_entry
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

_POINT = r"\(\s*+([^\s()]++)\s++([^\s()]++)\s*+\)"
_STROKE = rf"\((?:\s*+{_POINT})*+\s*+\)"
_STROKES = re.compile(rf"\(\s*+strokes((?:\s*+{_STROKE})*+)\s*+\)")
_LABEL = re.compile(r"\(\s*+value\s++(\S+?)\s*+\)")


def read_zinnia(path: Path) -> Iterator[Found]:
    text = re.sub(r"(?m)^;.*", "", read_text(path))
    head, *characters = re.split(r"(?=\(\s*+character\b)", text)
    line = 1 + head.count("\n")
    for character in characters:
        yield attempt(f"{path}:{line}", _entry, character)
        line += character.count("\n")


def _entry(source: str, character: str) -> Entry:
    check_points(character.count("(") // 2)
    if not (match := _STROKES.search(character)):
        raise InputError("expected (strokes ((x y) (x y) ...) ...), with every bracket closed")
    strokes = [re.findall(_POINT, stroke[0]) for stroke in re.finditer(_STROKE, match[1])]
    label = _LABEL.search(character)
    return ink_entry(source, strokes, label[1] if label else None)
