"""CSV as spreadsheets and people write it: any delimiter, a title, loose headers, any decimals."""

import csv
import io
import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from recognizer.errors import InputError

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 50

# For each column that we understand, the headings that mean it, best first.
Headings = Mapping[str, Sequence[str]]

_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
_NUMERIC = re.compile(r"[-+]?[.,]?\d[\d.,eE+-]*|[-+]?(nan|inf)", re.IGNORECASE)
_PLAIN = str.maketrans("−", "-", " '’")


@dataclass(frozen=True)
class Table:
    """The text of a table whose header is known. `columns` maps our names to positions."""

    text: str
    delimiter: str
    header: list[str]
    header_line: int
    columns: dict[str, int]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and cells of each row under the header, except repeats of it."""
        for line, cells in split_rows(self.text, self.delimiter):
            if line > self.header_line and cells != self.header:
                yield line, cells

    def named(self, cells: list[str]) -> dict[str, str]:
        """A row's cells by our names for their columns."""
        if len(cells) > len(self.header):
            raise InputError(
                f"the row has {len(cells)} cells and the header {len(self.header)}; "
                f"put quotes around a value that holds {self.delimiter!r}"
            )
        return {name: cell(cells, i) for name, i in self.columns.items()}

    @property
    def other_titles(self) -> dict[int, str]:
        """The headings of the columns that we have no name for, by their positions."""
        return {i: title for i, title in enumerate(self.header) if i not in self.columns.values()}

    def decimal_mark(self, *names: str) -> str | None:
        places = [self.columns[name] for name in names if name in self.columns]
        cells = (row[i] for _, row in self.rows() for i in places if i < len(row))
        return decimal_mark(cells, self.delimiter) if places else None


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and stripped cells of each row that holds something."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip().strip("\0\ufeff\u200b") for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not CSV ({error}); is a quote left open?") from None


def cell(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def heading(cell: str) -> str:
    """A heading without its case, spacing and unit: 'Start time (s)' is 'starttime'."""
    return re.sub(r"[(\[][^(\[]*[)\]]|[\W_]", "", cell.casefold())


def words(cell: str) -> set[str]:
    """The words of a heading, in lower case: 'penUp_2' has 'pen' and 'up'."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", cell)}


def find_table(text: str, headings: Headings, required: set[str]) -> Table | None:
    """The table whose header names the `required` columns, or None if no early row does."""
    for delimiter in DELIMITERS:
        rows = split_rows(text[: 2**16], delimiter)
        for line, cells in itertools.islice(rows, HEADER_WITHIN_ROWS):
            names = [heading(cell) for cell in cells]
            present = {
                column: next((name for name in choices if name in names), None)
                for column, choices in headings.items()
            }
            found = {column: name for column, name in present.items() if name}
            if required <= found.keys():
                for name in found.values():
                    if names.count(name) > 1:
                        raise InputError(f"line {line} has two columns named {name!r}")
                columns = {column: names.index(name) for column, name in found.items()}
                return Table(text, delimiter, cells, line, columns)
    return None


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The decimal mark that a table's numbers show, or None if they leave it open."""
    seen = set()
    for cell in cells:
        marks = re.findall(r"[.,]", cell)
        seen.update(marks)
        if marks and marks.count(marks[-1]) == 1 and not _EITHER_WAY.fullmatch(cell):
            return marks[-1]
    # Only the like of 1.234 remains. Semicolons come from where that may be a thousand.
    return "." if "," not in seen and delimiter != ";" else None


def looks_numeric(cell: str) -> bool:
    """Whether a cell is meant as a number, whatever its marks and digits."""
    return bool(_NUMERIC.fullmatch(unicodedata.normalize("NFKC", cell).translate(_PLAIN)))


def number(cell: str, mark: str | None) -> float:
    """The finite number in a cell of a table with that decimal mark."""
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN)
    if mark is None and _EITHER_WAY.fullmatch(text):
        raise InputError(
            f"{cell!r} could be a decimal or thousands; add a decimal place, or drop the separator"
        )
    mark = mark or "."
    if _GROUPED[mark].fullmatch(text):
        text = text.replace("," if mark == "." else ".", "")
    text = text.replace(",", ".")
    if not _DECIMAL.fullmatch(text) or not math.isfinite(float(text)):
        raise InputError(f"{cell[:40]!r} is not a number" if cell else "a number is missing")
    return float(text)


def seconds_on_clock(cell: str) -> float | None:
    """The seconds in a time such as 1:05.2 or 0:01:05, or None if the cell holds no such thing."""
    if not (clock := _CLOCK.fullmatch(cell)):
        return None
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
