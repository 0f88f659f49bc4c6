"""InkML (W3C Recommendation, 2011): contexts, trace groups, and references to them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.ink.inkml_traces import Layout, read_layout, read_transform
from recognizer.corpus.ink.inkml_views import Piece, Tree, count_nodes, distinct_pieces, viewed
from recognizer.corpus.ink.strokes import inked_runs
from recognizer.corpus.records import Entry, Found, attempt, check_points, ink_entry
from recognizer.errors import InputError

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_INK_TAGS = ("trace", "traceGroup", "traceView")
_LABEL_TYPES = ("truth", "label", "transcription")
_WRITER_TYPES = ("writer", "writerid")


def read_inkml(path: Path, root: Element) -> Iterator[Found]:
    """The innermost labelled trace groups, or all the ink as one sample if there are none."""
    if root.find(".//canvas//channel[@orientation='-ve']") is not None:
        raise InputError("its canvas has a reversed axis; export the ink on a plain canvas")
    document = _Document(root)

    def entry(source: str, element: Element, writer: str | None) -> Entry:
        strokes, y_up = document.strokes(element)
        found = ink_entry(source, strokes, _annotation(element, *_LABEL_TYPES), writer)
        return replace(found, y_up=y_up)

    writer = _annotation(root, *_WRITER_TYPES)
    groups = _labelled_groups(root, writer)
    for index, group in enumerate(groups, 1):
        yield attempt(f"{path}#{index}", entry, *group)
        document.check_work()
    if not groups:
        yield attempt(str(path), entry, root, writer)


def _annotation(element: Element, *types: str) -> str | None:
    notes = {note.get("type", "").lower(): note.text for note in element.findall("annotation")}
    return next((text.strip() for kind in types if (text := notes.get(kind))), None)


def _labelled_groups(parent: Element, writer: str | None) -> list[tuple[Element, str | None]]:
    """Each with the writer that it, or the nearest group around it, names."""
    groups = []
    for child in parent:
        if child.tag in ("traceGroup", "traceView"):
            own = _annotation(child, *_WRITER_TYPES) or writer
            labelled = [(child, own)] if _annotation(child, *_LABEL_TYPES) else []
            groups += _labelled_groups(child, own) or labelled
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
        self._decoded: dict[Element, tuple[np.ndarray, np.ndarray]] = {}
        self._selected_from: dict[Element, Tree] = {}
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
        pieces = distinct_pieces(self._tree(element, 0))
        check_points(sum(len(piece.points) for piece in pieces))
        strokes = []
        for chain in self._chains(pieces):
            points, down = map(np.concatenate, zip(*map(self._cut, chain), strict=True))
            strokes += inked_runs(points, down)
        return strokes, any(self._layout(piece.trace).y_up for piece in pieces)

    def _chains(self, pieces: list[Piece]) -> list[list[Piece]]:
        """Join each continuation to the trace that it names, or else to the one before it."""
        chains: list[list[Piece]] = []
        homes: dict[Element, list[Piece]] = {}
        for piece in pieces:
            chain = None
            if piece.trace.get("continuation") in ("middle", "end") and not piece.points.start:
                prior = piece.trace.get("priorRef")
                chain = homes.get(self._target(prior)) if prior else next(reversed(chains), None)
            if chain is None:
                chains.append(chain := [])
            chain.append(piece)
            homes[piece.trace] = chain
        return chains

    def _tree(self, element: Element, depth: int) -> Tree:
        self._visits_left -= 1
        self.check_work()
        if depth > limits.NESTING:
            raise InputError("its trace views refer to each other in a loop")
        if element.tag == "trace":
            return Piece(element, range(len(self._points(element)[0])))
        if reference := element.get("traceDataRef"):
            target = self._target(reference)
            if element.get("from") is None and element.get("to") is None:
                return self._tree(target, depth + 1)
            # Many views may each take a little of one large group, which is walked only once.
            if target not in self._selected_from:
                self._selected_from[target] = self._tree(target, depth + 1)
            selection = viewed(self._selected_from[target], element)
            self._visits_left -= count_nodes(selection)
            return selection
        return [self._tree(child, depth + 1) for child in element if child.tag in _INK_TAGS]

    def _layout(self, trace: Element) -> Layout:
        return self._layouts.get(trace, Layout())

    def _points(self, trace: Element) -> tuple[np.ndarray, np.ndarray]:
        """(points, 2), and (points,) whether each is ink."""
        if trace not in self._decoded:
            points = self._layout(trace).points(trace.text or "")
            self._decoded[trace] = points, self._layout(trace).touching(trace, len(points))
        return self._decoded[trace]

    def _cut(self, piece: Piece) -> list[np.ndarray]:
        return [each[piece.points.start : piece.points.stop] for each in self._points(piece.trace)]
