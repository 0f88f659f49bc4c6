"""Opening every sample before the long work, so that all unusable ones are named at once."""

import logging
import os
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from recognizer.corpus import Clip, fingerprint, load_sample, read_samples
from recognizer.corpus.kinds import check_size, form_of, kind_of
from recognizer.corpus.profile import Profile, profile_of
from recognizer.errors import InputError
from recognizer.model.extraction import Source, made_once, problem
from recognizer.progress import track
from recognizer.runtime.workers import Workers
from recognizer_features.raw import titles_of

logger = logging.getLogger(__name__)


class Screened(NamedTuple):
    source: Source
    kind: str
    profile: Profile


def usable_samples(
    samples: Sequence[Any],
    sources: Sequence[str] | None,
    rejects: Sequence[Any],
    skip_unusable: bool,
    workers: Workers,
    raw: bool,
) -> tuple[dict[int, Screened], list[Source]]:
    """The samples that can be used, by their index, and the rejects that can."""
    names = [
        *(_names(samples, "sample") if sources is None else sources),
        *_names(rejects, "reject"),
    ]
    results = screen([*samples, *rejects], names, workers, raw)
    problems = [str(result) for result in results if isinstance(result, InputError)]
    good = {index: each for index, each in enumerate(results) if isinstance(each, Screened)}
    usable = {index: each for index, each in good.items() if index < len(samples)}
    if not (usable if len(samples) else good) or (problems and not skip_unusable):
        raise InputError("\n".join(problems) or "there are no samples to train on")
    for line in problems:
        logger.warning("skipped %s", line)
    return usable, [each.source for index, each in good.items() if index >= len(samples)]


def label_text(label: Any) -> str:
    """A label as the model holds it: composed Unicode text."""
    text = name_text(label)
    if not text:
        raise InputError("every sample needs a label, and one has none")
    return text


def name_text(name: Any) -> str | None:
    # NaN is how a data frame says that a cell is empty.
    missing = name is None or (isinstance(name, float | np.floating) and np.isnan(name))
    return None if missing else unicodedata.normalize("NFC", str(name))


def _names(samples: Sequence[Any], what: str) -> list[str]:
    paths = (sample.path if isinstance(sample, Clip) else sample for sample in samples)
    return [
        str(path) if isinstance(path, str | os.PathLike) else f"{what} {index}"
        for index, path in enumerate(paths)
    ]


def screen(
    samples: Sequence[Any], names: Sequence[str], workers: Workers, raw: bool = False
) -> list[Screened | InputError]:
    """What each sample is, or why it cannot be used. Only files of audio stay unloaded."""
    sources = [
        _identify(sample, name, raw, workers) for sample, name in zip(samples, names, strict=True)
    ]
    files = [each for each in sources if isinstance(each, Source) and isinstance(each.sample, Clip)]
    opened = made_once(_profile, files, "audio", "profile", ["profile"], workers)
    profiles = iter([*track(opened, "Checking files", len(files))])
    results = [_screened(each, profiles) if isinstance(each, Source) else each for each in sources]
    return _alike(_alike(results, _form), _columns)


def _identify(sample: Any, name: str, raw: bool, workers: Workers) -> Source | InputError:
    try:
        if isinstance(sample, str | os.PathLike):
            found = read_samples(os.fspath(sample), raw=raw)
            sample = found[0][1] if len(found) == 1 else sample
        lazy = sample if isinstance(sample, Clip) else load_sample(sample, raw=raw)
        check_size(lazy)
        identity = fingerprint(lazy)
        if isinstance(lazy, Clip):
            lazy = replace(lazy, path=workers.locate(lazy.path))
        return Source(lazy, name, identity)
    except InputError as error:
        return problem(name, sample, error)


def _profile(source: Source) -> list[np.ndarray]:
    return [np.array([profile_of(load_sample(source.sample))])]


def _screened(
    source: Source, profiles: Iterator[list[np.ndarray] | InputError]
) -> Screened | InputError:
    """A file takes the next of `profiles`."""
    if not isinstance(source.sample, Clip):
        return Screened(source, kind_of(source.sample), profile_of(source.sample))
    if isinstance(found := next(profiles), InputError):
        return found
    return Screened(source, "audio", Profile(*found[0][0].tolist()))


def _form(screened: Screened) -> str:
    return form_of(screened.source.sample)


def _columns(screened: Screened) -> str:
    titles = titles_of(screened.source.sample)
    return f"a table of {', '.join(sorted(titles))}" if titles else ""


def _alike(
    results: list[Screened | InputError], trait: Callable[[Screened], str]
) -> list[Screened | InputError]:
    """`results`, with an error for each sample that has a `trait` other than the commonest."""
    traits = [trait(result) if isinstance(result, Screened) else "" for result in results]
    usual = mode(filter(None, traits)) if any(traits) else ""
    return [
        InputError(f"{result.source.name}: this is {own}, and the rest is {usual}")
        if isinstance(result, Screened) and own not in ("", usual)
        else result
        for result, own in zip(results, traits, strict=True)
    ]
