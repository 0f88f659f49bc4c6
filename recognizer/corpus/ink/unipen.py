"""UNIPEN 1.0: keywords that start with a dot, pen components, and segments that label them."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.records import Entry, Found, attempt, check_points, ink_entry
from recognizer.corpus.text import check_size, read_text
from recognizer.errors import InputError

logger = logging.getLogger(__name__)

_STATEMENT = re.compile(r"^\.([A-Z][A-Z_0-9]*)", re.MULTILINE)
_SEGMENT = re.compile(r'\s*(\S+)(?:\s+([\d:,-]+|\?))?([^"]*+)(?:"((?:[^\\]|\\.)*)")?', re.DOTALL)
_PLACE = r"(?:(\d{1,9})(?::(\d{1,9}))?)?"
_SPAN = re.compile(rf"(?=.){_PLACE}(?:(-){_PLACE})?")
# Parts of a character are not things to recognise, unless a file marks nothing else.
_PARTS = re.compile(r".*STROKES?|DIACRITICALS?|COMPONENTS?|RADICALS?|LIGATURES?")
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
    illegible: bool
    position: int  # how many of those came before it
    follower: "_Segment | None" = None  # the next of its level and set
    leader: "_Segment | None" = None  # the first of its level and set, if that is another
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
    latest: dict[str, _Segment] = field(default_factory=dict)  # of each level, in this set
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
            self._segment(f"{path}:{line}", body)
        elif keyword == "COMMENT":
            self._comment(words, previous)
        elif keyword == "COORD":
            if not {"X", "Y"} <= set(words):
                raise InputError(".COORD must name X and Y")
            self.coordinates = words
        elif re.fullmatch("[XY]_POINTS_PER_(INCH|MM)", keyword):
            if words and re.fullmatch(r"\+?(?=.*[1-9])\d{0,9}(\.\d{0,20})?", words[0]):
                self.units[keyword[0]] = float(words[0]) * (25.4 if keyword[-1] == "M" else 1)
        elif keyword == "HIERARCHY":
            self.hierarchy = body.upper().split()
        elif keyword == "WRITER_ID":
            self.writer = None if words == ["?"] else " ".join(words)
        elif keyword == "START_SET":  # Components are numbered from 0 again.
            self.components, self.latest = [], {}
        elif keyword == "INCLUDE":
            self._include(body.strip().strip('"'), path)

    def _segment(self, source: str, body: str) -> None:
        if not (match := _SEGMENT.match(body)):
            raise InputError(".SEGMENT is empty")
        level, spans, quality, label = match.groups()
        if quality.strip()[:1] in tuple(",-0123456789"):
            raise InputError("a segment's components must be written without spaces, as in 0-2,5")
        if label:
            label = re.sub(r"\\(.)|[\t\n]", lambda m: _ESCAPES.get(m[1], m[1] or " "), label)
        illegible = "BAD" in quality.upper().split()
        segment = _Segment(
            source, level.upper(), spans, label, self.components, illegible, len(self.components)
        )
        if before := self.latest.get(segment.level):
            before.follower, segment.leader = segment, before.leader or before
        self.latest[segment.level] = segment
        self.segments.append(segment)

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
        points = table.take([self.coordinates.index("X"), self.coordinates.index("Y")], axis=1)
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
    """The legible segments of one level, or all the ink as one sample if there are none."""
    parser = _Parser(path, root or path.parent)
    parser.read(path)
    if not parser.segments:
        strokes = [component.points for component in parser.components if component.down]
        yield attempt(str(path), ink_entry, strokes, None, parser.writer, True)
        return
    level = _level_of_samples(parser)
    segments = [segment for segment in parser.segments if segment.level == level]
    legible = [segment for segment in segments if not segment.illegible]
    if not legible:
        raise InputError("every segment is marked BAD, which means illegible")
    if left_out := len(segments) - len(legible):
        logger.warning("%s: left out %d segment(s) marked BAD", path, left_out)
    for segment in legible:
        yield attempt(segment.source, _entry, segment, parser)


def _level_of_samples(parser: _Parser) -> str:
    """Characters, or else the finest level that is not a part of one."""
    counts = Counter(segment.level for segment in parser.segments)
    if "CHARACTER" in counts:
        return "CHARACTER"
    levels = [level for level in counts if not _PARTS.fullmatch(level)] or list(counts)
    ranked = [level for level in parser.hierarchy if level in levels]
    return ranked[-1] if ranked else max(levels, key=counts.__getitem__)


def _implied_span(segment: _Segment) -> str:
    """A segment need not name its components if it is alone, or if each stands before its own."""
    if not segment.leader and not segment.follower:
        return "-"
    stop = segment.follower.position if segment.follower else len(segment.components)
    if (segment.leader or segment).position or stop == segment.position:
        raise InputError("the segment must name its components, as in 3-5")
    return f"{segment.position}-{stop - 1}"


def _entry(source: str, segment: _Segment, parser: _Parser) -> Entry:
    strokes, writer, count = [], segment.writer, 0
    spans = segment.spans if segment.spans and segment.spans != "?" else _implied_span(segment)
    for span in spans.split(","):
        if not (match := _SPAN.fullmatch(span)):
            raise InputError(f"the segment must name its components, as in 3-5, not {span!r}")
        first = int(match[1] or 0)
        last = int(match[4] or len(segment.components) - 1) if match[3] else first
        if not first <= last < len(segment.components):
            hint = "".join(f"; .INCLUDE {name} is not in the corpus" for name in parser.missing)
            raise InputError(
                f"the segment names components {span} of {len(segment.components)}{hint}"
            )
        for index in range(first, last + 1):
            component = segment.components[index]
            start = int(match[2]) if match[2] and index == first else None
            stop = int(match[5]) + 1 if match[5] and index == last else None
            count += len(component.points[start:stop]) or 1
            check_points(count)
            if component.down:
                strokes.append(component.points[start:stop])
                writer = writer or component.writer
    return ink_entry(source, strokes, segment.label, writer, y_up=True)
