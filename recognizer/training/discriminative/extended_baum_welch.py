"""The extended Baum-Welch update, for any bank: toward one set of counts and away from another.

Subtracting counts could leave a negative variance or probability. So each density also counts
frames drawn from itself, its inertia, and enough of them that it moves only a little.
"""

from dataclasses import replace

import numpy as np

from recognizer.core.sequences import Sequences
from recognizer.emissions import (
    Categoricals,
    Counts,
    Emissions,
    FullGaussianMixtures,
    GaussianMixtures,
    SemiContinuous,
)
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.discriminative.competitors import Force

# The inertia of a component, for each frame that pulls or pushes it.
_INERTIA = 2.5
# I-smoothing: frames that hold each component to its maximum-likelihood estimate.
_ANCHOR_FRAMES = 4.0
# The most that a density may move in one update, as a Kullback-Leibler divergence in nats.
_TRUSTED_DIVERGENCE = 0.5
_MOST_RETREATS = 8
_PROBES_A_DENSITY = 16
_DENSITIES_A_BLOCK = 32
_TINY = 1e-30


def update(
    hmms: HmmSet, pull: Force, push: Force, anchor: HmmSet, frames: float, caution: float
) -> HmmSet:
    """One step from `hmms`, held toward `anchor`. `caution`, 1 or more, shortens it.

    The statistics count samples, each of about `frames` frames.
    """
    bank, hold = hmms.emissions, _ANCHOR_FRAMES / frames
    own, anchored = bank.expected_counts(), anchor.emissions.expected_counts().rows
    toward, away = pull.emissions, push.emissions
    inertia = np.full((len(bank), *[1] * (own.rows.ndim - 1)), _INERTIA * caution)
    step = _table_step if isinstance(bank, Categoricals | SemiContinuous) else _mixture_step
    for _ in range(_MOST_RETREATS):
        # Parameters that all densities share get their own statistics back, and so stay.
        counts = Counts(step(own.rows, toward, away, anchored, hold, inertia), own.shared)
        moved = _with_spreads(bank.reestimate(counts, smooth=False), bank)
        too_far = divergences(bank, moved) > _TRUSTED_DIVERGENCE / caution**2
        if not too_far.any():
            break
        inertia[too_far] *= 2

    table = hmms.transitions
    pushed = np.bincount(table.groups, push.transitions)[table.groups]
    rest = (_INERTIA * caution * pushed + hold) * table.probabilities
    gains = pull.transitions + hold * anchor.transitions.probabilities + rest
    losses = push.transitions + hold * table.probabilities + rest
    transitions = table.normalise(table.probabilities * gains / losses.clip(_TINY))
    return replace(hmms, emissions=moved, transitions=transitions)


def _with_spreads(moved: Emissions, bank: Emissions) -> Emissions:
    """Gaussians keep their variances, which would otherwise learn the training samples by heart."""
    if isinstance(moved, GaussianMixtures) and isinstance(bank, GaussianMixtures):
        return replace(moved, variances=bank.variances)
    if isinstance(moved, FullGaussianMixtures) and isinstance(bank, FullGaussianMixtures):
        rows, columns = np.triu_indices(len(bank.centre) + 1)
        old, new = (each.moments[..., columns == columns[-1]] for each in (bank, moved))
        shift = new[..., rows] * new[..., columns] - old[..., rows] * old[..., columns]
        return replace(moved, moments=bank.moments + shift)
    return moved


def _table_step(
    own: np.ndarray,
    pull: np.ndarray,
    push: np.ndarray,
    anchor: np.ndarray,
    hold: float,
    inertia: np.ndarray,
) -> np.ndarray:
    """New distributions along the last axis. As a ratio of counts, no probability reaches 0."""
    rest = (inertia - 1) * (push.sum(axis=-1, keepdims=True) + hold) * own
    table = own * (pull + hold * anchor + rest) / (push + hold * own + rest).clip(_TINY)
    return table / table.sum(axis=-1, keepdims=True)


def _mixture_step(
    own: np.ndarray,
    pull: np.ndarray,
    push: np.ndarray,
    anchor: np.ndarray,
    hold: float,
    inertia: np.ndarray,
) -> np.ndarray:
    """One frame's statistics (densities, components, moments), which end in the weights."""
    weights = _table_step(
        own[..., -1], pull[..., -1], push[..., -1], anchor[..., -1], hold, inertia[..., 0]
    )
    own, anchor = _per_frame(own), _per_frame(anchor)
    moments = (
        pull - push + hold * anchor + (inertia * ((pull + push)[..., -1:] / 2 + hold) - hold) * own
    )
    return weights[..., None] * _per_frame(moments)


def _per_frame(moments: np.ndarray) -> np.ndarray:
    return moments / moments[..., -1:].clip(_TINY)


def divergences(old: Emissions, new: Emissions) -> np.ndarray:
    """How far each density moved, (densities,), judged on frames drawn from the old one.

    Half the mean square of the log ratio is the Kullback-Leibler divergence to second order, and
    takes far fewer frames to estimate.
    """
    rng, parts = np.random.default_rng(0), []
    for start in range(0, len(old), _DENSITIES_A_BLOCK):
        block = np.arange(start, min(start + _DENSITIES_A_BLOCK, len(old)))
        probes = Sequences.pack([old.sample(np.repeat(block, _PROBES_A_DENSITY), rng)])
        ratios = old.score(probes, block).values - new.score(probes, block).values
        own = np.einsum("ddp->dp", ratios.reshape(len(block), len(block), -1))
        parts.append(0.5 * np.square(own, dtype=np.float64).mean(axis=1))
    return np.concatenate(parts)
