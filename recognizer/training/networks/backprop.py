"""Gradient descent for the hybrid's network, with batch normalisation and orthogonal updates."""

from dataclasses import dataclass

import numpy as np

from recognizer.emissions.network import Layer, Network
from recognizer_features.compiled import kernel

_EPSILON = 1e-4
_MOMENTUM = 0.9
_STATISTICS_RATE = 0.05
_WEIGHT_DECAY = 0.1


@kernel
def _add_patches(patches: np.ndarray, taps: np.ndarray, rows: np.ndarray) -> None:
    """The transpose of `rows[taps]`: add each of `patches` to the row that it came from."""
    for output in range(taps.shape[0]):
        for tap in range(taps.shape[1]):
            row, patch = rows[taps[output, tap]], patches[output, tap]
            for column in range(len(row)):
                row[column] += patch[column]


@dataclass
class _Trace:
    """What one layer's backward pass needs from its forward pass."""

    taps: np.ndarray
    patches: np.ndarray
    normalised: np.ndarray
    scale: np.ndarray
    active: np.ndarray
    input_shape: tuple[int, ...]


class Learner:
    """A network in training. Call `forward`, `backward` and `step` in turn, then `network`."""

    def __init__(self, network: Network, dtype: type = np.float32) -> None:
        layers = network.layers
        self.contexts = [layer.context for layer in layers]
        self.weights: list[np.ndarray] = [layer.weights.astype(dtype) for layer in layers]
        self.shifts: np.ndarray = np.array([layer.shift for layer in layers], dtype)
        self.output: np.ndarray = network.weights.astype(dtype)
        self.bias: np.ndarray = network.bias.astype(dtype)
        self.parameters = [*self.weights, self.shifts, self.output, self.bias]
        self._means = np.zeros_like(self.shifts)
        self._variances = np.ones_like(self.shifts)
        self._velocities = [np.zeros_like(parameter) for parameter in self.parameters]
        self._squares = [np.zeros_like(parameter) for parameter in self.parameters]
        self._steps = 0
        self._traces: list[_Trace] = []

    def forward(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """(steps, targets) logits of packed (frames, dims) inputs."""
        self._traces = []
        rate = max(_STATISTICS_RATE, 1 / (self._steps + 1))
        for index, context in enumerate(self.contexts):
            taps, lengths = context.taps(lengths)
            patches = rows.take(taps, axis=0).reshape(len(taps), -1)
            sums = patches @ self.weights[index]
            mean = _column_sums(sums) / len(sums)
            sums -= mean
            variance = np.einsum("ij,ij->j", sums, sums) / len(sums)
            scale = (variance + _EPSILON) ** -0.5
            sums *= scale
            self._means[index] += rate * (mean - self._means[index])
            self._variances[index] += rate * (variance - self._variances[index])
            output = sums + self.shifts[index]
            active = output > 0
            output *= active
            self._traces.append(_Trace(taps, patches, sums, scale, active, rows.shape))
            if index and context.stride == 1:
                output += rows
            rows = output
        self._hidden = rows
        return rows @ self.output + self.bias

    def backward(self, errors: np.ndarray) -> list[np.ndarray]:
        """The gradient for each of `parameters`, given the loss's gradient for the logits."""
        weights, shifts = [], []
        upstream = errors @ self.output.T
        for index, context in reversed(list(enumerate(self.contexts))):
            trace = self._traces.pop()
            local = upstream * trace.active
            shifts.append(_column_sums(local))
            trace.normalised *= np.einsum("ij,ij->j", local, trace.normalised) / len(local)
            local -= trace.normalised
            local -= shifts[-1] / len(local)
            local *= trace.scale
            weights.append(trace.patches.T @ local)
            if index:
                if context.stride > 1:
                    upstream = np.zeros(trace.input_shape, local.dtype)
                np.matmul(local, self.weights[index].T, out=trace.patches)
                _add_patches(trace.patches.reshape(*trace.taps.shape, -1), trace.taps, upstream)
        return [
            *weights[::-1],
            np.stack(shifts[::-1]),
            self._hidden.T @ errors,
            _column_sums(errors),
        ]

    def step(self, gradients: list[np.ndarray], rate: float) -> None:
        """Move the convolutions along their orthogonalised momentum (Muon), the rest by Adam."""
        self._steps += 1
        state = zip(self.parameters, gradients, self._velocities, self._squares, strict=True)
        for index, (parameter, gradient, velocity, square) in enumerate(state):
            velocity += (1 - _MOMENTUM) * (gradient - velocity)
            if index < len(self.weights):
                parameter *= 1 - rate * _WEIGHT_DECAY
                ahead = velocity + (1 - _MOMENTUM) * (gradient - velocity)
                parameter -= rate * 0.2 * max(parameter.shape) ** 0.5 * _orthogonalised(ahead)
            else:
                square += max(0.01, 1 / self._steps) * (gradient * gradient - square)
                parameter -= rate * velocity / (np.sqrt(square) + 1e-8)

    def network(self) -> Network:
        """The network as it stands, normalising by the statistics of the latest batches."""
        weights = [each.astype(np.float16) for each in self.weights]
        scales = (self._variances + _EPSILON) ** -0.5
        layers = map(Layer, self.contexts, weights, self._means.copy(), scales, self.shifts.copy())
        return Network(tuple(layers), self.output.astype(np.float16), self.bias.copy())


def _column_sums(rows: np.ndarray) -> np.ndarray:
    return np.ones(len(rows), rows.dtype) @ rows  # several times as fast as `sum`


def _orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """`matrix` with its larger singular values all brought near 1, by Newton-Schulz steps."""
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(3):
        gram = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * (gram @ gram) - 4.775 * gram)
    return matrix
