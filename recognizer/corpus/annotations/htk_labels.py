"""HTK label files: a line for each label, with times in units of 100 ns."""

import re
from dataclasses import replace
from pathlib import Path

from recognizer.corpus.annotations.audacity import audacity_tiers
from recognizer.corpus.annotations.tiers import Interval, Tier
from recognizer.corpus.tables.delimited import HEADER_WITHIN_ROWS
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

_UNITS_A_SECOND = 10**7
_SHORTEST_RECORDING = 0.05  # seconds; labels that all end sooner count in some other unit
_LINE = re.compile(r"\s*(\d{1,15}(?:[.,]\d*)?)\s+(\d{1,15}(?:[.,]\d*)?)(?:\s+(.*))?")
# HTK's strings are in either kind of quote, or bare, and a backslash escapes any character.
_FIELD = re.compile(r"""(["'])((?:(?!\1)[^\\]|\\.)*+)\1(?!\S)|((?:\\.|\S)+)""")
_SCORE = re.compile(r"[-+]?(\d++\.?\d*|\.\d+)([eE][-+]?\d+)?")


def is_htk_labels(text: str) -> bool:
    """A .lab file with no times is a transcript."""
    return any(map(_LINE.fullmatch, text.lstrip().split("\n")[:HEADER_WITHIN_ROWS]))


def read_htk_labels(path: Path) -> list[Tier]:
    """The levels, as tiers '1', '2' and so on. Of alternative transcriptions, the first."""
    lines = read_text(path).replace("\ufeff", "").partition("\n///")[0].split("\n")
    matches = [_LINE.fullmatch(line.rstrip()) for line in lines]
    rows = [(m[1].replace(",", "."), m[2].replace(",", "."), m[3] or "") for m in matches if m]
    # WaveSurfer and others write seconds into files of the same name, with spaces in labels.
    if any("." in start + end for start, end, _ in rows) and float(rows[-1][1]) < 10**5:
        return audacity_tiers("\n".join(lines))
    for number, (line, match) in enumerate(zip(lines, matches, strict=True), 1):
        if line.strip() and not match:
            raise InputError(f"line {number} is not a start, an end and a label")
    levels: dict[int, list[Interval]] = {}
    for first, last, text in rows:
        start, end = float(first) / _UNITS_A_SECOND, float(last) / _UNITS_A_SECOND
        names = _names(text)
        for level, name in enumerate(names):
            levels.setdefault(level, []).append(Interval(name, start, end))
        # A higher label is written once, and lasts until the next of its level.
        for level in range(max(len(names), 1), len(levels)):
            levels[level][-1] = replace(levels[level][-1], end=end)
    if levels and max(interval.end for interval in levels[0]) < _SHORTEST_RECORDING:
        raise InputError("its times are too small for HTK's units of 100 ns; give seconds as 1.0")
    return [Tier(str(level + 1) if len(levels) > 1 else "", levels[level]) for level in levels]


def _names(text: str) -> list[str]:
    """The label of each level. A number after a label is its score."""
    names, may_be_score = [], False
    for _, quoted, bare in _FIELD.findall(text):
        is_score = may_be_score and _SCORE.fullmatch(bare)
        if not is_score:
            names.append(_unescaped(quoted or bare))
        may_be_score = not is_score
    return names


def _unescaped(name: str) -> str:
    """HTK writes each byte that is not ASCII as a backslash and three octal digits."""

    def byte(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if match[1] else match[2]

    plain = re.sub(rb"\\(?:([0-3][0-7]{2})|(.))", byte, name.encode())
    return plain.decode(errors="surrogateescape")
