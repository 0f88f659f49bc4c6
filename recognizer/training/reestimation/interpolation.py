"""Deleted interpolation (Jelinek and Mercer): how far to trust sparse tables, learned from data.

A state's table is mixed with the corpus frequencies and with the uniform distribution. The shares
are those that best predict each part of the data from the other parts. States that saw about as
many frames use the same shares.
"""

from dataclasses import replace

import numpy as np

from recognizer.emissions import Family
from recognizer.model.history import Stage
from recognizer.training.examples import Examples
from recognizer.training.job import Job, Trained
from recognizer.training.reestimation.likelihood import gather

_FOLDS = 5
_MOST_ITERATIONS = 200
_TOLERANCE = 1e-6
# What the corpus and the uniform distribution are worth in frames, until deleted data says more.
_FALLBACK_FRAMES = 2.0, 1.0


def interpolate(job: Job, trained: Trained, examples: Examples) -> Trained:
    """The models with their densities' tables smoothed."""
    hmms, bank = trained.hmms, trained.hmms.emissions
    assert isinstance(bank, Family)
    # A sample's varied copies are deleted with it.
    folds = np.arange(len(examples)) // examples.variants % _FOLDS
    tallies = []
    for fold in np.unique(folds):
        members = np.flatnonzero(folds == fold)
        part = replace(
            examples, sequences=examples.sequences.take(members), targets=examples.targets[members]
        )
        tallies.append(gather(job, hmms, job.workers.hold(part.shards())).emissions.rows)
    tables, stage = smoothed_tables(np.stack(tallies), bank.corpus_frequencies())
    # A unit that no sample uses keeps the table that it was started with.
    seen = np.sum(tallies, axis=0).any(axis=2, keepdims=True)
    smoothed = bank.with_tables(np.where(seen, tables, bank.expected_counts().rows))
    return trained.then(replace(hmms, emissions=smoothed), stage)


def smoothed_tables(tallies: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, Stage]:
    """(densities, streams, alphabet) tables from such `tallies` of each fold, and the record."""
    everything = tallies.sum(axis=0)
    columns = []
    for deleted in tallies:
        estimates, sizes = _estimates(everything - deleted, background)
        used = deleted > 0
        columns.append((deleted[used], np.stack([e[used] for e in estimates]), sizes[used]))
    counts, predictions, buckets = (np.concatenate(c, axis=-1) for c in zip(*columns, strict=True))
    estimates, sizes = _estimates(everything, background)
    shares, stage = _fit_shares(counts, predictions, buckets, sizes.max() + 1)
    return (shares[:, sizes] * estimates).sum(axis=0), stage


def _estimates(tallies: np.ndarray, background: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The three tables to mix, and the bucket of the frames seen, all in the shape of `tallies`."""
    frames = tallies.clip(0).sum(axis=2, keepdims=True)
    own = np.where(frames > 0, tallies.clip(0) / frames.clip(1e-300), background)
    buckets = np.log2(1 + frames).astype(int)
    *estimates, sizes = np.broadcast_arrays(own, background, 1 / tallies.shape[2], buckets)
    return estimates, sizes


def _fit_shares(
    counts: np.ndarray, predictions: np.ndarray, buckets: np.ndarray, size: int
) -> tuple[np.ndarray, Stage]:
    """Shares (3, size) of `predictions` (3, n) that best explain `counts` (n,), by bucket (n,)."""
    # One frame's worth of prior decides the buckets that no deleted frame falls in.
    prior = np.stack(np.broadcast_arrays(2.0 ** np.arange(size), *_FALLBACK_FRAMES))
    prior /= prior.sum(axis=0)
    shares, objective, converged = prior, list[float](), False
    while len(objective) < _MOST_ITERATIONS and not converged:
        parts = shares[:, buckets] * predictions
        mixed = parts.sum(axis=0)
        total = counts @ np.log(mixed) + np.vdot(prior, np.log(shares))
        objective.append(float(total / counts.sum()))
        earned = prior + [np.bincount(buckets, part * counts / mixed, size) for part in parts]
        shares = earned / earned.sum(axis=0)
        converged = len(objective) > 1 and objective[-1] - objective[-2] < _TOLERANCE
    return shares, Stage("deleted interpolation", tuple(objective), converged)
