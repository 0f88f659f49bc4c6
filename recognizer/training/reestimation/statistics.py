"""The expectation step: a map over shards, and a sum in a fixed order."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from recognizer.emissions import Counts
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.examples import Shard


@dataclass(frozen=True, eq=False)
class Share:
    """One shard's statistics, for just the parameters that it touched."""

    log_likelihood: float
    frames: int
    densities: np.ndarray  # (densities,) which rows `counts` holds
    counts: Counts
    ties: np.ndarray  # (arcs, width)
    arc_counts: np.ndarray  # (arcs,)

    def __add__(self, other: "Share") -> "Share":
        """With another of the same graph."""
        return replace(
            self,
            log_likelihood=self.log_likelihood + other.log_likelihood,
            frames=self.frames + other.frames,
            counts=self.counts + other.counts,
            arc_counts=self.arc_counts + other.arc_counts,
        )


@dataclass(frozen=True, eq=False)
class Statistics:
    log_likelihood: float
    frames: int
    emissions: Counts
    transitions: np.ndarray  # (entries,)


def expect(shard: Shard, hmms: HmmSet, best_path: bool) -> Share:
    """Align a shard with its own class."""
    scores, alignment = hmms.align(*shard, best_path)
    return Share(
        float(alignment.log_likelihoods.sum()),
        len(shard.sequences.frames),
        scores.densities,
        hmms.emissions.collect(scores, alignment.occupancy),
        hmms.graphs[shard.target].ties,
        alignment.arc_counts,
    )


def total(shares: Iterable[Share], hmms: HmmSet) -> Statistics:
    """The sum of at least one share, over all the parameters of `hmms`."""
    log_likelihood, frames = 0.0, 0
    rows = np.zeros(0)
    shared: np.ndarray | float = 0.0
    transitions = np.zeros(len(hmms.transitions.groups))
    for share in shares:
        if not rows.size:
            rows = np.zeros((len(hmms.emissions), *share.counts.rows.shape[1:]))
        log_likelihood += share.log_likelihood
        frames += share.frames
        rows[share.densities] += share.counts.rows
        shared = shared + share.counts.shared
        np.add.at(transitions, share.ties, share.arc_counts[:, None])
    return Statistics(log_likelihood, frames, Counts(rows, shared), transitions)
