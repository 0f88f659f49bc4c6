"""Running a front end over many samples, in parallel and through the feature cache."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from recognizer.corpus import Clip, fingerprint
from recognizer.corpus.kinds import KINDS, load_as
from recognizer.errors import InputError
from recognizer.runtime.workers import Place, Workers
from recognizer_features.frontend import FrontEnd

R = TypeVar("R")

_SAMPLES_A_TASK = 32
_TASKS_TO_SHARE = 12  # the caller would have done so many before a process could help
_TASKS_A_JOB = 8  # at the least, so that all jobs end at about the same time
# These name other files in another process.
_OWN_FILES = ("/dev/fd/", "/dev/stdin", "/proc/")


class Source(NamedTuple):
    """A sample, with the `name` that messages give it and the `fingerprint` of its content."""

    sample: Any
    name: str
    fingerprint: int


class Prepared(NamedTuple):
    frames: np.ndarray
    sample: Any  # for a prototype classifier; None if it is too large to keep


def place_for(samples: Iterable[Any], tasks: int, fewest: int | None = None) -> Place:
    """Where `tasks` on `samples` are best done, if processes pay from the `fewest` on."""
    paths = (sample.path if isinstance(sample, Clip) else sample for sample in samples)
    if any(isinstance(p, str | os.PathLike) and str(p).startswith(_OWN_FILES) for p in paths):
        return "threads"
    return "processes" if tasks >= (fewest or _TASKS_TO_SHARE) else "cluster"


def for_each(
    workers: Workers, function: Callable[..., R], samples: Sequence[Any], *shared: Any
) -> Iterator[R | InputError]:
    """`attempts`, for samples that may be a few long ones or many short ones."""
    size = min(len(samples) // (_TASKS_A_JOB * workers.jobs) + 1, _SAMPLES_A_TASK)
    tasks = in_tasks(samples, size)
    place = place_for(samples, len(tasks), fewest=2)
    return chain.from_iterable(workers.map(attempts, tasks, function, *shared, on=place))


def attempts(
    samples: Sequence[Any], function: Callable[..., R], *shared: Any
) -> list[R | InputError]:
    """`function(sample, *shared)` for each sample, or what is wrong with it."""
    results: list[R | InputError] = []
    for sample in samples:
        try:
            results.append(function(sample, *shared))
        except InputError as error:
            results.append(error)
    return results


def problem(name: str, sample: Any, error: InputError) -> InputError:
    """`error`, named after the sample unless it already names its file."""
    path = sample.path if isinstance(sample, Clip) else sample
    named = not isinstance(path, np.ndarray) and str(error).startswith(f"{path}:")
    return error if named else InputError(f"{name}: {error}")


def in_tasks(items: Sequence[Any], size: int = _SAMPLES_A_TASK) -> list[Sequence[Any]]:
    return [items[at : at + size] for at in range(0, len(items), size)]


def _extract(
    kind: str, frontend: FrontEnd, copies: int, seed: int, source: Source
) -> list[np.ndarray]:
    sample = load_as(kind, source.sample)
    frames = [frontend.extract(sample)]
    if copies:
        # Seeded by content, so a copy is the same in every fold and on every worker.
        rng = np.random.default_rng([seed, source.fingerprint])
        frames += [frontend.variant(sample, rng) for _ in range(copies)]
    return frames


def extract_all(
    sources: Sequence[Source],
    kind: str,
    frontend: FrontEnd,
    workers: Workers,
    *,
    copies: int = 0,
    seed: int = 0,
) -> Iterator[list[np.ndarray] | InputError]:
    """For each source in turn, its frames and those of its varied `copies`, or what is wrong."""
    make = partial(_extract, kind, frontend, copies, seed)
    names = ["plain", *(f"{seed} {copy}" for copy in range(copies))]
    return made_once(make, sources, kind, frontend, names, workers)


def made_once(
    make: Callable[[Source], list[np.ndarray]],
    sources: Sequence[Source],
    kind: str,
    maker: Any,
    names: Sequence[str],
    workers: Workers,
) -> Iterator[list[np.ndarray] | InputError]:
    """For each source in turn, the arrays that `make` gives, or what is wrong.

    Those of recordings are cached, under the stored object `maker` and one of `names` each.
    """
    from recognizer.storage.cache import feature_cache, maker_key  # recognition keeps none

    on_disk = KINDS[kind].sampled and any(isinstance(source.sample, Clip) for source in sources)
    prefix = maker_key(maker) if on_disk else ""

    def keys(source: Source) -> list[str]:
        return [f"{prefix} {source.fingerprint} {name}" for name in names]

    with feature_cache(on_disk) as cache:
        cached = [keys(source)[-1] in cache for source in sources]
        missing = [source for source, found in zip(sources, cached, strict=True) if not found]
        tasks = in_tasks(missing)
        place = place_for((source.sample for source in missing), len(tasks))
        place = place if KINDS[kind].sampled else "cluster"  # ink is sooner done than sent
        fresh = chain.from_iterable(workers.map(attempts, tasks, make, on=place))
        for source, found in zip(sources, cached, strict=True):
            kept = [f for key in keys(source) if found and (f := cache.get(key)) is not None]
            if len(kept) == len(names):
                yield kept
                continue
            result = attempts([source], make)[0] if found else next(fresh)
            if isinstance(result, InputError):
                yield problem(source.name, source.sample, result)
                continue
            for key, frames in zip(keys(source), result, strict=True):
                cache.put(key, frames)
            yield result


def prepare(
    samples: Sequence[Any], kind: str, frontend: FrontEnd, cache: bool
) -> list[Prepared | InputError]:
    """Samples to recognise, or what is wrong with each. With `cache`, files' frames are kept."""
    if cache and all(isinstance(sample, Clip) and sample.path.is_file() for sample in samples):
        sources = [Source(clip, str(clip.path), fingerprint(clip)) for clip in samples]
        found = extract_all(sources, kind, frontend, Workers())
        return [each if isinstance(each, InputError) else Prepared(each[0], None) for each in found]
    return attempts(samples, _prepared, kind, frontend)


def _prepared(sample: Any, kind: str, frontend: FrontEnd) -> Prepared:
    loaded = load_as(kind, sample)
    return Prepared(frontend.extract(loaded), None if KINDS[kind].sampled else loaded)
