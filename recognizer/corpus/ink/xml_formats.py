"""Ink in XML: Tegaki and Tomoe characters, $-family gestures, and the way in to InkML."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from recognizer.corpus.ink.inkml import read_inkml
from recognizer.corpus.markup import parse_xml
from recognizer.corpus.records import Entry, Found, attempt, ink_entry
from recognizer.errors import InputError


def read_xml(path: Path) -> Iterator[Found]:
    root = parse_xml(path)
    if root.tag == "ink":
        yield from read_inkml(path, root)
        return
    for tag, read in (("character", _character), ("Gesture", _gesture)):
        if elements := list(root.iter(tag)):
            for index, element in enumerate(elements, 1):
                yield attempt(f"{path}#{index}" if len(elements) > 1 else str(path), read, element)
            return
    raise InputError(f"XML that starts with <{root.tag}> is not InkML, Tegaki or a $-family log")


def _character(source: str, character: Element) -> Entry:
    strokes = [_points(stroke, "point", "xy") for stroke in character.iter("stroke")]
    return ink_entry(source, strokes, character.findtext("utf8", "").strip())


def _gesture(source: str, gesture: Element) -> Entry:
    strokes = [_points(stroke, "Point", "XY") for stroke in gesture.findall("Stroke") or [gesture]]
    # The name ends in the take: "H~01" in $N's logs, and "arrow01" with Number="1" in $1's.
    label = re.sub(r"~\d+$", "", gesture.get("Name", ""))
    if take := gesture.get("Number"):
        label = label.removesuffix(take.zfill(2)) or label
    return ink_entry(source, strokes, label, gesture.get("Subject"))


def _points(stroke: Element, tag: str, axes: str) -> list[list[float]]:
    # Programs that write these by hand use their own locale's decimal mark.
    try:
        return [
            [float(point.attrib[axis].replace(",", ".")) for axis in axes]
            for point in stroke.iter(tag)
        ]
    except (KeyError, ValueError):
        raise InputError(f"each <{tag}> must have numbers as {axes[0]} and {axes[1]}") from None
