"""Freeing the variances of states that lie so far apart that the corpus's variance dwarfs them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recognizer.emissions.gaussian import GaussianMixtures
from recognizer.emissions.given import recentring
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.job import Job, Trained
from recognizer.training.reestimation.likelihood import gather, iterate

_DWARFED = 0.01  # as a share of the variance that sets the floor
_ROUNDING = 1e-15  # a deviation within this share of the means is none


def iterate_recentred(job: Job, trained: Trained, shards: Sequence[Any], name: str) -> Trained:
    """`iterate`, with statistics that stay exact for narrow Gaussians far from each other."""
    trained, _ = iterate(job, replace(trained, hmms=_recentred(trained.hmms)), shards, name)
    return replace(trained, hmms=_recentred(trained.hmms, on=False))


def narrow(job: Job, trained: Trained, shards: Sequence[Any]) -> Trained:
    """Go on with the variance within the states as the floor's measure, where it is far less."""
    while isinstance(bank := trained.hmms.emissions, GaussianMixtures):
        if (bank.variances > 2 * _DWARFED * bank.spread).all():  # Most fits are spared a pass.
            break
        within = _within(gather(job, _recentred(trained.hmms), shards).emissions.rows)
        least = np.square(_ROUNDING * np.abs(bank.means).max(axis=(0, 1)))
        dwarfed = (least < within) & (within < _DWARFED * bank.spread)
        if not dwarfed.any():
            break
        bank = replace(bank, spread=np.where(dwarfed, within, bank.spread))
        trained = replace(trained, hmms=replace(trained.hmms, emissions=bank))
        trained = iterate_recentred(job, trained, shards, "with a lower variance floor")
    return trained


def _recentred(hmms: HmmSet, on: bool = True) -> HmmSet:
    return replace(hmms, emissions=recentring(hmms.emissions, on))


def _within(rows: np.ndarray) -> np.ndarray:
    """(dims,) the variance about each component's own mean, from its sums of `[x, x * x, 1]`."""
    seen = rows[rows[..., -1] > 0]
    (sums, squares), frames = np.split(seen[:, :-1], 2, axis=1), seen[:, -1:]
    return (squares - sums * (sums / frames)).sum(axis=0) / frames.sum()
