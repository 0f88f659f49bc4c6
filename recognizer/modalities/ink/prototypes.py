"""Learning the prototype classifier: a projection that discounts handwriting, and points in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from recognizer.decoding.prototypes import PrototypeClassifier, on_sphere
from recognizer.progress import track
from recognizer.runtime.workers import Place
from recognizer.training.examples import Examples
from recognizer.training.job import Job
from recognizer_features.ink.maps import DIMS, direction_maps
from recognizer_features.ink.trace import Trace
from recognizer_features.ink.variation import distorted, hooked, reordered
from recognizer_features.quantiser import kmeans
from recognizer_features.samples import Ink

MOST_PROTOTYPES = 128  # a class
# Past 32 classes, each gets fewer, so that the model stays small and quick.
_PROTOTYPES_IN_ALL, _ENOUGH_PROTOTYPES = 4096, 48
_MOST_VARIANTS = 8  # a sample
_ENOUGH_DRAWINGS = 160  # a class, variants included
_PRINCIPAL_AXES = 256
_AXES = 144
_SHRINKAGE = 0.7
_HOOKED_SHARE = 0.15  # of the ends of a variant's strokes
_SCRIBBLES = 200
_SCRIBBLE_WEIGHT = 0.1
_MANY_DRAWINGS = 20_000  # a few seconds' work
_BLOCK = 256  # samples whose variants are held at once


def start_prototypes(job: Job, examples: Examples) -> Callable[[], PrototypeClassifier]:
    """Begin on the prototypes, which need nothing of the HMMs. Call the result to wait for them."""
    samples = [source.sample for source in examples.sources]
    classes = examples.targets[examples.originals]
    long = len(samples) * (1 + _variants(classes)) >= _MANY_DRAWINGS
    place: Place = "processes" if long else "threads"
    return partial(next, job.workers.map(fit_prototypes, [samples], classes, job.seed, on=place))


def adapt_prototypes(job: Job, old: PrototypeClassifier, examples: Examples) -> PrototypeClassifier:
    drawings = [source.sample for source in examples.sources]
    return add_prototypes(old, drawings, examples.targets[examples.originals], job.seed)


def fit_prototypes(
    samples: Sequence[Ink], classes: np.ndarray, seed: int = 0
) -> PrototypeClassifier:
    """Prototypes of drawings of the given (n,) classes, which are numbered from 0 with no gaps."""
    rng = np.random.default_rng(seed)
    variants = _variants(classes)
    typical = np.empty((len(samples), DIMS), np.float32)
    within = np.zeros((DIMS, DIMS))
    starts = range(0, len(samples), _BLOCK)
    for start in track(starts, "Learning shapes", len(starts)):
        maps = _varied(samples[start : start + _BLOCK], variants, rng)
        typical[start : start + _BLOCK] = means = maps.mean(axis=1)
        if variants:
            deviations = (maps - means[:, None]).reshape(-1, DIMS)
            within += _moment(deviations) * (len(maps) / len(samples))
    class_means = np.array([rows.mean(axis=0) for rows in _by_class(typical, classes)])
    within += _moment(typical - class_means[classes])

    # Scribbles keep room in the projection for shapes unlike any class: those that should be
    # rejected, and classes that are added later. They count as one class in the centre.
    scribbles = direction_maps([_scribble(rng) for _ in range(_SCRIBBLES)])
    centre = np.vstack((class_means, scribbles.mean(axis=0))).mean(axis=0)
    between = _moment(class_means - centre) + _SCRIBBLE_WEIGHT * _moment(scribbles - centre)
    projection = _discriminants(within, between).astype(np.float16)
    empty = PrototypeClassifier(
        centre, projection, np.empty((0, _AXES), np.float16), np.empty(0, int), np.empty(0, int)
    )
    most = min(MOST_PROTOTYPES, max(_PROTOTYPES_IN_ALL // len(class_means), _ENOUGH_PROTOTYPES))
    return _extended(empty, samples, typical, classes, most, rng)


def add_prototypes(
    classifier: PrototypeClassifier, samples: Sequence[Ink], classes: np.ndarray, seed: int = 0
) -> PrototypeClassifier:
    """`classifier` with more drawings. New classes are numbered on from its last, with no gaps."""
    rng = np.random.default_rng(seed)
    typical = np.array([_varied([ink], _MOST_VARIANTS, rng)[0].mean(axis=0) for ink in samples])
    # With room to spare, a person's few drawings are not averaged away into a full class.
    return _extended(classifier, samples, typical, classes, 2 * MOST_PROTOTYPES, rng)


def _extended(
    classifier: PrototypeClassifier,
    samples: Sequence[Ink],
    maps: np.ndarray,
    classes: np.ndarray,
    most: int,
    rng: np.random.Generator,
) -> PrototypeClassifier:
    points = np.concatenate((classifier.prototypes, classifier.embed(maps)))
    owners = np.concatenate((np.arange(len(classifier.counts)).repeat(classifier.counts), classes))
    kept = [
        own if len(own) <= most else kmeans(own, most, rng) for own in _by_class(points, owners)
    ]
    prototypes = on_sphere(np.concatenate(kept)).astype(np.float16)
    if (strokes := classifier.most_strokes) is not None:
        strokes = np.pad(strokes, (0, len(kept) - len(strokes)))
        np.maximum.at(strokes, classes, [len(sample.strokes) for sample in samples])
    counts = np.array([len(own) for own in kept])
    return replace(classifier, prototypes=prototypes, counts=counts, most_strokes=strokes)


def _variants(classes: np.ndarray) -> int:
    return min(_MOST_VARIANTS, _ENOUGH_DRAWINGS * (int(classes.max()) + 1) // len(classes))


def _varied(samples: Sequence[Ink], variants: int, rng: np.random.Generator) -> np.ndarray:
    """(samples, 1 + variants, DIMS): the maps of each drawing, and of other ways to draw it."""
    ways = []
    for trace in map(Trace.of, samples):
        flicked = (hooked(trace, rng, _HOOKED_SHARE) for _ in range(variants))
        ways += [trace, *(reordered(distorted(each, rng), rng) for each in flicked)]
    return direction_maps(ways).reshape(len(samples), -1, DIMS)


def _scribble(rng: np.random.Generator) -> Trace:
    bounds = np.cumsum([0, *rng.integers(2, 6, rng.integers(1, 4))], dtype=np.intp)
    return Trace(rng.random((bounds[-1], 2)), bounds)


def _discriminants(within: np.ndarray, between: np.ndarray) -> np.ndarray:
    """(DIMS, _AXES): the axes of regularised linear discriminant analysis."""
    principal = np.linalg.eigh(within + between)[1][:, -_PRINCIPAL_AXES:]
    variances, axes = np.linalg.eigh(principal.T @ within @ principal)
    # The constant is for a corpus of dots, whose variants are all alike.
    whitener = principal @ axes / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-6)
    return whitener @ np.linalg.eigh(whitener.T @ (within + between) @ whitener)[1][:, -_AXES:]


def _by_class(rows: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    return np.split(rows[np.argsort(classes, kind="stable")], np.bincount(classes).cumsum()[:-1])


def _moment(rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows / len(rows)
