"""Duration rescoring: each state's share of the word (Kim, Sin and Kim, III.4.2)."""

from dataclasses import dataclass

import numpy as np

from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import Scores
from recognizer_features.base.stored import stored


def word_path(hmms: HmmSet, scores: Scores, occupancy: np.ndarray) -> np.ndarray:
    """The occupancy (densities, frames) of a best path, without its silence."""
    return occupancy * ~hmms.graphs.is_silence(scores.densities)[:, None]


def log_shares(occupancy: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each density's log share of each sequence, and whether it has any: (densities, sequences)."""
    stays = np.add.reduceat(occupancy, offsets[:-1], axis=1)
    visited = stays > 0
    return np.log(np.where(visited, stays / stays.sum(axis=0).clip(1e-9), 1.0)), visited


@stored("habits")
@dataclass(frozen=True, eq=False)
class DurationModel:
    """The `means` and `variances` (densities,) of the log shares seen in training."""

    means: np.ndarray
    variances: np.ndarray

    def score(self, spoken: np.ndarray, scores: Scores) -> np.ndarray:
        """The mean log density of the visited states' shares: (sequences,)."""
        shares, visited = log_shares(spoken, scores.offsets)
        means, variances = (a[scores.densities, None] for a in (self.means, self.variances))
        densities = -0.5 * (np.square(shares - means) / variances + np.log(variances))
        return (densities * visited).sum(axis=0) / visited.sum(axis=0).clip(1)
