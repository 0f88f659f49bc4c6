"""Mixtures and networks scoring the same states."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from recognizer.core.bank import Counts, Emissions, Scores
from recognizer.core.sequences import Sequences
from recognizer.emissions.family import Family
from recognizer.emissions.gaussian import GaussianMixtures
from recognizer.emissions.network import Network, log_softmax, positions
from recognizer.recipe import Recipe
from recognizer_features.base.stored import stored
from recognizer_features.pipeline import FeaturePipeline


@stored("hybrid")
@dataclass(frozen=True, eq=False)
class Hybrid(Family):
    """A score is `weight` of the networks' log posterior and the rest of the mixtures' density.

    The posterior is not divided by the states' priors: the networks were trained to tell words
    apart as it stands. Statistics and updates concern the mixtures alone.
    """

    mixtures: Emissions
    networks: tuple[Network, ...]  # their logits are averaged
    targets: np.ndarray  # (densities,) the output that speaks for each; silence is the last output
    templates: np.ndarray  # (densities, dims) mean frames, to rehearse from when adapting
    first_input: int  # the networks read the frames' columns from this one on
    weight: float

    options = (*GaussianMixtures.options, "epochs", "network_weight")
    defaults: ClassVar = {"epochs": 10, "network_weight": 0.7}
    order_criteria = ()
    has_networks = True

    @classmethod
    def start(
        cls, frames: np.ndarray, count: int, recipe: Recipe, pipeline: FeaturePipeline, seed: int
    ) -> Emissions:
        """The mixtures alone, whose alignments the networks will learn from."""
        return GaussianMixtures.start(frames, count, recipe, pipeline, seed)

    @property
    def generative(self) -> Emissions:
        return self.mixtures

    def __len__(self) -> int:
        return len(self.mixtures)

    @property
    def context(self) -> int:
        # The networks hear ten steps each way, but more than two only adds delay and work.
        return 2 * self.networks[0].stride

    def log_posteriors(self, sequences: Sequences, densities: np.ndarray) -> np.ndarray:
        """The networks' scores alone: (densities, frames)."""
        inputs = np.ascontiguousarray(sequences.frames[:, self.first_input :], np.float32)
        lengths, stride = sequences.lengths, self.networks[0].stride
        logits = np.mean([network.logits(inputs, lengths) for network in self.networks], axis=0)
        owners, places = positions(lengths)
        counts = -(-lengths // stride)
        steps = (counts.cumsum() - counts)[owners] + places // stride
        return log_softmax(logits).T[self.targets[densities]].take(steps, axis=1)

    def score(self, sequences: Sequences, densities: np.ndarray) -> Scores:
        scores = self.mixtures.score(sequences, densities)
        posteriors = self.log_posteriors(sequences, densities)
        values = self.weight * posteriors + (1 - self.weight) * scores.values
        return replace(scores, values=values, log_posteriors=posteriors)

    def collect(self, scores: Scores, occupancy: np.ndarray) -> Counts:
        return self.mixtures.collect(scores, occupancy)

    def reestimate(self, counts: Counts, *, smooth: bool = True) -> Self:
        return replace(self, mixtures=self.mixtures.reestimate(counts, smooth=smooth))

    def log_prior(self) -> float:
        return self.mixtures.log_prior()

    def expected_counts(self) -> Counts:
        return self.mixtures.expected_counts()

    def split(self, counts: Counts, most: int, fewest_frames: float) -> Self:
        mixtures = self.mixtures.split(counts, most, fewest_frames)
        return self if mixtures is self.mixtures else replace(self, mixtures=mixtures)

    def select(self, densities: np.ndarray) -> Self:
        return replace(
            self,
            mixtures=self.mixtures.select(densities),
            targets=self.targets[densities],
            templates=self.templates[densities],
        )

    def parameters(self) -> dict[str, np.ndarray]:
        return self.mixtures.parameters()

    def sample(self, densities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.mixtures.sample(densities, rng)
