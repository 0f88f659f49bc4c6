"""Whether scikit-learn's perceptron could stand in for the hybrid's time-delay networks."""

import time
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.neural_network import MLPClassifier

from recognizer import Recipe
from recognizer.emissions.network import Context
from recognizer.model.history import Stage
from recognizer.training.networks import hybrid, minibatches

from .common import fit, ranks, speech_commands, table

# The best of three shapes that were tried on the same speakers, which favours the perceptron.
HIDDEN, WINDOW, CEPSTRA, EPOCHS, RATE = (384, 384, 384), 17, 16, 10, 0.002
PARTS = 8  # of an epoch


class Perceptron:
    """Reads a window of 40 ms steps. It takes only hard targets, so nothing is blended."""

    stride = 4

    def __init__(self, examples: minibatches.AlignedExamples, rng: np.random.Generator) -> None:
        bands = examples.inputs.shape[1]
        cosines = np.cos(np.outer(np.arange(bands) + 0.5, range(CEPSTRA)) * np.pi / bands)
        self.basis = (cosines / (examples.inputs[::20] @ cosines).std(axis=0)).astype(np.float32)
        self.model = MLPClassifier(HIDDEN, alpha=0.1, batch_size=512, random_state=0)
        order = np.concatenate([rng.permutation(len(examples.lengths)) for _ in range(EPOCHS)])
        for done, chosen in enumerate(np.array_split(order, EPOCHS * PARTS)):
            inputs, paths, lengths = examples.distorted(chosen, self.stride, rng)
            windows, classes = self.windows(inputs, lengths), range(len(examples.members))
            self.model.partial_fit(windows, paths[self.stride // 2 :: self.stride], classes=classes)
            self.model._optimizer.learning_rate_init = RATE * (1 - done / EPOCHS / PARTS)

    def windows(self, inputs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        taps, lengths = Context(self.stride, self.stride).taps(lengths)
        steps = inputs[taps].mean(axis=1) @ self.basis
        return steps[Context(WINDOW).taps(lengths)[0]].reshape(len(steps), -1)

    def logits(self, inputs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return np.log(self.model.predict_proba(self.windows(inputs, lengths)) + 1e-20)


def run(shared: Path, jobs: int | None) -> str:
    """Trains on half of the training speakers of Speech Commands, and tests on the other half."""
    corpus = speech_commands(shared)[0]
    speakers = np.array(corpus.speakers)
    held = np.isin(speakers, np.unique(speakers)[::2])
    training, test = corpus.subset(np.flatnonzero(~held)), corpus.subset(np.flatnonzero(held))

    def perceptron(*given: object) -> tuple[Sequence[Perceptron], Stage]:
        (examples,) = (each for each in given if isinstance(each, minibatches.AlignedExamples))
        return (Perceptron(examples, np.random.default_rng(0)),), Stage("perceptron", (0.0,), True)

    rows = []
    for name, trainer in {"Time-delay networks": hybrid._fit, "Perceptron": perceptron}.items():
        start = time.process_time()
        with patch.object(hybrid, "_fit", trainer):
            model = fit(training, Recipe.of(emission="hybrid", held_out=0), jobs)
        seconds = time.process_time() - start
        rows.append([name, (ranks(model, test, jobs) > 0).sum(), f"{seconds:.0f}"])
    return table(["Beside the mixtures", f"Errors in {len(test):,}", "CPU seconds"], rows)
