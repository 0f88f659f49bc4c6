"""Measuring how long the training samples stay in each state."""

import numpy as np

from recognizer.decoding.durations import DurationModel, Visits
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.examples import Examples, Shard
from recognizer.training.job import Job

# What a log share varies by before any data is seen, and how many visits that belief is worth.
_PRIOR_VARIANCE = 0.25
_PRIOR_VISITS = 5.0


def _visits(shard: Shard, hmms: HmmSet) -> tuple[np.ndarray, np.ndarray]:
    """The density and the log share of each visit, (visits,) both."""
    visits = Visits.of(hmms, *hmms.decode(*shard))
    return visits.densities, visits.log_shares()


def fit_duration_model(job: Job, hmms: HmmSet, examples: Examples) -> DurationModel:
    parts = job.workers.map(_visits, examples.shards(), hmms)
    densities, shares = map(np.concatenate, zip(*parts, strict=True))
    visits, sums, squares = (
        np.bincount(densities, shares**power, len(hmms.emissions)) for power in range(3)
    )
    overall = sums.sum() / max(visits.sum(), 1)
    means = np.divide(sums, visits, out=np.full(len(visits), overall), where=visits > 0)
    scatter = squares - sums * means
    return DurationModel(
        means, (scatter + _PRIOR_VISITS * _PRIOR_VARIANCE) / (visits + _PRIOR_VISITS)
    )
