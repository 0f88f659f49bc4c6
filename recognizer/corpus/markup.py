"""Parsing XML that comes from anywhere: no entities, and a bounded size and depth."""

import io
import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from recognizer.corpus import limits
from recognizer.corpus.text import decode, read_bytes
from recognizer.errors import InputError

# Programs confuse the Unicode encodings in declarations, so the bytes tell those apart.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["'](?!utf|ucs)([\w.-]+)""", re.I)
_DEFAULT = re.compile(r"""<!ATTLIST[^<>"']*["']""")  # which every such element would get a copy of


class _GrowingReads(io.StringIO):
    """Expat scans an unfinished tag again at each read, and one may hold a whole picture."""

    def read(self, size: int | None = -1) -> str:
        return super().read(max(size or 0, self.tell()))


def parse_xml(path: Path) -> Element:
    """The document, with namespaces taken off its tags."""
    text = _decoded(read_bytes(path, limits.RECORD_BYTES))
    if "<!ENTITY" in text:
        raise InputError("the XML declares entities, which are not expanded")
    if _DEFAULT.search(text):
        raise InputError("the XML declares defaults for attributes, which are not filled in")
    depth = 0
    try:
        for event, element in iterparse(_GrowingReads(text.lstrip()), ("start", "end")):
            element.tag = element.tag.rpartition("}")[2]
            depth += 1 if event == "start" else -1
            if depth > limits.NESTING:
                raise InputError(f"the XML is nested over the limit of {limits.NESTING} deep")
    except ParseError as error:
        raise InputError(f"not valid XML: {error}") from None
    return element


def _decoded(data: bytes) -> str:
    if not (declared := _DECLARED.match(data)):
        return decode(data)
    encoding = declared[1].decode()
    try:
        return data.decode(encoding)
    except (LookupError, UnicodeError):
        raise InputError(f"the XML cannot be read as {encoding}, which it declares") from None
