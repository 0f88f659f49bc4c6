"""ELAN's annotation files (EAF), through pympi."""

import mimetypes
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from pympi.Elan import Eaf, to_adocument

from recognizer.corpus import limits
from recognizer.corpus.annotations.tiers import Interval, Tier, unused_names, without_overlaps
from recognizer.corpus.markup import parse_xml
from recognizer.errors import InputError
from recognizer.runtime.text import printable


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
    urls = [descriptor.get(key, "") for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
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
    _document(path)
    try:
        eaf = Eaf(path, suppress_version_warning=True)
        return [_tier(eaf, name, origin) for name in eaf.tiers]
    except InputError:
        raise
    except Exception:  # pympi raises this class itself.
        raise InputError("this is not a file as ELAN saves it, or it is damaged") from None


def _document(path: Path) -> Element:
    root = parse_xml(path)
    if root.tag != "ANNOTATION_DOCUMENT" or (header := root.find("HEADER")) is None:
        raise InputError("this is not a file as ELAN saves it")
    if (units := header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
        raise InputError(f"its times are in {units}, and only milliseconds are read")
    return root


def _tier(eaf: Eaf, name: str, origin: float) -> Tier:
    aligned, referring, attributes, _ = eaf.tiers[name]
    speaker = attributes.get("PARTICIPANT")
    intervals, untimed = [], []
    spans = [(first, last, text) for first, last, text, _ in aligned.values()]
    children = Counter(parent for parent, *_ in referring.values())
    for parent, text, *_ in referring.values():
        slots = _inherited_slots(eaf, parent) if children[parent] == 1 else (None, None)
        spans.append((*slots, text))
    for first, last, text in spans:
        start, end = eaf.timeslots.get(first), eaf.timeslots.get(last)
        if text.strip() and (start is None or end is None):
            untimed.append(text)
        elif text.strip():
            start, end = (round(time / 1000 + origin, 3) for time in (start, end))
            intervals.append(Interval(text, start, end, speaker))
    intervals.sort(key=lambda interval: interval.start)
    return Tier(name, intervals, plain=not referring, untimed=untimed)


def _inherited_slots(eaf: Eaf, annotation: str) -> tuple[str | None, str | None]:
    """The time slots of the nearest aligned ancestor, unless a subdivision lies on the way."""
    for _ in range(limits.NESTING):
        aligned, referring, attributes, _ = eaf.tiers[eaf.annotations[annotation]]
        if annotation in aligned:
            return aligned[annotation][:2]
        kind = eaf.linguistic_types.get(attributes["LINGUISTIC_TYPE_REF"], {})
        if kind.get("CONSTRAINTS") != "Symbolic_Association":
            break
        annotation = referring[annotation][0]
    return None, None


def elan_bytes(
    tiers: Mapping[str, Sequence[Interval]],
    recording: Path,
    folder: Path,
    original: Path | None,
    origin: float,
) -> bytes:
    """A file for `folder` with `tiers`, after those of the `original` if there is one.

    The original is extended as XML, since pympi would drop its links to vocabularies.
    """
    root = _document(original) if original else _blank_document()
    _link_media(root, recording, folder, original)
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
    eaf = Eaf(author="")
    eaf.remove_tier("default")
    eaf.linguistic_types.clear()
    eaf.properties.clear()
    eaf.header["TIME_UNITS"] = "milliseconds"
    return to_adocument(eaf, pretty=False)


def _link_media(root: Element, recording: Path, folder: Path, original: Path | None) -> None:
    """Make the links to the media hold from `folder`, and add the recording's if it has none."""
    linked = []
    for descriptor in root.iter("MEDIA_DESCRIPTOR") if original else ():
        places = _link(descriptor, original.parent if original else folder).places
        if (file := next(filter(os.path.isfile, places), None)) is not None:
            descriptor.attrib |= _urls(file, folder)
            linked.append(file.resolve())
    header = root.findall("HEADER")[0]
    if recording.resolve() not in linked:
        if (own := header.find("MEDIA_DESCRIPTOR")) is None or linked:
            header.insert(0, own := Element("MEDIA_DESCRIPTOR"))
        mime = mimetypes.guess_type(recording.name)[0] or "audio/*"
        own.attrib |= _urls(recording, folder) | {"MIME_TYPE": mime}


def _urls(file: Path, folder: Path) -> dict[str, str]:
    # ELAN writes a path as it is, without a URL's escapes.
    urls = {"MEDIA_URL": unquote(file.resolve().as_uri())}
    if file.resolve().anchor == folder.resolve().anchor:
        relative = Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
        urls["RELATIVE_MEDIA_URL"] = relative if relative.startswith("../") else f"./{relative}"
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
