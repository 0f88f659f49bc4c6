"""ELAN's annotation files (EAF)."""

import mimetypes
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from recognizer.corpus import limits
from recognizer.corpus.annotations.tiers import Interval, Tier, unused_names, without_overlaps
from recognizer.corpus.markup import parse_xml
from recognizer.errors import InputError
from recognizer.runtime.text import printable

# The elements that link a file, each with its attributes for the absolute and the relative URL.
_URLS = {
    "MEDIA_DESCRIPTOR": ("MEDIA_URL", "RELATIVE_MEDIA_URL"),
    "LINKED_FILE_DESCRIPTOR": ("LINK_URL", "RELATIVE_LINK_URL"),
}
_SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"


class Link(NamedTuple):
    """A linked recording: where it may be, and its time in seconds at the annotations' zero."""

    places: list[Path]
    origin: float


def read_links(path: Path) -> list[Link]:
    """The linked media, with sound before video. Nothing but a local file is ever opened."""
    status = path.stat()
    return _links(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=4096)
def _links(path: Path, version: tuple[int, ...]) -> list[Link]:
    """Each recording of a folder looks for its file among all of them, which are parsed once."""
    media = parse_xml(path).iter("MEDIA_DESCRIPTOR")
    ordered = sorted(media, key=lambda each: not each.get("MIME_TYPE", "").startswith("audio"))
    return [_link(descriptor, path.parent) for descriptor in ordered]


def _link(descriptor: Element, folder: Path) -> Link:
    urls = [descriptor.get(key, "") for key in reversed(_URLS[descriptor.tag])]
    names = [_local_path(form) for url in urls if url for form in (url, unquote(url))]
    relative = [name for name in names if not name.is_absolute()]
    # A folder that was copied elsewhere still names the place that it came from, so that is last.
    beside = [Path(name.name) for name in names]
    places = [folder / name for name in (*relative, *beside, *names)]
    try:
        return Link(places, int(descriptor.get("TIME_ORIGIN") or 0) / 1000)
    except ValueError:
        raise InputError("a TIME_ORIGIN is not a number of milliseconds") from None


def _local_path(url: str) -> Path:
    name = url.replace("\\", "/").removeprefix("file:")
    if name.startswith("/"):
        name = name.lstrip("/")  # Two slashes would name another machine on Windows.
        return Path(name if name[1:2] == ":" else f"/{name}")
    return Path(name)


def read_elan(path: Path, origin: float) -> list[Tier]:
    """The tiers, in the time of a recording that has that `origin`."""
    root = _document(path)
    try:
        times = {
            slot.get("TIME_SLOT_ID"): round(float(time) / 1000 + origin, 3)
            for slot in root.iter("TIME_SLOT")
            if (time := slot.get("TIME_VALUE"))
        }
    except ValueError:
        raise InputError("a TIME_VALUE is not a number of milliseconds") from None
    by_id = {each.get("ANNOTATION_ID"): each for each in root.iterfind("TIER/ANNOTATION/*")}
    # What shares its parent with others of its tier has only an unknown part of the parent's time.
    parents: dict[Element, Element | None] = {}
    for tier in root.iterfind("TIER"):
        referring = {each: each.get("ANNOTATION_REF") for each in tier.iter("REF_ANNOTATION")}
        children = Counter(referring.values())
        parents |= {each: by_id.get(to) for each, to in referring.items() if children[to] == 1}
    return [_tier(tier, times, parents) for tier in root.iterfind("TIER")]


