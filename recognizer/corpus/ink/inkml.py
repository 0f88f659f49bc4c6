"""InkML (W3C Recommendation, 2011): contexts, trace groups, and references to them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.ink.inkml_traces import Layout, read_layout, read_transform
from recognizer.corpus.records import Entry, Found, attempt, check_points, ink_entry
from recognizer.errors import InputError

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_INK_TAGS = ("trace", "traceGroup", "traceView")
_LABEL_TYPES = ("truth", "label", "transcription")


def read_inkml(path: Path, root: Element) -> Iterator[Found]:
    """The innermost labelled trace groups, or all the ink as one sample if there are none."""
    if root.find(".//canvas//channel[@orientation='-ve']") is not None:
        raise InputError("its canvas has a reversed axis; export the ink on a plain canvas")
    document = _Document(root)
    writer = _annotation(root, "writer", "writerid")

    def entry(source: str, element: Element) -> Entry:
        label = _annotation(element, *_LABEL_TYPES)
        strokes, y_up = document.strokes(element)
        found = ink_entry(source, strokes, label, _annotation(element, "writer") or writer)
        return replace(found, y_up=y_up)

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
        self._contexts: dict[Element, Layout] = {}
        self._layouts: dict[Element, Layout] = {}
        self._decoded: dict[Element, np.ndarray] = {}
        # References can name the same ink over and over; real files do so a few times.
        self._visits_left = 1000 + 20 * sum(1 for _ in root.iter())
        self._assign_layouts(root, Layout())

    def check_work(self) -> None:
        if self._visits_left < 0:
            raise InputError("its references repeat the same ink without end")

    def _target(self, reference: str) -> Element:
        """Only what is in this document: a reference to another is never opened."""
        if (element := self._by_id.get(reference.removeprefix("#"))) is None:
            raise InputError(f"the reference {reference!r} is to nothing in this file")
        return element

    def _assign_layouts(self, parent: Element, current: Layout) -> None:
        for child in parent:
            if child.tag == "traceFormat" and parent.tag == "ink":
                current = replace(read_layout(child, None), transform=current.transform)
            elif child.tag == "context" and parent.tag == "ink":
                current = self._context(child, current)
            elif child.tag in (*_INK_TAGS, "definitions"):
                self._layouts[child] = self._inherited(child, current)
                self._assign_layouts(child, self._layouts[child])

    def _inherited(self, element: Element, current: Layout, depth: int = 0) -> Layout:
        reference = element.get("contextRef")
        if not reference:
            return current
        if reference == "#DefaultContext":
            return Layout()
        return self._context(self._target(reference), Layout(), depth + 1)

    def _context(self, context: Element, current: Layout, depth: int = 0) -> Layout:
        if depth > limits.NESTING:
            raise InputError("its contexts refer to each other in a loop")
        if context not in self._contexts:
            source = self._part(context, "inkSource")
            channels = self._part(context, "traceFormat")
            if channels is None and source is not None:
                channels = source.find("traceFormat")
            layout = self._inherited(context, current, depth)
            if channels is not None:
                layout = replace(read_layout(channels, source), transform=layout.transform)
            if (transform := self._part(context, "canvasTransform")) is not None:
                layout = replace(layout, transform=read_transform(transform))
            self._contexts[context] = layout
        return self._contexts[context]

    def _part(self, context: Element, tag: str) -> Element | None:
        reference = context.get(f"{tag}Ref")
        if reference in ("#DefaultTraceFormat", "#DefaultCanvasTransform"):
            return Element(tag)
        return self._target(reference) if reference else context.find(tag)

    def strokes(self, element: Element) -> tuple[list[np.ndarray], bool]:
        """The strokes with y down, and whether they were recorded with y up."""
        strokes: list[list[np.ndarray]] = []
        count, y_up = 0, False
        for trace, points in self._traces(element, 0):
            count += len(points)
            check_points(count)
            if strokes and trace.get("continuation") in ("middle", "end"):
                strokes[-1].append(points)
            else:
                strokes.append([points])
            y_up |= self._layouts.get(trace, Layout()).y_up
        return [np.concatenate(parts) for parts in strokes], y_up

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
            self._decoded[trace] = self._layouts.get(trace, Layout()).points(trace.text or "")
        return self._decoded[trace]


def _selection(view: Element) -> slice:
    """A view's `from` and `to` count from 1 and include both ends."""
    first, last = view.get("from", "1"), view.get("to")
    if not all(re.fullmatch(r"[1-9]\d{0,8}", index) for index in (first, last or "1")):
        raise InputError(f"a traceView from {first!r} to {last!r} needs plain indexes from 1")
    return slice(int(first) - 1, int(last) if last else None)
