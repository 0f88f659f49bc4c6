"""The training data as frames, and the fixed shards that each iteration maps over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.decoding.batch import Batch
from recognizer.errors import InputError
from recognizer.model.extraction import Source, extract_all
from recognizer.progress import track
from recognizer.recipe import Recipe
from recognizer.runtime.workers import Workers
from recognizer_features.frontend import FrontEnd
from recognizer_features.pipeline import Encoder
from recognizer_features.quantiser import Quantiser
from recognizer_features.scaling import Scaler

# These densities describe the frames' own values, which scaling would destroy.
_UNSCALED = ("autoregressive", "poisson")
_SYMBOL_DIMS = 32


class Shard(NamedTuple):
    """Sequences of one class."""

    target: int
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
        )

    def batch(self, indices: Sequence[int] | np.ndarray) -> Batch:
        """The sequences at `indices`, as the classifier takes them."""
        samples = [self.sources[index // self.variants].sample for index in indices]
        return Batch(self.sequences.take(indices), self.spans[indices], samples)

    @property
    def originals(self) -> np.ndarray:
        """Indices of the sequences that are not copies."""
        return np.arange(0, len(self), self.variants)

    def by_class(self) -> dict[int, np.ndarray]:
        """Indices of the sequences of each class that has any."""
        order = np.argsort(self.targets, kind="stable")
        targets, starts = np.unique(self.targets[order], return_index=True)
        return dict(zip(targets.tolist(), np.split(order, starts[1:]), strict=True))

    def shards(self) -> list[Shard]:
        edges = [0, *np.flatnonzero(np.diff(self.targets)) + 1, len(self)]
        runs = [(int(self.targets[a]), self.sequences.part(a, b)) for a, b in pairwise(edges)]
        return [Shard(target, run.part(*batch)) for target, run in runs for batch in run.batches()]


def make_examples(
    sources: Sequence[Source],
    targets: np.ndarray,
    kind: str,
    front: FrontEnd | Encoder,
    recipe: Recipe,
    workers: Workers,
    seed: int,
) -> tuple[Examples, Encoder]:
    """Extract and encode. Given a bare front end, it first fits the rest of the encoder."""
    frontend = front.frontend if isinstance(front, Encoder) else front
    spans: list[tuple[int, int]] = []

    def usable() -> Iterator[np.ndarray]:
        problems = []
        results = extract_all(sources, kind, frontend, workers, copies=recipe.copies, seed=seed)
        for result in track(results, "Extracting features", len(sources)):
            if isinstance(result, InputError):
                problems.append(str(result))
            else:
                spans.extend(map(frontend.span, result))
                yield from result
        if problems:
            raise InputError("\n".join(problems))

    features = Sequences.pack(usable())
    if isinstance(front, Encoder):
        scaler = front.scaler
    else:
        unscaled = frontend.alphabet or recipe.emission in _UNSCALED
        scaler = None if unscaled else Scaler.fit(features.frames)
    if scaler:
        scaler.apply(features.frames, out=features.frames)

    quantiser = front.quantiser if isinstance(front, Encoder) else None
    if not isinstance(front, Encoder) and recipe.emission == "discrete" and not frontend.alphabet:
        streams = frontend.streams if recipe.streams else (sum(frontend.streams),)
        quantiser = Quantiser.fit(features.frames, recipe.codebook, streams, seed)
    sequences = features
    if quantiser:
        sequences = Sequences(quantiser.encode(features.frames), features.offsets)

    variants = recipe.copies + 1
    examples = Examples(
        sequences,
        comparable(features, frontend),
        np.repeat(targets, variants),
        np.array(spans),
        sources,
        variants,
    )
    return examples, Encoder(frontend, scaler, quantiser)


def comparable(features: Sequences, frontend: FrontEnd) -> Sequences:
    """The modelled columns, or for symbols, points that are all about equally far apart."""
    if not frontend.alphabet:
        return Sequences(features.frames[:, : sum(frontend.streams)], features.offsets)
    if frontend.alphabet <= _SYMBOL_DIMS:
        points = np.eye(frontend.alphabet)
    else:
        points = np.random.default_rng(0).normal(size=(frontend.alphabet, _SYMBOL_DIMS))
    return Sequences(points.astype(np.float32)[features.frames[:, 0]], features.offsets)
