"""The training data as frames, and the fixed shards that each iteration maps over."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.corpus.kinds import is_synthetic
from recognizer.decoding.batch import Batch
from recognizer.emissions import FAMILIES
from recognizer.errors import InputError
from recognizer.hmm.hmm_set import Target
from recognizer.model.extraction import Source, extract_all
from recognizer.progress import track
from recognizer.recipe import Recipe
from recognizer.runtime.workers import Workers
from recognizer_features import scaling
from recognizer_features.frontend import FrontEnd
from recognizer_features.pipeline import FeaturePipeline
from recognizer_features.quantiser import Quantiser
from recognizer_features.scaling import Scaler

_SYMBOL_DIMS = 32

# From a sample's frames and the span of its word, those to learn from and the span in them.
Trim = Callable[[np.ndarray, tuple[int, int]], tuple[np.ndarray, tuple[int, int]]]


def untrimmed(frames: np.ndarray, span: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
    return frames, span


class Shard(NamedTuple):
    """Sequences of one class, or of one string of classes."""

    target: Target
    sequences: Sequences


@dataclass(frozen=True, eq=False)
class Examples:
    """Each of `sources` gives `variants` sequences in a row: itself, then its varied copies.

    Samples of one class are neighbours, so shards are views and not copies.
    """

    sequences: Sequences  # what the densities see
    features: Sequences  # the same frames as real numbers, for measuring likeness
    targets: np.ndarray  # (sequences,) class indices
    spans: np.ndarray  # (sequences, 2) start and stop of the word inside each sequence
    sources: Sequence[Source]
    variants: int = 1
    # If the sources are words cut from strings: each string, at the place of its first word.
    strings: Sequence[Shard | None] = ()

    @classmethod
    def whole(cls, sequences: Sequences, targets: np.ndarray | None = None) -> Self:
        """Sequences that are all word and have no source; of one class, if there are no targets."""
        zeros = np.zeros(len(sequences), int)
        spans, sources = np.column_stack([zeros, sequences.lengths]), [Source(None, "", 0)]
        targets = zeros if targets is None else targets
        return cls(sequences, sequences, targets, spans, sources * len(sequences))

    def __len__(self) -> int:
        return len(self.targets)

    def part(self, start: int, stop: int) -> Self:
        """The sequences of sources `start` to `stop`."""
        first, last = start * self.variants, stop * self.variants
        return type(self)(
            self.sequences.part(first, last),
            self.features.part(first, last),
            self.targets[first:last],
            self.spans[first:last],
            self.sources[start:stop],
            self.variants,
            self.strings[start:stop],
        )

    def batch(self, indices: Sequence[int] | np.ndarray) -> Batch:
        """The sequences at `indices`, as the classifier takes them."""
        samples = [self.sources[index // self.variants].sample for index in indices]
        return Batch(self.sequences.take(indices), self.spans[indices], samples)

    @property
    def originals(self) -> np.ndarray:
        """Indices of the sequences that are not copies."""
        return np.arange(0, len(self), self.variants)

    @property
    def recorded(self) -> np.ndarray:
        """The `originals` that are not synthetic."""
        return self.originals[[not is_synthetic(source.sample) for source in self.sources]]

    def by_class(self) -> dict[int, np.ndarray]:
        """Indices of the sequences of each class that has any."""
        order = np.argsort(self.targets, kind="stable")
        targets, starts = np.unique(self.targets[order], return_index=True)
        return dict(zip(targets.tolist(), np.split(order, starts[1:]), strict=True))

    def shards(self) -> list[Shard]:
        edges = [0, *np.flatnonzero(np.diff(self.targets)) + 1, len(self)]
        runs = [(int(self.targets[a]), self.sequences.part(a, b)) for a, b in pairwise(edges)]
        return [Shard(target, run.part(*batch)) for target, run in runs for batch in run.batches()]

    def uncut_shards(self) -> list[Shard]:
        """The samples as they were given: whole strings, if the words were cut from any."""
        return [shard for shard in self.strings if shard] or self.shards()


def extract_examples(
    sources: Sequence[Source],
    targets: np.ndarray,
    kind: str,
    frontend: FrontEnd,
    recipe: Recipe,
    workers: Workers,
    seed: int,
    trim: Trim = untrimmed,
) -> Examples:
    """The front end's own frames of `sources` and of their copies, yet to be `encoded`."""
    spans: list[tuple[int, int]] = []

    def usable() -> Iterator[np.ndarray]:
        problems = []
        results = extract_all(sources, kind, frontend, workers, copies=recipe.copies, seed=seed)
        for result in track(results, "Extracting features", len(sources)):
            if isinstance(result, InputError):
                problems.append(str(result))
                continue
            for frames in result:
                kept, span = trim(frames, frontend.span(frames))
                spans.append(span)
                yield kept
        if problems:
            raise InputError("\n".join(problems))

    frames, variants = Sequences.pack(usable()), recipe.copies + 1
    return Examples(frames, frames, targets.repeat(variants), np.array(spans), sources, variants)


def fit_pipeline(
    examples: Examples, frontend: FrontEnd, recipe: Recipe, seed: int
) -> tuple[Examples, FeaturePipeline]:
    """`examples` encoded, by a pipeline that is fitted to them and suits the recipe's density."""
    reads, frames = FAMILIES[recipe.emission].reads, examples.sequences.frames
    scaler = quantiser = None
    if not frontend.alphabet and reads in ("numbers", "symbols"):
        scaler = Scaler.fit(frames)
        scaler.apply(frames, out=frames)
        if reads == "symbols":
            streams = frontend.streams if recipe.streams else (sum(frontend.streams),)
            quantiser = Quantiser.fit(frames, recipe.codebook, streams, seed)
    pipeline = FeaturePipeline(frontend, scaler, quantiser)
    return encoded(examples, replace(pipeline, scaler=None)), pipeline


def encoded(examples: Examples, pipeline: FeaturePipeline) -> Examples:
    """`examples` as the densities see them. Their frames are scaled in place, to save memory."""
    sequences, frontend = examples.sequences, pipeline.frontend
    if pipeline.scaler:
        pipeline.scaler.apply(sequences.frames, out=sequences.frames)
    features = comparable(sequences, sum(frontend.streams), frontend.alphabet)
    if pipeline.quantiser:
        sequences = Sequences(pipeline.quantiser.encode(sequences.frames), sequences.offsets)
    return replace(examples, sequences=sequences, features=features)


def comparable(sequences: Sequences, columns: int, alphabet: int) -> Sequences:
    """The modelled `columns`, or for symbols, points that are all about equally far apart."""
    frames = sequences.frames
    if not alphabet:
        return Sequences(scaling.comparable(frames[:, :columns]), sequences.offsets)
    if alphabet <= _SYMBOL_DIMS:
        points = np.eye(alphabet)
    else:
        points = np.random.default_rng(0).normal(size=(alphabet, _SYMBOL_DIMS))
    return Sequences(points.astype(np.float32)[frames].reshape(len(frames), -1), sequences.offsets)
