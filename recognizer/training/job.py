"""What every stage of one training run shares."""

from dataclasses import dataclass, field

import numpy as np

from recognizer.model.history import Stage
from recognizer.recipe import Recipe
from recognizer.runtime.workers import Workers
from recognizer_features.pipeline import Encoder


@dataclass(frozen=True, eq=False)
class Job:
    recipe: Recipe
    labels: tuple[str, ...]
    encoder: Encoder
    workers: Workers
    seed: int
    # The user's own cuts, as shares (cuts,) of the word, by the sample's fingerprint.
    boundaries: dict[int, np.ndarray] = field(default_factory=dict)
    # Each stage adds its record.
    history: list[Stage] = field(default_factory=list)
