"""Praat's TextGrids, in the long and the short text form, through praatio."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from praatio.utilities import textgrid_io
from praatio.utilities.constants import INTERVAL_TIER
from praatio.utilities.errors import PraatioException

from recognizer.corpus import limits
from recognizer.corpus.annotations.tiers import Interval, Tier, unused_names, without_overlaps
from recognizer.corpus.text import read_text
from recognizer.errors import InputError

_TIME_LINE = re.compile(r"(?m)^([ \t]*)(xmin|xmax|number|time) *= *(-?[\d.]+(?:[eE][-+]?\d+)?) *$")
_COUNTS = re.compile(
    r"(?m)^[ \t]*(?:intervals|points): *size *= *(\d+)"
    r'|^"(?:Interval|Text)Tier" *\n".*" *\n.+\n.+\n *(\d+)'
)


def read_textgrid(path: Path) -> list[Tier]:
    tiers: list[Tier] = []
    for tier in _parse(path)["tiers"]:
        # A point has one time, which is both its start and its end.
        intervals = [Interval(e[-1], e[0], e[-2]) for e in tier["entries"] if e[-1].strip()]
        name = next(unused_names(tier["name"] or "unnamed", {each.name for each in tiers}))
        tiers.append(Tier(name, intervals, plain=tier["class"] == INTERVAL_TIER))
    return tiers


def textgrid_bytes(
    tiers: Mapping[str, Sequence[Interval]], seconds: float, original: Path | None
) -> bytes:
    """A TextGrid of `tiers`, below those of the `original` if there is one."""
    grid: dict[str, Any] = _parse(original) if original else {"xmin": 0, "xmax": 0, "tiers": []}
    added = without_overlaps(tiers, {tier["name"] for tier in grid["tiers"]})
    times = [t for tier in added for each in tier.intervals for t in (each.start, each.end)]
    times += [t for each in grid["tiers"] for entry in each["entries"] for t in entry[:-1]]
    grid["xmin"] = min([grid["xmin"], *times])
    grid["xmax"] = max([grid["xmax"] or seconds, *times])
    for tier in added:
        entries = [(each.start, each.end, each.label) for each in tier.intervals]
        grid["tiers"].append({"class": INTERVAL_TIER, "name": tier.name, "entries": entries})
    for each in grid["tiers"]:
        each.update(xmin=grid["xmin"], xmax=grid["xmax"])
    return _plain_times(textgrid_io.getTextgridAsStr(grid, "long_textgrid", True)).encode()


def _parse(path: Path) -> dict[str, Any]:
    """praatio's dictionary of a TextGrid, with its times as numbers."""
    text = read_text(path, "surrogateescape", limits.RECORD_BYTES)
    if text.startswith("ooBinaryFile"):
        raise InputError("this is a binary TextGrid; in Praat, save it as a text file")
    text = _plain_times(read_text(path)).strip() + "\n"
    # praatio finds the header's values by counting lines.
    text = re.sub(r'\A(.*)\s*\n(.*"TextGrid".*)\s*\n', r"\1\n\2\n\n", text)
    try:
        grid = textgrid_io.parseTextgridStr(text, includeEmptyIntervals=True)
        for tier in grid["tiers"]:
            tier["entries"] = [(*map(float, entry[:-1]), entry[-1]) for entry in tier["entries"]]
            if tier["class"] != INTERVAL_TIER and _TIME_LINE.search(text):
                # In the long form, it leaves the quotes in a point's mark doubled.
                tier["entries"] = [(at, mark.replace('""', '"')) for at, mark in tier["entries"]]
    except (PraatioException, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError("this is not a TextGrid as Praat saves it, or it is damaged") from None
    # It also stops without a word where a file is cut short.
    declared = [int(long or short) for long, short in _COUNTS.findall(text)]
    if declared != [len(tier["entries"]) for tier in grid["tiers"]]:
        raise InputError("the TextGrid is cut short, or has other intervals than it declares")
    return grid


def _plain_times(text: str) -> str:
    """The long form's times as praatio needs them. It reads no exponent, and drops a sign."""

    def plain(match: re.Match[str]) -> str:
        indent, key, value = match.groups()
        if re.match(r"-[0.]*[1-9]", value):
            raise InputError(f"the time {value} is before the start of the recording")
        if re.fullmatch(r"\d+(\.\d*)?[eE][-+]?\d{1,2}", value):
            value = f"{float(value):.20f}"
        return f"{indent}{'number' if key == 'time' else key} = {value} "

    return _TIME_LINE.sub(plain, text)
