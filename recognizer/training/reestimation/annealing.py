"""Simulated annealing: random changes to the parameters lead training out of a local optimum."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recognizer.hmm.hmm_set import HmmSet
from recognizer.model.history import Stage
from recognizer.training.examples import Shard
from recognizer.training.job import Job, Trained
from recognizer.training.reestimation.likelihood import iterate

# At the start, a model that is worse by this many nats a frame is accepted one time in e.
_TEMPERATURE = 0.02
# And at most this share of a density is given over to a random frame.
_REACH = 0.95


def anneal(job: Job, trained: Trained, shards: Sequence[Any]) -> Trained:
    """The best models of `job.recipe.anneal` rounds of shaking, training and Metropolis's rule."""
    if not job.recipe.anneal or not trained.history[-1].objective:
        return trained
    rng = np.random.default_rng(job.seed)
    best = current = trained
    record = [_objective(best)]
    for heat in np.linspace(1, 0, job.recipe.anneal, endpoint=False):
        shaken = Trained(_shaken(job, current.hmms, shards, _REACH * np.sqrt(heat), rng))
        tried, _ = iterate(job, shaken, shards, "annealing")
        if _objective(current) - _objective(tried) < _TEMPERATURE * heat * rng.exponential():
            current = tried
        best = max(best, tried, key=_objective)
        record.append(_objective(best))
    return trained.then(best.hmms, Stage("annealing", tuple(record), True))


def _objective(trained: Trained) -> float:
    return trained.history[-1].objective[-1]


def _shaken(
    job: Job, hmms: HmmSet, shards: Sequence[Any], reach: float, rng: np.random.Generator
) -> HmmSet:
    """Each density moved toward a frame of its class, and transitions toward even ones."""
    own = hmms.emissions.expected_counts()
    drawn = own.rows.copy()
    found = list(
        job.workers.map(_random_frames, shards, hmms, int(rng.integers(2**32)), on="cluster")
    )
    for index in rng.permutation(len(found)):
        densities, rows = found[index]
        drawn[densities] = rows
    rows = own.rows + (rng.uniform(0, reach, len(drawn)) * (drawn - own.rows).T).T
    table = hmms.transitions
    return replace(
        hmms,
        emissions=hmms.emissions.reestimate(replace(own, rows=rows), smooth=False),
        transitions=table.normalise(table.probabilities ** (1 - reach)),
    )


def _random_frames(shard: Shard, hmms: HmmSet, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The shard's densities, and for each the statistics of one of its frames."""
    scores = hmms.emissions.score(shard.sequences, hmms.graphs[shard.target].used_densities)
    occupancy = np.zeros_like(scores.values)
    chosen = np.random.default_rng(seed).integers(occupancy.shape[1], size=len(occupancy))
    occupancy[np.arange(len(occupancy)), chosen] = 1
    return scores.densities, hmms.emissions.collect(scores, occupancy).rows
