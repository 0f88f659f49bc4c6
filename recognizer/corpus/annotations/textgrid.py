"""Praat's TextGrids. Each text form is a stream of numbers, strings and flags amid comments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from recognizer.corpus import limits
from recognizer.corpus.annotations.tiers import Interval, Tier, unused_names, without_overlaps
from recognizer.corpus.annotations.trigraphs import escaped, from_trigraphs
from recognizer.corpus.tables.delimited import number
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

_TOKEN = re.compile(
    r'(?P<string>"[^"]*+(?:""[^"]*+)*+"(?![^\s!]))|(?P<quote>")|(?P<flag><\w+>)'
    r"|(?P<number>[-+]?\.?\d[^\s!]*)|!.*|[^\s=]+"
)
# As in Praat, what is not Unicode is Latin-1, with the letters that Windows adds.
_LATIN = {0xDC00 + b: bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(128, 256)}
_CHRONOLOGICAL = "Praat chronological TextGrid text file"
_SHORTEST = 1e-6  # seconds; Praat drops an interval of no length


class _Grid(NamedTuple):
    """A file as it stands, with its trigraphs and its empty intervals."""

    start: float
    end: float
    tiers: list[Tier]


class _Values:
    """The values of a file, to be taken in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup)
        self.ahead = next(self._tokens, None)

    def take(self, kind: str) -> str:
        if self.ahead is None:
            raise InputError("the TextGrid is cut short")
        if self.ahead.lastgroup == "quote":
            raise self.fault("a quote is left open, or one within a label is not doubled")
        if self.ahead.lastgroup != kind:
            raise self.fault(f"a {kind} should come next")
        token, self.ahead = self.ahead, next(self._tokens, None)
        return token[0]

    def string(self) -> str:
        return self.take("string")[1:-1].replace('""', '"')

    def number(self) -> float:
        text = self.take("number")
        return number(text, "," if "," in text else ".")

    def fault(self, cause: str) -> InputError:
        line = self._text.count("\n", 0, self.ahead.start() if self.ahead else None) + 1
        return InputError(f"the TextGrid is damaged at line {line}: {cause}")


def read_textgrid(path: Path) -> list[Tier]:
    tiers: dict[str, Tier] = {}
    free: dict[str, Iterator[str]] = {}
    for tier in _parse(path).tiers:
        labelled = (each for each in tier.intervals if each.label.strip())
        intervals = [replace(each, label=from_trigraphs(each.label)) for each in labelled]
        name = from_trigraphs(tier.name) or "unnamed"
        name = next(free.setdefault(name, unused_names(name, tiers)))
        tiers[name] = Tier(name, intervals, tier.plain)
    return [*tiers.values()]


def _parse(path: Path) -> _Grid:
    text = read_text(path, "surrogateescape", limits.RECORD_BYTES).translate(_LATIN)
    if text.startswith("ooBinaryFile"):
        raise InputError("this is a binary TextGrid; in Praat, save it as a text file")
    if not (header := re.search(f'"(TextGrid|{_CHRONOLOGICAL})"', text)):
        raise InputError("this is not a TextGrid as Praat saves it")
    values = _Values("\n" * text.count("\n", 0, header.end()) + text[header.end() :])
    start, end = values.number(), values.number()
    tiers = _in_time_order(values) if header[1] == _CHRONOLOGICAL else _tier_by_tier(values)
    if values.ahead:
        raise values.fault("it holds more than it declares")
    return _Grid(start, end, tiers)


def _tier_by_tier(values: _Values) -> list[Tier]:
    tiers = []
    for _ in range(int(values.number()) if values.take("flag") == "<exists>" else 0):
        tier = _empty_tier(values)
        tiers.append(_filled(tier, [_entry(values, tier) for _ in range(int(values.number()))]))
    return tiers


def _in_time_order(values: _Values) -> list[Tier]:
    tiers = [_empty_tier(values) for _ in range(int(values.number()))]
    entries: list[list[Interval]] = [[] for _ in tiers]
    while values.ahead:
        if not 0 <= (at := int(values.number()) - 1) < len(tiers):
            raise values.fault(f"it has no tier {at + 1}")
        entries[at].append(_entry(values, tiers[at]))
    return [*map(_filled, tiers, entries)]


def _empty_tier(values: _Values) -> Tier:
    if (kind := values.string()) not in ("IntervalTier", "TextTier"):
        raise values.fault(f"{kind[:40]!r} is no kind of tier")
    name, _start, _end = values.string(), values.number(), values.number()
    return Tier(name, [], plain=kind == "IntervalTier")


def _entry(values: _Values, tier: Tier) -> Interval:
    start = values.number()
    end = values.number() if tier.plain else start
    return Interval(values.string(), start, end)


def _filled(tier: Tier, entries: list[Interval]) -> Tier:
    return replace(tier, intervals=sorted(entries, key=lambda each: each.start))


def textgrid_bytes(
    tiers: Mapping[str, Sequence[Interval]], seconds: float, original: Path | None
) -> bytes:
    """A TextGrid of `tiers` in the long form, below those of the `original` if there is one."""
    grid = _parse(original) if original else _Grid(0, seconds, [])
    new = {
        escaped(name): [
            Interval(escaped(each.label), each.start, max(each.end, each.start + _SHORTEST))
            for each in intervals
        ]
        for name, intervals in tiers.items()
    }
    every = grid.tiers + without_overlaps(new, {tier.name for tier in grid.tiers})
    times = [time for tier in every for each in tier.intervals for time in (each.start, each.end)]
    start, end = min([grid.start, *times]), max([grid.end or seconds, *times])
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    lines += [*_fields(0, xmin=start, xmax=end), "tiers? <exists> ", f"size = {len(every)} "]
    lines.append("item []: ")
    for place, tier in enumerate(every, 1):
        lines += [f"    item [{place}]:", *_tier_lines(tier, start, end)]
    return "\n".join([*lines, ""]).encode()


def _tier_lines(tier: Tier, start: float, end: float) -> Iterator[str]:
    kind, parts = ("IntervalTier", "intervals") if tier.plain else ("TextTier", "points")
    entries = [*_with_gaps(tier.intervals, start, end)] if tier.plain else tier.intervals
    yield from _fields(2, **{"class": kind}, name=tier.name, xmin=start, xmax=end)
    yield f"        {parts}: size = {len(entries)} "
    for place, each in enumerate(entries, 1):
        yield f"        {parts} [{place}]:"
        if tier.plain:
            yield from _fields(3, xmin=each.start, xmax=each.end, text=each.label)
        else:
            yield from _fields(3, number=each.start, mark=each.label)


def _with_gaps(intervals: Sequence[Interval], reached: float, end: float) -> Iterator[Interval]:
    for each in intervals:
        if reached < each.start:
            yield Interval("", reached, each.start)
        yield each
        reached = max(reached, each.end)
    if reached < end:
        yield Interval("", reached, end)


def _fields(depth: int, **fields: str | float) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, str):
            text = '"' + value.replace('"', '""') + '"'
        else:  # Some other programs read no exponent.
            text = f"{Decimal(str(value)):f}"
        yield f"{'    ' * depth}{key} = {text} "
