"""The network's training data: aligned sequences, distorted anew each time that they are drawn."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognizer.emissions.network import positions
from recognizer_features.base.compiled import kernel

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
        frames, lengths = self._stretched(chosen.ravel(), stride, rng)
        inputs, paths = self.inputs.take(frames, axis=0).astype(np.float32), self.targets[frames]
        if self.spectral:
            inputs = _recoloured(inputs, lengths, *_colours(chosen.size, inputs.shape[1], rng))
        _mask(inputs, lengths, rng.integers(lengths), rng.uniform(0, _MASKED_SHARE * lengths))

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


def _colours(
    count: int, width: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Random ways to shift, scale, tilt and partly mask the bands; each array is (count, width)."""
    bands = np.arange(width)
    shift, spread = rng.uniform(-1, 1, (2, count, 1)) * width / 32
    sources = (bands + shift + spread * np.linspace(-0.7, 0.7, width)).clip(0, width - 1)
    since = bands - rng.integers(-2, width, (count, 1))
    kept = (since < 0) | (since >= rng.uniform(0, _MASKED_SHARE * width, (count, 1)))
    contrasts = np.exp(rng.normal(0, 0.1, (count, 1)))
    gains = rng.normal(0, _TINT, (count, 4)) @ np.cos(np.outer(range(4), bands) * np.pi / width)
    return sources, kept * contrasts, kept * gains


@kernel
def _recoloured(
    inputs: np.ndarray,
    lengths: np.ndarray,
    sources: np.ndarray,
    contrasts: np.ndarray,
    gains: np.ndarray,
) -> np.ndarray:
    """Each band is read at its fractional source, times its contrast, plus its gain."""
    result, start, width = np.empty_like(inputs), 0, inputs.shape[1]
    for index, length in enumerate(lengths):
        for band in range(width):
            below = int(sources[index, band])
            above, share = min(below + 1, width - 1), sources[index, band] - below
            for frame in range(start, start + length):
                value = inputs[frame, below] + share * (inputs[frame, above] - inputs[frame, below])
                result[frame, band] = value * contrasts[index, band] + gains[index, band]
        start += length
    return result


@kernel
def _mask(inputs: np.ndarray, lengths: np.ndarray, firsts: np.ndarray, counts: np.ndarray) -> None:
    """Blank a run of frames in each sequence."""
    start = 0
    for index, length in enumerate(lengths):
        stop = min(firsts[index] + math.ceil(counts[index]), length)
        inputs[start + firsts[index] : start + stop] = 0
        start += length


@kernel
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
    result, start, stride = np.empty_like(inputs), 0, len(inputs) // len(targets)
    for index, length in enumerate(lengths):
        share, next_length = shares[index], lengths[(index + 1) % len(lengths)]
        for place in range(length):
            frame = start + place
            beside = (start + length) % len(inputs) + place * next_length // length
            for column in range(inputs.shape[1]):
                own = inputs[frame, column]
                result[frame, column] = own + share * (inputs[beside, column] - own)
            targets[frame // stride, paths[frame]] += (1 - share) / stride
            targets[frame // stride, paths[beside]] += share / stride
        start += length
    return result
