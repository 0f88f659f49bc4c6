"""Opening every sample before the long work, so that all unusable ones are named at once."""

import logging
import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from recognizer.corpus import Clip, fingerprint, load_sample, read_samples
from recognizer.encoder import kind_of
from recognizer.errors import InputError
from recognizer.extraction import Source, in_tasks, problem
from recognizer.progress import track
from recognizer.storage.cache import feature_cache, maker_key
from recognizer.workers import Workers
from recognizer_features.samples import Audio

logger = logging.getLogger(__name__)


class Screened(NamedTuple):
    source: Source
    kind: str
    rate: int
    seconds: float


def usable_samples(
    samples: Sequence[Any],
    sources: Sequence[str] | None,
    rejects: Sequence[Any],
    skip_unusable: bool,
    workers: Workers,
) -> tuple[dict[int, Screened], list[Screened]]:
    """The samples that can be used, by their index, and the rejects that can."""
    names = [*(sources or _names(samples, "sample")), *_names(rejects, "reject")]
    results = screen([*samples, *rejects], names, workers)
    problems = [str(result) for result in results if isinstance(result, InputError)]
    good = {index: each for index, each in enumerate(results) if isinstance(each, Screened)}
    usable = {index: each for index, each in good.items() if index < len(samples)}
    if not usable or (problems and not skip_unusable):
        raise InputError("\n".join(problems) or "there are no samples to train on")
    for line in problems:
        logger.warning("skipped %s", line)
    return usable, [each for index, each in good.items() if index >= len(samples)]


def label_text(label: Any) -> str:
    """A label as the model holds it: composed Unicode text."""
    text = name_text(label)
    if not text:
        raise InputError("every sample needs a label, and one has none")
    return text


def name_text(name: Any) -> str | None:
    return None if name is None else unicodedata.normalize("NFC", str(name))


def _names(samples: Sequence[Any], what: str) -> list[str]:
    paths = (sample.path if isinstance(sample, Clip) else sample for sample in samples)
    return [
        str(path) if isinstance(path, str | os.PathLike) else f"{what} {index}"
        for index, path in enumerate(paths)
    ]


def screen(
    samples: Sequence[Any], names: Sequence[str], workers: Workers
) -> list[Screened | InputError]:
    """What each sample is, or why it cannot be used. Only files of audio stay unloaded."""
    sources = list(map(_identify, samples, names))
    on_disk = any(isinstance(s, Source) and isinstance(s.sample, Clip) for s in sources)
    maker = maker_key("rate and length") if on_disk else ""
    results: dict[int, Screened | InputError] = {}
    unseen: dict[int, Source] = {}
    with feature_cache(on_disk) as cache:
        for index, source in enumerate(sources):
            if isinstance(source, InputError):
                results[index] = source
            elif not isinstance(source.sample, Clip):
                results[index] = _describe(source, source.sample)
            elif (facts := cache.get(f"{maker} {source.fingerprint}")) is not None:
                results[index] = Screened(source, "audio", int(facts[0, 0]), float(facts[0, 1]))
            else:
                unseen[index] = source
        opened = chain.from_iterable(workers.spread(_open, in_tasks(list(unseen.values()))))
        for result, index in zip(track(opened, "Checking files", len(unseen)), unseen, strict=True):
            results[index] = result
            if isinstance(result, Screened):
                facts = np.array([[result.rate, result.seconds]])
                cache.put(f"{maker} {result.source.fingerprint}", facts)
    return _of_one_kind([results[index] for index in range(len(sources))])


def _identify(sample: Any, name: str) -> Source | InputError:
    try:
        if isinstance(sample, str | os.PathLike):
            found = read_samples(os.fspath(sample))
            sample = found[0][1] if len(found) == 1 else sample
        lazy = sample if isinstance(sample, Clip) else load_sample(sample)
        return Source(lazy, name, fingerprint(lazy))
    except InputError as error:
        return problem(name, sample, error)


def _describe(source: Source, sample: Any) -> Screened:
    if isinstance(sample, Audio):
        # In the cache's precision, so that a second run plans exactly as the first did.
        return Screened(source, "audio", sample.rate, float(np.float32(sample.seconds)))
    return Screened(source, kind_of(sample), 0, 0.0)


def _open(sources: Sequence[Source]) -> list[Screened | InputError]:
    results: list[Screened | InputError] = []
    for source in sources:
        try:
            results.append(_describe(source, load_sample(source.sample)))
        except InputError as error:
            results.append(problem(source.name, source.sample, error))
    return results


def _of_one_kind(results: list[Screened | InputError]) -> list[Screened | InputError]:
    kinds = Counter(result.kind for result in results if isinstance(result, Screened))
    usual = max(kinds, key=kinds.__getitem__, default="")
    return [
        InputError(f"{result.source.name}: this is {result.kind}, and the rest is {usual}")
        if isinstance(result, Screened) and result.kind != usual
        else result
        for result in results
    ]
