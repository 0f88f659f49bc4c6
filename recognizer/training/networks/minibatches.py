"""The network's training data: aligned sequences, distorted anew each time that they are drawn."""

from dataclasses import dataclass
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
    members: (
        np.ndarray
    )  # (targets, classes) 1 where a class uses a target; silence, the last, is in none
    spectral: bool  # the inputs are log mel powers

    def minibatch(self, chosen: np.ndarray, stride: int, rng: np.random.Generator) -> Minibatch:
        frames, lengths = self._stretched(chosen, stride, rng)
        targets, classes = self.targets[frames], self.classes[chosen]
        inputs = self.inputs[frames].astype(np.float32)
        if self.spectral:
            _recolour(inputs, lengths, rng)
        owners, places = positions(lengths)
        since = places - rng.integers(lengths)[owners]
        inputs[(since >= 0) & (since < rng.uniform(0, _MASKED_SHARE * lengths)[owners])] = 0

        # Mixup: blend each sequence with the next, stretched to the same length.
        partners = np.roll(np.arange(len(chosen)), -1)
        beside = (lengths.cumsum() - lengths)[partners][owners]
        beside += places * lengths[partners][owners] // lengths[owners]
        shares = rng.beta(_BLEND, _BLEND, len(chosen))
        shares = np.minimum(shares, 1 - shares).astype(np.float32)
        inputs += shares[owners, None] * (inputs[beside] - inputs)
        count, class_count = self.members.shape
        cells = np.arange(len(frames)) // stride * count
        blended = np.bincount(
            np.concatenate([cells + targets, cells + targets[beside]]),
            np.concatenate([1 - shares[owners], shares[owners]]) / stride,
            len(frames) // stride * count,
        )
        said = (classes[:, None] == np.arange(class_count)).astype(np.float32)
        said += shares[:, None] * (said[partners] - said)
        return Minibatch(inputs, lengths, blended.astype(np.float32).reshape(-1, count), said)

    def _stretched(
        self, chosen: np.ndarray, stride: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Frame indices that play each chosen word at a random speed, and how many each has."""
        before, after = rng.integers(_MARGIN, size=(2, len(chosen)))
        starts = np.maximum(self.spans[chosen, 0] - before, 0)
        counts = np.minimum(self.spans[chosen, 1] + after, self.lengths[chosen]) - starts
        starts += (self.lengths.cumsum() - self.lengths)[chosen]
        speeds = np.exp(rng.uniform(-_STRETCH, _STRETCH, len(chosen)))
        lengths = np.maximum(np.rint(counts / speeds / stride).astype(int), 1) * stride
        owners, places = positions(lengths)
        phases = rng.integers(counts)
        return starts[owners] + (places * counts[owners] + phases[owners]) // lengths[
            owners
        ], lengths


def _recolour(inputs: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> None:
    """Shift, tilt, scale and partly mask the bands of each sequence."""
    count, width = len(lengths), inputs.shape[1]
    bands = np.arange(width)
    shift, spread = rng.uniform(-1, 1, (2, count, 1)) * width / 32
    sources = (bands + shift + spread * np.linspace(-0.7, 0.7, width)).clip(0, width - 1)
    since = bands - rng.integers(-2, width, (count, 1))
    kept = (since < 0) | (since >= rng.uniform(0, _MASKED_SHARE * width, (count, 1)))
    contrast = kept * np.exp(rng.normal(0, 0.1, (count, 1)))
    maps = np.maximum(1 - np.abs(sources[:, None] - bands[:, None]), 0) * contrast[:, None]
    gains = kept * (
        rng.normal(0, _TINT, (count, 4)) @ np.cos(np.outer(range(4), bands) * np.pi / width)
    )
    parts = np.split(inputs, lengths.cumsum()[:-1])
    for part, mixing, gain in zip(parts, maps.astype(np.float32), gains, strict=True):
        part[:] = part @ mixing + gain
