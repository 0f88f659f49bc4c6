"""Leaving out the odd recording that would spoil a model: the bulk of the corpus decides."""

import logging
from collections.abc import Iterator, Mapping
from statistics import median_high, median_low

import numpy as np

from recognizer.corpus.kinds import is_synthetic
from recognizer.corpus.profile import Profile
from recognizer.errors import InputError
from recognizer.training.screening import Screened

logger = logging.getLogger(__name__)

# A class of fewer samples has no bulk of its own, and is measured against the corpus too.
_FEWEST_FOR_A_BULK = 3
# A word is said slowly or quickly; one class may also be a far longer phrase than the others.
_TIMES_ITS_CLASS, _TIMES_THE_CORPUS, _SPARE_SECONDS = 5, 20, 3.0
# Silence is far quieter than the rest, and is either as even as noise or all but inaudible.
_QUIETER_DB, _EVEN_DB, _INAUDIBLE_DB = 20.0, 6.0, -80.0
_SHORTEST_NOISE_SECONDS = 0.6  # a word that was trimmed tightly may be as even, but is shorter
_LOW_RATE_SHARE = 0.1
_AMPLE_RATE = 16_000  # no default listens to a wider band


def without_outliers(
    samples: Mapping[int, Screened],
    labels: Mapping[int, str],
    rate: int | None,
    skip_unusable: bool,
) -> dict[int, Screened]:
    """`samples` less the odd ones, which are named. `rate` is the model's, if it is settled.

    Losing all of a class is an error, unless `skip_unusable`.
    """
    classes: dict[str, dict[int, Profile]] = {}
    for index, each in samples.items():
        if not is_synthetic(each.source.sample):  # its rate and level say nothing of people's
            classes.setdefault(labels[index], {})[index] = each.profile
    if not classes:
        return dict(samples)
    causes = dict(_outliers(list(classes.values()), rate or _AMPLE_RATE))
    lines = {index: f"{samples[index].source.name}: {causes[index]}" for index in sorted(causes)}
    lost = [
        f"{lines[index]}, and {label!r} has no better sample"
        for label, members in classes.items()
        if members.keys() <= causes.keys()
        for index in members
    ]
    if len(causes) == len(samples) or (lost and not skip_unusable):
        raise InputError("\n".join(lost))
    for line in lines.values():
        logger.warning("left out %s", line)
    return {index: each for index, each in samples.items() if index not in causes}


def _outliers(classes: list[dict[int, Profile]], ample_rate: int) -> Iterator[tuple[int, str]]:
    """The index of each odd sample, and what is odd about it."""
    usual_seconds, usual_level = _usual([each for members in classes for each in members.values()])
    needed = min(_bulk_rate(classes), ample_rate)
    for members in classes:
        seconds, level = _usual(list(members.values()))
        longest = _TIMES_ITS_CLASS * seconds
        if len(members) < _FEWEST_FOR_A_BULK:
            longest = min(longest, _TIMES_THE_CORPUS * usual_seconds)
            seconds, level = min(seconds, usual_seconds), max(level, usual_level)
        for index, each in members.items():
            if _is_blank(each) and each.loudest < level - _QUIETER_DB:
                yield index, "it is silent"
            elif each.seconds > max(longest, seconds + _SPARE_SECONDS):
                lengths = f"{each.seconds:.1f} s and others about {seconds:.1f} s"
                yield index, f"it lasts {lengths}, so it seems not to be cut into words"
            elif each.rate < needed:
                rates = f"{each.rate:,.0f} Hz and the rest reach {needed:,.0f} Hz"
                yield index, f"its rate is {rates} (to keep it, train with --rate {each.rate:.0f})"


def _is_blank(profile: Profile) -> bool:
    even = profile.loudest < profile.quietest + _EVEN_DB
    return profile.loudest < _INAUDIBLE_DB or (even and profile.seconds >= _SHORTEST_NOISE_SECONDS)


def _usual(profiles: list[Profile]) -> tuple[float, float]:
    """Length and level. Of two samples, the shorter and the louder one is taken to be sound."""
    return median_low(p.seconds for p in profiles), median_high(p.loudest for p in profiles)


def _bulk_rate(classes: list[dict[int, Profile]]) -> float:
    """The highest rate that all but a few recordings reach, and some of every class with a bulk."""
    rates = [[profile.rate for profile in members.values()] for members in classes]
    rising = np.sort(np.concatenate(rates))
    few = max(int(_LOW_RATE_SHARE * len(rising)), int(len(rising) > _FEWEST_FOR_A_BULK))
    return min([float(rising[few]), *(max(r) for r in rates if len(r) >= _FEWEST_FOR_A_BULK)])
