"""Duration rescoring: each state's share of the word (Kim, Sin and Kim, III.4.2)."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import Paths, Scores
from recognizer_features.base.stored import stored


class Visits(NamedTuple):
    """The densities that best paths visit, silence aside. Arrays are (visits,)."""

    steps: Paths  # without their silence
    of_step: np.ndarray  # (steps,) the visit that each belongs to
    owners: np.ndarray  # which path
    densities: np.ndarray
    stays: np.ndarray  # in frames

    @classmethod
    def of(cls, hmms: HmmSet, scores: Scores, paths: Paths) -> Self:
        if hmms.graphs.silence is not None:
            paths = paths.where(~hmms.graphs.is_silence(scores.densities[paths.rows]))
        count = len(scores.densities)
        keys, of_step = np.unique(paths.owners * count + paths.rows, return_inverse=True)
        owners, rows = np.divmod(keys, count)
        return cls(
            paths, of_step, owners, scores.densities[rows], np.bincount(of_step, paths.weights)
        )

    def sums(self, values: np.ndarray | None = None) -> np.ndarray:
        """(paths,) the sum of (visits,) `values` over each path; by default, its visits."""
        return np.bincount(self.owners, values, self.steps.path_count)

    def log_shares(self) -> np.ndarray:
        """Of each stay in its word."""
        return np.log(self.stays / self.sums(self.stays)[self.owners])


@stored("habits")
@dataclass(frozen=True, eq=False)
class DurationModel:
    """The `means` and `variances` (densities,) of the log shares seen in training."""

    means: np.ndarray
    variances: np.ndarray

    def score(self, visits: Visits) -> np.ndarray:
        """The mean log density of the visited states' shares: (paths,)."""
        means, variances = self.means[visits.densities], self.variances[visits.densities]
        densities = -0.5 * (np.square(visits.log_shares() - means) / variances + np.log(variances))
        return visits.sums(densities) / np.maximum(visits.sums(), 1)
