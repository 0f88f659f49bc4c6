"""UNIPEN 1.0: keywords that start with a dot, pen components, and segments that label them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.records import Entry, Found, attempt, check_points, ink_entry
from recognizer.corpus.text import check_size, read_text
from recognizer.errors import InputError

_STATEMENT = re.compile(r"^\.([A-Z][A-Z_0-9]*)", re.MULTILINE)
_SEGMENT = re.compile(r'\s*(\S+)(?:\s+(\d[\d:,-]*|\?))?[^"]*+(?:"((?:[^\\]|\\.)*)")?', re.DOTALL)
_SPAN = re.compile(r"(\d{1,9})(?::(\d{1,9}))?(?:-(\d{1,9})(?::(\d{1,9}))?)?")
_ESCAPES = {"t": "\t", "n": "\n"}


@dataclass(frozen=True)
class _Component:
    points: np.ndarray  # (points, 2)
    down: bool
    writer: str | None


@dataclass
class _Segment:
    source: str
    level: str
    spans: str | None
    label: str | None
    components: list[_Component]  # of its set, which may still grow
    writer: str | None = None


@dataclass
class _Parser:
    """The state that declarations set, for a file and all that it includes."""

    path: Path
    root: Path
    coordinates: list[str] = field(default_factory=lambda: ["X", "Y"])
    units: dict[str, float] = field(default_factory=dict)
    hierarchy: list[str] = field(default_factory=list)
    writer: str | None = None
    components: list[_Component] = field(default_factory=list)
    segments: list[_Segment] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)

    def read(self, path: Path) -> None:
        if len(self.sizes) > limits.INCLUDES:
            raise InputError(f"over the limit of {limits.INCLUDES} included files; is it a loop?")
        self.sizes.append(path.stat().st_size)
        check_size(sum(self.sizes), limits.FILE_BYTES)
        # The format predates UTF-8: only bytes that end up in a label have to be valid.
        head, *parts = _STATEMENT.split(read_text(path, "surrogateescape"))
        line, previous = 1 + head.count("\n"), ""
        for keyword, body in zip(parts[::2], parts[1::2], strict=True):
            try:
                self._apply(keyword, body, previous, path, line)
            except InputError as error:
                if keyword == "INCLUDE":
                    raise
                where = "" if path == self.path else f" of {path}"
                raise InputError(f"line {line}{where}: {error}") from None
            line, previous = line + body.count("\n"), keyword

    def _apply(self, keyword: str, body: str, previous: str, path: Path, line: int) -> None:
        if keyword in ("PEN_DOWN", "PEN_UP"):
            check_points(body.count("\n") // 2)  # Refuse a huge stroke before it is split up.
        words = body.split()
        if keyword in ("PEN_DOWN", "PEN_UP"):
            if words:  # Empty components are not numbered.
                down = keyword == "PEN_DOWN"
                self.components.append(_Component(self._points(words), down, self.writer))
        elif keyword == "SEGMENT":
            if not (match := _SEGMENT.match(body)):
                raise InputError(".SEGMENT is empty")
            level, spans, label = match.groups()
            label = label and re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), label)
            self.segments.append(_Segment(f"{path}:{line}", level, spans, label, self.components))
        elif keyword == "COMMENT":
            self._comment(words, previous)
        elif keyword == "COORD":
            if not {"X", "Y"} <= set(words):
                raise InputError(".COORD must name X and Y")
            self.coordinates = words
        elif re.fullmatch("[XY]_POINTS_PER_(INCH|MM)", keyword):
            if words and re.fullmatch(r"[1-9]\d{0,8}(\.\d*)?", words[0]):
                self.units[keyword[0]] = float(words[0]) * (25.4 if keyword[-1] == "M" else 1)
        elif keyword == "HIERARCHY":
            self.hierarchy = words
        elif keyword == "WRITER_ID":
            self.writer = " ".join(words)
        elif keyword == "START_SET":  # Components are numbered from 0 again.
            self.components = []
        elif keyword == "INCLUDE":
            self._include(body.strip().strip('"'), path)

    def _comment(self, words: list[str], previous: str) -> None:
        """Some files follow a segment with its label, writer and index, in place of .WRITER_ID."""
        numbers = len(words) == 3 and all(map(str.isdecimal, words))
        if previous == "SEGMENT" and numbers and words[0] == self.segments[-1].label:
            # Each file numbers its own writers from 1.
            self.segments[-1].writer = f"{self.path.name}/{words[1]}"

    def _points(self, words: list[str]) -> np.ndarray:
        try:
            table = np.array(words, dtype=np.float64).reshape(-1, len(self.coordinates))
        except ValueError:
            names = " ".join(self.coordinates)
            raise InputError(f"each point must be numbers for {names} (see .COORD)") from None
        points = table[:, [self.coordinates.index("X"), self.coordinates.index("Y")]]
        if len(self.units) == 2:
            points[:, 1] *= self.units["X"] / self.units["Y"]
        return points

    def _include(self, name: str, includer: Path) -> None:
        """Look beside the includer, then in the `include` folder of a UNIPEN distribution."""
        homes = [self.root.resolve(), *_include_folders(self.path)]
        if name.isprintable():
            for folder in (includer.parent, *homes):
                file = (folder / name).resolve()
                if any(map(file.is_relative_to, homes)) and file.is_file():
                    return self.read(file)
        return self.missing.append(name)


def _include_folders(path: Path) -> list[Path]:
    """A distribution has `data` and `include` side by side."""
    parents = path.resolve().parents
    return [parent.parent / "include" for parent in parents if parent.name in ("data", "include")]


def read_unipen(path: Path, root: Path | None) -> Iterator[Found]:
    """The segments of the finest level, or all the ink as one sample if there are none."""
    parser = _Parser(path, root or path.parent)
    parser.read(path)
    if not parser.segments:
        strokes = [component.points for component in parser.components if component.down]
        yield attempt(str(path), ink_entry, strokes, None, parser.writer, True)
        return
    levels = dict.fromkeys(segment.level for segment in parser.segments)
    ranked = [level for level in parser.hierarchy if level in levels]
    # Levels below the character, such as strokes, are not things to recognise.
    if "CHARACTER" in levels or ranked:
        levels = {"CHARACTER" if "CHARACTER" in levels else ranked[-1]: None}
    for segment in parser.segments:
        if segment.level in levels:
            yield attempt(segment.source, _entry, segment, parser)


def _entry(source: str, segment: _Segment, parser: _Parser) -> Entry:
    strokes, writer, count = [], segment.writer, 0
    for span in (segment.spans or "?").split(","):
        if not (match := _SPAN.fullmatch(span)):
            raise InputError(f"the segment must name its components, as in 3-5, not {span!r}")
        first, last = int(match[1]), int(match[3] or match[1])
        if not first <= last < len(segment.components):
            hint = "".join(f"; .INCLUDE {name} is not in the corpus" for name in parser.missing)
            raise InputError(
                f"the segment names components {span} of {len(segment.components)}{hint}"
            )
        for index in range(first, last + 1):
            component = segment.components[index]
            start = int(match[2]) if match[2] and index == first else None
            stop = int(match[4]) + 1 if match[4] and index == last else None
            count += len(component.points[start:stop]) or 1
            check_points(count)
            if component.down:
                strokes.append(component.points[start:stop])
                writer = writer or component.writer
    return ink_entry(source, strokes, segment.label, writer, y_up=True)
