"""What every label format comes down to: named tiers of labelled intervals."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import count
from typing import Protocol

from recognizer.corpus.records import tidy
from recognizer.errors import InputError


class Timed(Protocol):
    """Anything with a label, from `start` to `end` seconds."""

    @property
    def label(self) -> str: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


@dataclass(frozen=True)
class Interval:
    """A labelled stretch of a recording, in seconds. One of no length is a point."""

    label: str
    start: float
    end: float
    speaker: str | None = None


@dataclass(frozen=True)
class Tier:
    """Gaps are not among the `intervals`. `untimed` are labels that have no times of their own.

    A tier that is not `plain`, such as one of points or of translations, is used only if named.
    """

    name: str
    intervals: Sequence[Interval]
    plain: bool = True
    untimed: Sequence[str] = ()


def choose_tiers(tiers: Sequence[Tier], wanted: str | None) -> list[Tier]:
    """The tiers that `wanted` names, as in 'words', 'ann,bob' or 'words@*'; or the only one."""
    if wanted is None:
        candidates = [tier for tier in tiers if tier.plain and (tier.intervals or tier.untimed)]
        if len(candidates) > 1:
            raise InputError(f"choose one of its tiers with --tier: {_listed(candidates)}")
        return candidates or [tier for tier in tiers if tier.intervals][:1]
    if len(tiers) == 1 and not tiers[0].name:
        return list(tiers)  # The format has no tiers.
    if exact := [tier for tier in tiers if tidy(tier.name) == tidy(wanted)]:
        return exact
    globs = [tidy(name).casefold().replace("[", "[[]") for name in wanted.split(",")]
    chosen = [t for t in tiers if any(fnmatchcase(tidy(t.name).casefold(), g) for g in globs)]
    if not chosen:
        raise InputError(f"it has no tier {wanted!r}; its tiers are {_listed(tiers) or 'none'}")
    return chosen


def _listed(tiers: Sequence[Tier]) -> str:
    return ", ".join(f"{tier.name!r} ({len(tier.intervals)} labels)" for tier in tiers)


def unused_names(name: str, taken: Container[str]) -> Iterator[str]:
    """Those of 'words', 'words 2', 'words 3' and so on that are not `taken`."""
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    return (each for each in names if each not in taken)


def without_overlaps(tiers: Mapping[str, Sequence[Interval]], taken: set[str]) -> list[Tier]:
    """New tiers for formats that allow no overlap: what overlaps goes on to a further tier."""
    taken = set(taken)
    result: list[Tier] = []
    for name, intervals in tiers.items():
        lanes: list[list[Interval]] = [[]]
        for interval in sorted(intervals, key=lambda interval: interval.start):
            free = (lane for lane in lanes if not lane or lane[-1].end <= interval.start)
            if (lane := next(free, None)) is None:
                lanes.append(lane := [])
            lane.append(interval)
        result += map(Tier, unused_names(name, taken), lanes)
        taken.update(tier.name for tier in result)
    return result