def _document(path: Path) -> Element:
    root = parse_xml(path)
    if root.tag != "ANNOTATION_DOCUMENT" or (header := root.find("HEADER")) is None:
        raise InputError("this is not a file as ELAN saves it")
    if (units := header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise InputError(f"its times are in {units}, and only milliseconds are read")
    return root


def _tier(
    tier: Element, times: Mapping[str | None, float], parents: Mapping[Element, Element | None]
) -> Tier:
    intervals, untimed = [], []
    for annotation in tier.iterfind("ANNOTATION/*"):
        if not (text := annotation.findtext("ANNOTATION_VALUE", "")).strip():
            continue
        for _ in range(limits.NESTING):
            if (parent := parents.get(annotation)) is None:
                break
            annotation = parent
        start, end = (times.get(annotation.get(f"TIME_SLOT_REF{n}", "")) for n in (1, 2))
        if start is None or end is None:
            untimed.append(text)
        else:
            intervals.append(Interval(text, start, end, tier.get("PARTICIPANT")))
    intervals.sort(key=lambda interval: interval.start)
    plain = tier.find("ANNOTATION/REF_ANNOTATION") is None
    return Tier(tier.get("TIER_ID") or "unnamed", intervals, plain, untimed)


def elan_bytes(
    tiers: Mapping[str, Sequence[Interval]],
    recording: Path | None,
    folder: Path,
    original: Path | None,
    origin: float,
) -> bytes:
    """A file for `folder` with `tiers`, after those of the `original` if there is one.

    If the place of the `recording` is not known, the links stay as they are.
    """
    root = _document(original) if original else _blank_document()
    if recording:
        linked = _move_links(root, original.parent, folder) if original else []
        if recording.resolve() not in linked:
            _add_link(root, recording, folder, origin)
    shifted = {
        name: [
            replace(
                each, start=round(max(each.start - origin, 0), 3), end=round(each.end - origin, 3)
            )
            for each in intervals
            if each.end > origin  # The annotations cannot reach back before their zero.
        ]
        for name, intervals in tiers.items()
    }
    _add_tiers(root, without_overlaps(shifted, _values(root, "TIER_ID")))
    ElementTree.indent(root, "    ")
    return ElementTree.tostring(root, "UTF-8", xml_declaration=True)


def _blank_document() -> Element:
    date = datetime.now(UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE=date, FORMAT="2.8", VERSION="2.8")
    root.set(_SCHEMA_LOCATION, "http://www.mpi.nl/tools/elan/EAFv2.8.xsd")
    SubElement(root, "HEADER", TIME_UNITS="milliseconds")
    SubElement(root, "TIME_ORDER")
    return root


def _move_links(root: Element, home: Path, folder: Path) -> list[Path]:
    """Make the links that held from `home` hold from `folder`. Gives the files that are there."""
    found = []
    for descriptor in (each for each in root.iterfind("HEADER/*") if each.tag in _URLS):
        keys = _URLS[descriptor.tag]
        if file := next(filter(os.path.isfile, _link(descriptor, home).places), None):
            descriptor.attrib |= _urls(file, folder, keys)
            found.append(file.resolve())
        elif (url := descriptor.get(keys[1])) and not _local_path(url).is_absolute():
            # It is offline, and the link should hold when it is back.
            descriptor.set(keys[1], _urls(home / _local_path(url), folder, keys).get(keys[1], url))
    return found


def _add_link(root: Element, recording: Path, folder: Path, origin: float) -> None:
    """Link the recording after the other media, since the first is ELAN's master."""
    link = Element("MEDIA_DESCRIPTOR", _urls(recording, folder, _URLS["MEDIA_DESCRIPTOR"]))
    link.set("MIME_TYPE", mimetypes.guess_type(recording.name)[0] or "audio/*")
    if origin:
        link.set("TIME_ORIGIN", str(round(1000 * origin)))
    header = root.findall("HEADER")[0]
    header.insert(len(header.findall("MEDIA_DESCRIPTOR")), link)


def _urls(file: Path, folder: Path, keys: tuple[str, str]) -> dict[str, str]:
    # ELAN writes a path as it is, without a URL's escapes.
    urls = {keys[0]: unquote(file.resolve().as_uri())}
    if file.resolve().anchor == folder.resolve().anchor:
        relative = Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
        urls[keys[1]] = relative if relative.startswith("../") else f"./{relative}"
    return {key: printable(url) for key, url in urls.items()}


def _add_tiers(root: Element, tiers: Sequence[Tier]) -> None:
    if (order := root.find("TIME_ORDER")) is None:
        raise InputError("this is not a file as ELAN saves it")
    slots, annotations = _new_ids(root, "TIME_SLOT_ID", "ts"), _new_ids(root, "ANNOTATION_ID", "a")
    kind = next(unused_names("recognised", _values(root, "LINGUISTIC_TYPE_ID")))
    added = []
    for tier in tiers:
        added.append(Element("TIER", LINGUISTIC_TYPE_REF=kind, TIER_ID=tier.name))
        for each in tier.intervals:
            first, last = next(slots), next(slots)
            start = round(1000 * each.start)
            for slot, time in ((first, start), (last, max(round(1000 * each.end), start + 1))):
                SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time))
            annotation = SubElement(
                SubElement(added[-1], "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                {
                    "ANNOTATION_ID": next(annotations),
                    "TIME_SLOT_REF1": first,
                    "TIME_SLOT_REF2": last,
                },
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = each.label
    flags = {"GRAPHIC_REFERENCES": "false", "TIME_ALIGNABLE": "true"}
    added.append(Element("LINGUISTIC_TYPE", flags, LINGUISTIC_TYPE_ID=kind))
    # The schema puts the tiers after the time slots, and their types after the tiers.
    at = 1 + max(at for at, child in enumerate(root) if child.tag in ("TIME_ORDER", "TIER"))
    root[at:at] = added
    for counter in root.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
        counter.text = str(int(next(annotations)[1:]) - 1)


def _values(root: Element, attribute: str) -> set[str]:
    return {element.attrib[attribute] for element in root.iterfind(f".//*[@{attribute}]")}


def _new_ids(root: Element, attribute: str, prefix: str) -> Iterator[str]:
    numbers = (value.removeprefix(prefix) for value in _values(root, attribute))
    highest = max((int(n) for n in numbers if n.isdecimal() and len(n) < 19), default=0)
    return (f"{prefix}{number}" for number in count(highest + 1))
