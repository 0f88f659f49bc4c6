"""The network's training data: aligned sequences, distorted anew each time that they are drawn."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognizer.emissions.network import positions

NO_WORD = -1

_MARGIN = 16  # most frames of silence kept on each side of a word; more would only cost time
_STRETCH = 0.15
_TINT = 0.18  # standard deviations, for each smooth term of a random frequency response
_BLEND = 0.3  # of the beta distribution that mixes two examples
_MASKED_SHARE = 0.18  # at most, of the frames and of the bands


class Minibatch(NamedTuple):
    inputs: np.ndarray  # (frames, dims)
    lengths: np.ndarray  # (sequences,) multiples of the stride
    targets: np.ndarray  # (steps, targets) probabilities
    classes: np.ndarray  # (sequences, classes) probabilities; less than 1 in all for a non-word


@dataclass(frozen=True, eq=False)
class AlignedExamples:
    """Packed sequences with the target of every frame."""

    inputs: np.ndarray  # (frames, dims) standardised
    lengths: np.ndarray  # (sequences,)
    targets: np.ndarray  # (frames,)
    spans: np.ndarray  # (sequences, 2) start and stop of the word in each
    classes: np.ndarray  # (sequences,) columns of `members`, or NO_WORD
    members: np.ndarray  # (targets, classes) 1 where a class uses a target; silence is in none
    spectral: bool  # the inputs are log mel powers

    @cached_property
    def _offsets(self) -> np.ndarray:
        return self.lengths.cumsum() - self.lengths

    def minibatches(
        self, chosen: np.ndarray, stride: int, rng: np.random.Generator
    ) -> Iterator[Minibatch]:
        """One for each row of `chosen` (minibatches, sequences), all distorted at once."""
        inputs, paths, lengths = self.distorted(chosen.ravel(), stride, rng)
        shares = rng.beta(_BLEND, _BLEND, chosen.shape)
        shares = np.minimum(shares, 1 - shares).astype(np.float32)
        count, class_count = self.members.shape
        said = (self.classes[chosen, None] == np.arange(class_count)).astype(np.float32)
        said += shares[..., None] * (np.roll(said, -1, axis=1) - said)
        stop = 0
        for index, own in enumerate(lengths.reshape(chosen.shape)):
            start, stop = stop, stop + own.sum()
            targets = np.zeros(((stop - start) // stride, count), np.float32)
            blended = _blended(inputs[start:stop], paths[start:stop], own, shares[index], targets)
            yield Minibatch(blended, own, targets, said[index])

    def distorted(
        self, chosen: np.ndarray, stride: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The inputs, targets and lengths of those sequences: stretched, recoloured and masked."""
        frames, lengths = self._stretched(chosen, stride, rng)
        inputs, paths = self.inputs.take(frames, axis=0).astype(np.float32), self.targets[frames]
        if self.spectral:
            _recolour(inputs, lengths, rng)
        owners, places = positions(lengths)
        since = places - rng.integers(lengths)[owners]
        inputs[(since >= 0) & (since < rng.uniform(0, _MASKED_SHARE * lengths)[owners])] = 0
        return inputs, paths, lengths

    def _stretched(
        self, chosen: np.ndarray, stride: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Frame indices that play each chosen word at a random speed, and how many each has."""
        before, after = rng.integers(_MARGIN, size=(2, len(chosen)))
        starts = np.maximum(self.spans[chosen, 0] - before, 0)
        counts = np.minimum(self.spans[chosen, 1] + after, self.lengths[chosen]) - starts
        starts += self._offsets[chosen]
        speeds = np.exp(rng.uniform(-_STRETCH, _STRETCH, len(chosen)))
        lengths = np.maximum(np.rint(counts / speeds / stride).astype(int), 1) * stride
        owners, places = positions(lengths)
        played = (places * counts[owners] + rng.integers(counts)[owners]) // lengths[owners]
        return starts[owners] + played, lengths


def _recolour(inputs: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> None:
    """Shift, scale, tilt and partly mask the bands of each sequence, at random and in place."""
    count, width = len(lengths), inputs.shape[1]
    bands = np.arange(width)
    shift, spread = rng.uniform(-1, 1, (2, count, 1)) * width / 32
    sources = (bands + shift + spread * np.linspace(-0.7, 0.7, width)).clip(0, width - 1)
    since = bands - rng.integers(-2, width, (count, 1))
    kept = (since < 0) | (since >= rng.uniform(0, _MASKED_SHARE * width, (count, 1)))
    contrasts = np.exp(rng.normal(0, 0.1, (count, 1)))
    gains = rng.normal(0, _TINT, (count, 4)) @ np.cos(np.outer(range(4), bands) * np.pi / width)
    # (count, width, width) each band is read between the two that are nearest to its source.
    mixes = (1 - np.abs(sources[:, None] - bands[:, None])).clip(0) * (kept * contrasts)[:, None]
    sequences = np.split(inputs, lengths.cumsum()[:-1])
    for frames, mix, gain in zip(sequences, mixes.astype(np.float32), kept * gains, strict=True):
        frames[:] = frames @ mix + gain


def _blended(
    inputs: np.ndarray,
    paths: np.ndarray,
    lengths: np.ndarray,
    shares: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """Mixup: each sequence with a share of the next, stretched to the same length.

    Each frame's target in `paths` (frames,) is blended likewise, into `targets` (steps, targets).
    """
    owners, places = positions(lengths)
    starts, next_lengths = lengths.cumsum() % len(inputs), np.roll(lengths, -1)
    beside = starts[owners] + places * next_lengths[owners] // lengths[owners]
    share, stride = shares[owners], len(inputs) // len(targets)
    steps = np.arange(len(inputs)) // stride
    np.add.at(targets, (steps, paths), (1 - share) / stride)
    np.add.at(targets, (steps, paths[beside]), share / stride)
    return inputs + share[:, None] * (inputs[beside] - inputs)
