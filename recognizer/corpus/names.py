"""Labels and people that are spelled in more than one way."""

import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from recognizer.corpus.records import REJECT, Clip, Entry, Found, tidy
from recognizer.errors import InputError

logger = logging.getLogger(__name__)

_MOST_EXAMPLES = 3


def unify_names(found: list[Found], classes: Sequence[str] = ()) -> list[Found]:
    """`found` with one spelling for each person, and for each label that is plainly one thing."""
    entries = [item for item in found if isinstance(item, Entry)]
    labels = [entry.label for entry in entries if entry.label and not entry.reject]
    spoken = all(isinstance(entry.sample, Clip) for entry in entries)
    label_for = label_spellings(labels, classes, spoken=spoken)
    speaker_for = speaker_spellings(entry.speaker for entry in entries)
    _report("these are taken for one person", speaker_for)
    return [
        replace(
            item,
            label=label_for.get(item.label or "", item.label),
            speaker=speaker_for.get(item.speaker or "", item.speaker),
        )
        if isinstance(item, Entry)
        else item
        for item in found
    ]


def speaker_spellings(names: Iterable[str | None]) -> dict[str, str]:
    """The commonest spelling, for each name that is written in several ways."""
    # Taking two people for one costs little. The reverse puts one voice on both sides of a test.
    people = Counter(filter(None, names))
    groups = _groups(people, _person)
    return {name: _commonest(group, people) for group in groups for name in group if len(name) > 1}


def label_spellings(
    labels: Iterable[str], classes: Sequence[str], *, spoken: bool
) -> dict[str, str]:
    """`spellings`, with a warning of the labels that it joins, and of look-alikes left apart."""
    spelling = spellings(labels, classes, spoken=spoken)
    _report("these labels are taken for one class", spelling)
    used = set(spelling.values())
    pairs = [pair for pair in similar_labels({*used, *classes}) if used.intersection(pair)]
    if pairs:
        logger.warning(
            "these labels look alike, and are different classes: %s; if they are one, spell "
            "them alike",
            _listed(pairs),
        )
    return spelling


def spellings(labels: Iterable[str], classes: Sequence[str], *, spoken: bool) -> dict[str, str]:
    """The spelling to use for each label: that of one of the `classes`, or else the commonest.

    Spaces never matter. Case cannot be heard, so 'Yes' is 'yes' if the samples are `spoken`; but
    written, it is another shape. The `classes`, a model's or a studio's, all stay apart.
    """
    counts = Counter(labels)
    known = {tidy(name): name for name in classes} | {name: name for name in classes}
    spelling = {label: known.get(label, known.get(tidy(label), label)) for label in counts}
    names = {*spelling.values(), *classes}
    groups = _groups(names, lambda name: tidy(name).casefold()) if spoken else []
    # Transliterations such as 'tS', or 'a' beside 'A', show that case stands for a sound.
    if not any(_case_tells_apart(group) for group in groups):
        slips = any(_letters(group[0]) > 2 for group in groups)
        for group in groups:
            theirs = [name for name in group if name in classes]
            given = [name for name in group if name in counts]
            # Alone, two letters such as 'Ta' and 'ta' may well be two syllables.
            if len(theirs) < 2 and (slips or len(given) == 1):
                usual = theirs[0] if theirs else _commonest(group, counts)
                spelling |= dict.fromkeys(given, usual)
    return spelling


def similar_labels(labels: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs that differ only in case, spaces or punctuation. Single letters are never alike."""

    def plain(label: str) -> str:
        return "".join(c for c in label.casefold() if unicodedata.category(c)[0] not in "PZ")

    groups = _groups(labels, plain)
    return [(first, other) for first, *rest in groups if len(plain(first)) > 1 for other in rest]


def keep_only(found: list[Found], only: str | Iterable[str]) -> list[Found]:
    """`found` with every label but those in `only`, such as 'yes,no', as an example to reject."""
    labels = {item.label for item in found if isinstance(item, Entry) and item.label}
    if isinstance(only, str):
        only = [only] if only in labels else [*filter(str.strip, only.split(","))]
    kept = set()
    for name in map(tidy, map(str, only)):
        alike = [label for label in labels if label.casefold() == name.casefold()]
        if name not in labels and (len(alike) != 1 or len(name) == 1):
            shown = ", ".join(map(repr, sorted(labels)[:20])) + ", ..." * (len(labels) > 20)
            raise InputError(f"--only names {name!r}, and the corpus's labels are {shown}")
        kept.add(name if name in labels else alike[0])
    return [
        replace(item, label=REJECT)
        if isinstance(item, Entry) and item.label and item.label not in kept
        else item
        for item in found
    ]


def _groups(names: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    """The names that share a key with another."""
    groups = defaultdict(list)
    for name in sorted(names):
        groups[key(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _person(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _letters(name: str) -> int:
    return sum(map(str.isalpha, name))


def _case_tells_apart(group: list[str]) -> bool:
    return any(
        _letters(name) < 2
        or name not in (name.lower(), name.upper(), name.capitalize(), name.title())
        for name in group
    )


def _commonest(group: list[str], counts: Counter[str]) -> str:
    return max(group, key=lambda name: (counts[name], name))


def _report(what: str, spelling: dict[str, str]) -> None:
    if pairs := [(name, usual) for name, usual in spelling.items() if name != usual]:
        logger.warning("%s: %s", what, _listed(pairs))


def _listed(pairs: list[tuple[str, str]]) -> str:
    shown = ", ".join(f"{one!r} and {other!r}" for one, other in pairs[:_MOST_EXAMPLES])
    return shown + f", and {len(pairs) - _MOST_EXAMPLES} more" * (len(pairs) > _MOST_EXAMPLES)
