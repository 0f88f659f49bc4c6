"""Gradient descent for the hybrid's network, with batch normalisation and orthogonal updates."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from recognizer.emissions.network import Layer, Network
from recognizer.training.networks.kernels import EPSILON, activate, pass_back
from recognizer_features.base.sums import add_rows

_MOMENTUM = 0.9
_STATISTICS_RATE = 0.05
_WEIGHT_DECAY = 0.1


class _Trace(NamedTuple):
    """What one layer's backward pass needs from its forward pass."""

    taps: np.ndarray
    patches: np.ndarray
    normalised: np.ndarray
    variance: np.ndarray
    input_shape: tuple[int, ...]


class Learner:
    """A network in training. Call `forward`, `backward` and `step` in turn, then `network`."""

    def __init__(self, network: Network, dtype: type = np.float32) -> None:
        layers = network.layers
        self.contexts = [layer.context for layer in layers]
        # All layers' weights are rows of one matrix, so that one call can move them all.
        edges = accumulate((len(layer.weights) for layer in layers), initial=0)
        self._rows = [slice(*pair) for pair in pairwise(edges)]
        self.weights: np.ndarray = np.concatenate([each.weights for each in layers], dtype=dtype)
        self.shifts: np.ndarray = np.array([layer.shift for layer in layers], dtype)
        self.output: np.ndarray = network.weights.astype(dtype)
        self.bias: np.ndarray = network.bias.astype(dtype)
        self.parameters = [self.weights, self.shifts, self.output, self.bias]
        self._moments = np.stack([np.zeros_like(self.shifts), np.ones_like(self.shifts)], axis=1)
        self._velocities = [np.zeros_like(parameter) for parameter in self.parameters]
        self._squares = [np.zeros_like(parameter) for parameter in self.parameters[1:]]
        self._steps = 0
        self._traces: list[_Trace] = []

    def forward(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """(steps, targets) logits of packed (frames, dims) inputs."""
        self._traces = []
        moments = np.empty_like(self._moments)
        for index, context in enumerate(self.contexts):
            taps, lengths = context.taps(lengths)
            patches = rows.take(taps, axis=0).reshape(len(taps), -1)
            sums = patches @ self.weights[self._rows[index]]
            self._traces.append(_Trace(taps, patches, sums, moments[index, 1], rows.shape))
            if not index or context.stride > 1:
                rows = np.zeros_like(sums)
            activate(sums, self.shifts[index], moments[index], rows)
        self._moments += max(_STATISTICS_RATE, 1 / (self._steps + 1)) * (moments - self._moments)
        self._hidden = rows
        return rows @ self.output + self.bias

    def backward(self, errors: np.ndarray) -> list[np.ndarray]:
        """The gradient for each of `parameters`, given the loss's gradient for the logits."""
        weights, shifts = np.empty_like(self.weights), np.empty_like(self.shifts)
        upstream = errors @ self.output.T
        for index, context in reversed(list(enumerate(self.contexts))):
            taps, patches, local, variance, input_shape = self._traces.pop()
            shifts[index] = pass_back(upstream, local, self.shifts[index], variance)
            np.matmul(patches.T, local, out=weights[self._rows[index]])
            if index:
                if context.stride > 1:
                    upstream = np.zeros(input_shape, local.dtype)
                np.matmul(local, self.weights[self._rows[index]].T, out=patches)
                add_rows(patches.reshape(taps.size, -1), taps.ravel(), upstream)
        return [weights, shifts, self._hidden.T @ errors, errors.sum(axis=0)]

    def step(self, gradients: list[np.ndarray], rate: float) -> None:
        """Move the convolutions along their orthogonalised momentum (Muon), the rest by Adam."""
        self._steps += 1
        for gradient, velocity in zip(gradients, self._velocities, strict=True):
            velocity += (1 - _MOMENTUM) * (gradient - velocity)

        ahead = self._velocities[0] + (1 - _MOMENTUM) * (gradients[0] - self._velocities[0])
        layers = [ahead[rows] for rows in self._rows]
        self.weights *= 1 - rate * _WEIGHT_DECAY
        for rows, layer, factor in zip(self._rows, layers, orthogonalisers(layers), strict=True):
            self.weights[rows] -= layer @ (rate * 0.2 * max(layer.shape) ** 0.5 * factor)

        rest = self.parameters[1:], gradients[1:], self._velocities[1:], self._squares
        for parameter, gradient, velocity, square in zip(*rest, strict=True):
            square += max(0.01, 1 / self._steps) * (gradient * gradient - square)
            parameter -= rate * velocity / (np.sqrt(square) + 1e-8)

    def network(self) -> Network:
        """The network as it stands, normalising by the statistics of the latest batches."""
        weights = [self.weights[rows].astype(np.float16) for rows in self._rows]
        means, scales = self._moments[:, 0].copy(), (self._moments[:, 1] + EPSILON) ** -0.5
        layers = map(Layer, self.contexts, weights, means, scales, self.shifts.copy())
        return Network(tuple(layers), self.output.astype(np.float16), self.bias.copy())


def orthogonalisers(matrices: Sequence[np.ndarray]) -> np.ndarray:
    """For each (rows, width) matrix, the factor that brings its larger singular values near 1.

    These are three Newton-Schulz steps. They are taken on the Gram matrices, which are small and
    all (width, width), and so can be stacked.
    """
    grams = np.stack([matrix.T @ matrix for matrix in matrices])
    squared_norms = np.trace(grams, axis1=1, axis2=2)[:, None, None] + 1e-24
    grams /= squared_norms
    linear = 3.4445 * np.eye(grams.shape[1], dtype=grams.dtype)

    def polynomial(grams: np.ndarray) -> np.ndarray:
        return linear - 4.775 * grams + 2.0315 * (grams @ grams)

    product = factor = polynomial(grams)
    for _ in range(2):
        grams = factor @ grams @ factor
        factor = polynomial(grams)
        product = product @ factor
    return product / np.sqrt(squared_norms)
