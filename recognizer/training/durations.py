"""Measuring how long the training samples stay in each state."""

import numpy as np

from recognizer.decoding.durations import DurationModel, log_shares, word_path
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.examples import Examples, Shard
from recognizer.training.job import Job

# What a log share varies by before any data is seen, and how many visits that belief is worth.
_PRIOR_VARIANCE = 0.25
_PRIOR_VISITS = 5.0


def _visits(shard: Shard, hmms: HmmSet) -> tuple[np.ndarray, np.ndarray]:
    """The shard's densities, and for each the count, sum and sum of squares of its log shares."""
    scores, alignment = hmms.align(*shard, best_path=True)
    spoken = word_path(hmms, scores, alignment.occupancy)
    shares, visited = log_shares(spoken, scores.offsets)
    moments = [visited.sum(axis=1), shares.sum(axis=1), np.square(shares).sum(axis=1)]
    return scores.densities, np.stack(moments, axis=1)


def fit_duration_model(job: Job, hmms: HmmSet, examples: Examples) -> DurationModel:
    moments = np.zeros((len(hmms.emissions), 3))
    for densities, part in job.workers.map(_visits, examples.shards(), hmms):
        moments[densities] += part
    visits, sums, squares = moments.T
    overall = sums.sum() / max(visits.sum(), 1)
    means = np.divide(sums, visits, out=np.full(len(visits), overall), where=visits > 0)
    scatter = squares - sums * means
    return DurationModel(
        means, (scatter + _PRIOR_VISITS * _PRIOR_VARIANCE) / (visits + _PRIOR_VISITS)
    )
