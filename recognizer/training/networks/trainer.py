"""Training one network to name both each frame's state and the whole word."""

from collections.abc import Iterator

import numpy as np

from recognizer.emissions.network import Network, log_softmax, positions
from recognizer.training.networks.backprop import Learner
from recognizer.training.networks.minibatches import AlignedExamples, Minibatch

BATCH = 32
_DRAWN_AT_ONCE = 10  # minibatches
_WARM_UP = 0.1
_SMOOTHING = 0.05
# Lower values would give subnormal float32 products, which are slow.
_LOWEST_LOG_POSTERIOR = -40.0


def cross_entropy(
    logits: np.ndarray, batch: Minibatch, members: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sum of two cross-entropies, and its gradient for the (steps, targets) `logits`.

    One is of each step's state. The other is of each sequence's class, scored much as the decoder
    will score it: by the log posterior of the class's states, averaged over the word.
    """
    log_posteriors = np.maximum(log_softmax(logits), _LOWEST_LOG_POSTERIOR)
    posteriors = np.exp(log_posteriors)
    smoothed = batch.targets * (1 - _SMOOTHING) + _SMOOTHING / logits.shape[1]
    loss = -np.vdot(smoothed, log_posteriors) / len(logits)
    errors = (posteriors - smoothed) / len(logits)

    owners, _ = positions(batch.lengths * len(logits) // len(batch.inputs))
    pooling = (owners == np.arange(len(batch.lengths))[:, None]) * (1 - batch.targets[:, -1])
    pooling /= pooling.sum(axis=1, keepdims=True) + 1e-3
    by_class = posteriors @ members
    believed = log_softmax(pooling @ np.log(by_class))
    loss -= np.vdot(batch.classes, believed) / len(pooling)
    class_errors = np.exp(believed) * batch.classes.sum(axis=1, keepdims=True) - batch.classes
    errors += posteriors * ((pooling.T @ class_errors / by_class) @ members.T) / len(pooling)
    return float(loss), errors


class Trainer:
    """A network's `steps` minibatches, at a rate that climbs to `rate` and falls back to 0."""

    def __init__(
        self,
        network: Network,
        examples: AlignedExamples,
        steps: int,
        rate: float,
        rng: np.random.Generator,
    ) -> None:
        self.learner = Learner(network)
        self._examples, self._stride, self._rng = examples, network.stride, rng
        count = len(examples.lengths)
        order = np.concatenate([rng.permutation(count) for _ in range(steps * BATCH // count + 1)])
        self._chosen = order[: steps * BATCH].reshape(steps, BATCH)
        done = (np.arange(steps) + 0.5) / steps
        self._rates = (rate * np.minimum(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))).tolist()

    def take(self, steps: range) -> float:
        """Learn from those minibatches, and return their mean loss."""
        total = 0.0
        for step, batch in zip(steps, self._minibatches(steps), strict=True):
            logits = self.learner.forward(batch.inputs, batch.lengths)
            loss, errors = cross_entropy(logits, batch, self._examples.members)
            self.learner.step(self.learner.backward(errors), self._rates[step])
            total += loss
        return total / len(steps)

    def _minibatches(self, steps: range) -> Iterator[Minibatch]:
        for at in range(0, len(steps), _DRAWN_AT_ONCE):
            chosen = self._chosen[steps[at : at + _DRAWN_AT_ONCE]]
            yield from self._examples.minibatches(chosen, self._stride, self._rng)
