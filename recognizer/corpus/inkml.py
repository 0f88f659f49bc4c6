"""InkML (W3C Recommendation, 2011): contexts, channels, difference coding and trace groups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.records import Entry, Found, attempt, check_points, ink_entry
from recognizer.errors import InputError

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_INK_TAGS = ("trace", "traceGroup", "traceView")
_LABEL_TYPES = ("truth", "label", "transcription")
_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72, "himetric": 0.01}
# A value needs no space before it if its prefix or sign shows where it starts.
_VALUE = re.compile(
    r"""\s*+([!'"]?)\s*+([-+]?\s*+(?:\#[\dA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|[TF*?])"""
)
_ORDERS = {"!": 0, "'": 1, '"': 2}


@dataclass(frozen=True)
class _Layout:
    """Where X and Y stand among a point's values, and what brings each to a common scale."""

    places: tuple[int, ...] = (0, 1)
    scales: tuple[float, ...] = (1.0, 1.0)


def read_inkml(path: Path, root: Element) -> Iterator[Found]:
    """The innermost labelled trace groups, or all the ink as one sample if there are none."""
    document = _Document(root)
    writer = _annotation(root, "writer", "writerid")

    def entry(source: str, element: Element) -> Entry:
        label = _annotation(element, *_LABEL_TYPES)
        strokes = document.strokes(element)
        return ink_entry(source, strokes, label, _annotation(element, "writer") or writer)

    groups = _labelled_groups(root)
    for index, group in enumerate(groups, 1):
        yield attempt(f"{path}#{index}", entry, group)
        document.check_work()
    if not groups:
        yield attempt(str(path), entry, root)


def _annotation(element: Element, *types: str) -> str | None:
    notes = {note.get("type", "").lower(): note.text for note in element.findall("annotation")}
    return next((text.strip() for kind in types if (text := notes.get(kind))), None)


def _labelled_groups(parent: Element) -> list[Element]:
    groups = []
    for child in parent:
        if child.tag in ("traceGroup", "traceView"):
            labelled = [child] if _annotation(child, *_LABEL_TYPES) else []
            groups += _labelled_groups(child) or labelled
    return groups


class _Document:
    def __init__(self, root: Element) -> None:
        self._by_id = {
            name: element
            for element in root.iter()
            if (name := element.get(_XML_ID) or element.get("id"))
            # CROHME numbers its groups and its traces alike, and refers only to the traces.
            if element.tag != "trace"
        } | {trace.get(_XML_ID) or trace.get("id", ""): trace for trace in root.iter("trace")}
        self._contexts: dict[Element, _Layout] = {}
        self._layouts: dict[Element, _Layout] = {}
        self._decoded: dict[Element, np.ndarray] = {}
        # References can name the same ink over and over; real files do so a few times.
        self._visits_left = 1000 + 20 * sum(1 for _ in root.iter())
        self._assign_layouts(root, _Layout())

    def check_work(self) -> None:
        if self._visits_left < 0:
            raise InputError("its references repeat the same ink without end")

    def _target(self, reference: str) -> Element:
        """Only what is in this document: a reference to another is never opened."""
        if (element := self._by_id.get(reference.removeprefix("#"))) is None:
            raise InputError(f"the reference {reference!r} is to nothing in this file")
        return element

    def _assign_layouts(self, parent: Element, current: _Layout) -> None:
        for child in parent:
            if child.tag == "traceFormat" and parent.tag == "ink":
                current = _layout(child, None)
            elif child.tag == "context" and parent.tag == "ink":
                current = self._context(child, current)
            elif child.tag in (*_INK_TAGS, "definitions"):
                self._layouts[child] = self._inherited(child, current)
                self._assign_layouts(child, self._layouts[child])

    def _inherited(self, element: Element, current: _Layout, depth: int = 0) -> _Layout:
        reference = element.get("contextRef")
        if not reference:
            return current
        if reference == "#DefaultContext":
            return _Layout()
        return self._context(self._target(reference), _Layout(), depth + 1)

    def _context(self, context: Element, current: _Layout, depth: int = 0) -> _Layout:
        if depth > limits.NESTING:
            raise InputError("its contexts refer to each other in a loop")
        if context not in self._contexts:
            source = self._part(context, "inkSource")
            channels = self._part(context, "traceFormat")
            if channels is None and source is not None:
                channels = source.find("traceFormat")
            if channels is None:
                self._contexts[context] = self._inherited(context, current, depth)
            else:
                self._contexts[context] = _layout(channels, source)
        return self._contexts[context]

    def _part(self, context: Element, tag: str) -> Element | None:
        reference = context.get(f"{tag}Ref")
        if reference == "#DefaultTraceFormat":
            return Element(tag)
        return self._target(reference) if reference else context.find(tag)

    def strokes(self, element: Element) -> list[np.ndarray]:
        strokes: list[np.ndarray] = []
        count = 0
        for trace, points in self._traces(element, 0):
            count += len(points)
            check_points(count)
            if strokes and trace.get("continuation") in ("middle", "end"):
                strokes[-1] = np.concatenate([strokes[-1], points])
            else:
                strokes.append(points)
        return strokes

    def _traces(self, element: Element, depth: int) -> Iterator[tuple[Element, np.ndarray]]:
        self._visits_left -= 1
        self.check_work()
        if depth > limits.NESTING:
            raise InputError("its trace views refer to each other in a loop")
        if element.tag == "trace":
            if element.get("type") != "penUp":
                yield element, self._points(element)
        elif reference := element.get("traceDataRef"):
            target, chosen = self._target(reference), _selection(element)
            if target.tag == "trace":
                yield target, self._points(target)[chosen]
            elif chosen == slice(0, None):
                yield from self._traces(target, depth + 1)
            else:
                for part in [child for child in target if child.tag in _INK_TAGS][chosen]:
                    yield from self._traces(part, depth + 1)
        else:
            for child in element:
                if child.tag in _INK_TAGS:
                    yield from self._traces(child, depth + 1)

    def _points(self, trace: Element) -> np.ndarray:
        if trace not in self._decoded:
            layout = self._layouts.get(trace, _Layout())
            self._decoded[trace] = decode_trace(trace.text or "", layout.places) * layout.scales
        return self._decoded[trace]


def _selection(view: Element) -> slice:
    """A view's `from` and `to` count from 1 and include both ends."""
    first, last = view.get("from", "1"), view.get("to")
    if not all(re.fullmatch(r"[1-9]\d{0,8}", index) for index in (first, last or "1")):
        raise InputError(f"a traceView from {first!r} to {last!r} needs plain indexes from 1")
    return slice(int(first) - 1, int(last) if last else None)


def _layout(trace_format: Element, source: Element | None) -> _Layout:
    channels = trace_format.findall("channel")
    if not channels:
        return _Layout()
    names = [channel.get("name", "").upper() for channel in channels]
    if not {"X", "Y"} <= set(names):
        raise InputError("a traceFormat has no X and Y channels")
    places = (names.index("X"), names.index("Y"))
    return _Layout(places, tuple(_scale(channels[place], source) for place in places))


def _scale(channel: Element, source: Element | None) -> float:
    """Millimetres a step, where the file says. Tablets often differ between X and Y."""
    sign = -1.0 if channel.get("orientation") == "-ve" else 1.0
    for item in () if source is None else source.iter("channelProperty"):
        if (item.get("channel"), item.get("name")) == (channel.get("name"), "resolution"):
            value = item.get("value", "")
            if re.fullmatch(r"\d{1,9}(\.\d{0,20})?", value) and float(value):
                unit = item.get("units", "").removeprefix("1/")
                return sign * _MILLIMETRES.get(unit, 1) / float(value)
    return sign * _MILLIMETRES.get(channel.get("units", ""), 1)


def decode_trace(text: str, places: tuple[int, ...]) -> np.ndarray:
    """(points, len(places)): the chosen channels of a trace, with differences summed up."""
    check_points(text.count(","))
    rows = [_values(point, max(places) + 1) for point in text.split(",") if point.strip()]
    return np.array([_channel([row[place] for row in rows]) for place in places]).T


def _values(point: str, count: int) -> list[tuple[str, str]]:
    """The prefix and the text of a point's first `count` values."""
    values, position = [], 0
    for _ in range(count):
        if not (match := _VALUE.match(point, position)):
            raise InputError(f"the point {point.strip()[:40]!r} lacks a number for X or Y")
        values.append((match[1], "".join(match[2].split())))
        position = match.end()
    return values


def _channel(values: list[tuple[str, str]]) -> list[float]:
    """A prefix says whether values are positions, first or second differences, until the next."""
    order = 0
    positions: list[float] = []
    position = velocity = acceleration = 0.0
    for prefix, text in values:
        order = _ORDERS.get(prefix, order)
        if text == "*":
            value = (position, velocity, acceleration)[order]
        elif text in "TF?":
            raise InputError(f"X and Y must be numbers, not {text!r}")
        else:
            value = float(int(text.replace("#", "")[:200], 16) if "#" in text else text)
        step = (value - position, value, velocity + value)[order]
        position = position + step if order else value
        velocity, acceleration = (step, step - velocity) if positions else (0.0, 0.0)
        positions.append(position)
    return positions
