"""A small time-delay network that tells from a second of context which state a frame is in.

Sequences are packed end to end. A layer gathers the frames around each output into one row, so
that its arithmetic is a single matrix product.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recognizer_features.base.stored import stored


def positions(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame of packed sequences: its sequence, and its place in that sequence."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) - (lengths.cumsum() - lengths)[owners]


def log_softmax(logits: np.ndarray) -> np.ndarray:
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


@stored("context")
@dataclass(frozen=True)
class Context:
    """Which frames a layer reads: `frames` of them, `dilation` apart, at every `stride`-th."""

    frames: int
    stride: int = 1
    dilation: int = 1

    def taps(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (outputs, frames) inputs of each output, and the lengths of the output sequences.

        The ends of a sequence repeat, so no sequence hears its neighbours.
        """
        shortened = -(-lengths // self.stride)
        owners, steps = positions(shortened)
        offsets = (np.arange(self.frames) - (self.frames - self.stride) // 2) * self.dilation
        within = (self.stride * steps[:, None] + offsets).clip(0, lengths[owners, None] - 1)
        return (lengths.cumsum() - lengths)[owners, None] + within, shortened


@stored("layer")
@dataclass(frozen=True, eq=False)
class Layer:
    """Convolve, normalise, shift and rectify. Unless it is first or strides, add the input."""

    context: Context
    weights: np.ndarray  # (context frames * inputs, width) float16, which halves the model file
    mean: np.ndarray  # (width,), like the next two
    scale: np.ndarray
    shift: np.ndarray

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.weights * self.scale

    @property
    def offset(self) -> np.ndarray:
        return self.shift - self.mean * self.scale


@stored("network")
@dataclass(frozen=True, eq=False)
class Network:
    layers: tuple[Layer, ...]
    weights: np.ndarray  # (width, targets) float16
    bias: np.ndarray  # (targets,)

    @classmethod
    def random(
        cls, stride: int, inputs: int, width: int, targets: int, rng: np.random.Generator
    ) -> Self:
        """An untrained network that takes steps of 1, 2 or 4 frames and hears about 20 steps."""
        contexts = (
            Context(4, stride=min(stride, 2)),
            Context(3),
            Context(4, stride=max(stride // 2, 1)),
            *(Context(3, dilation=dilation) for dilation in (1, 1, 2, 4)),
        )
        zeros, ones = np.zeros(width, np.float32), np.ones(width, np.float32)
        layers: list[Layer] = []
        for context in contexts:
            size = context.frames * (width if layers else inputs)
            weights = rng.normal(0, size**-0.5, (size, width)).astype(np.float16)
            layers.append(Layer(context, weights, zeros, ones, zeros))
        output = np.zeros((width, targets), np.float16)
        return cls(tuple(layers), output, np.zeros(targets, np.float32))

    @property
    def stride(self) -> int:
        """Frames in a step."""
        return math.prod(layer.context.stride for layer in self.layers)

    def logits(self, inputs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """(steps, targets) for packed (frames, dims) inputs."""
        rows = inputs
        for index, layer in enumerate(self.layers):
            taps, lengths = layer.context.taps(lengths)
            patches = rows.take(taps, axis=0).reshape(len(taps), -1)
            active = np.maximum(patches @ layer.matrix + layer.offset, 0)
            rows = rows + active if index and layer.context.stride == 1 else active
        return rows @ self.weights.astype(np.float32) + self.bias
