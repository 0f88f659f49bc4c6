"""Writing CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

from recognizer.runtime.text import printable

# What a spreadsheet may read as a number, an amount, a time or a date, if it has a digit.
_VALUE = re.compile(
    r"([\d\s.,:/%()+$€£¥₩-]|(?<=[\d.])[et]|(?<=[\d ])[ap]m?\b"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)++",
    re.IGNORECASE,
)


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or turn into another value."""
    plain = unicodedata.normalize("NFKC", text).strip()
    if re.fullmatch(r"0|[1-9][0-9]{0,10}", text):
        return text  # A plain whole number is shown as it was written.
    numeric = re.search(r"\d", plain) and _VALUE.fullmatch(plain)
    special = plain.startswith(tuple("=+-@#'")) or plain.upper() in ("TRUE", "FALSE")
    return f"'{text}" if numeric or special else text


def plain_text(cell: str) -> str:
    """The inverse of `spreadsheet_text`."""
    return cell[1:] if cell.startswith("'") and spreadsheet_text(cell[1:]) == cell else cell


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO(newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows(
        [spreadsheet_text(printable(cell)) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    # Excel needs the byte-order mark to read the file as UTF-8.
    return text.getvalue().encode("utf-8-sig")
