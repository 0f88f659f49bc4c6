"""What every stage of one training run shares."""

from dataclasses import dataclass, field

import numpy as np

from recognizer.emissions import FAMILIES, Family
from recognizer.hmm.hmm_set import HmmSet
from recognizer.model.history import Stage
from recognizer.recipe import Recipe
from recognizer.runtime.workers import Workers
from recognizer_features.pipeline import FeaturePipeline


@dataclass(frozen=True, eq=False)
class Job:
    recipe: Recipe
    labels: tuple[str, ...]
    pipeline: FeaturePipeline
    workers: Workers
    seed: int
    # The user's own cuts, as shares (cuts,) of the word, by the sample's fingerprint.
    boundaries: dict[int, np.ndarray] = field(default_factory=dict)
    typed: tuple[int, ...] = ()  # the classes that have only synthetic takes

    @property
    def family(self) -> type[Family]:
        return FAMILIES[self.recipe.emission]


@dataclass(frozen=True, eq=False)
class Trained:
    """Models, and the record of the stages that made them. A stage takes one and gives another."""

    hmms: HmmSet
    history: tuple[Stage, ...] = ()

    def then(self, hmms: HmmSet, stage: Stage) -> "Trained":
        return Trained(hmms, (*self.history, stage))
