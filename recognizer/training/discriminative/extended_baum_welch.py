"""One extended Baum-Welch update of the models, within a trusted distance of where they were."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from recognizer.core.bank import Emissions
from recognizer.core.sequences import Sequences
from recognizer.emissions.extended_baum_welch import TINY
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training.discriminative.competitors import Accumulator

# The inertia of a component, for each frame in its numerator or denominator.
_INERTIA = 2.5
# I-smoothing: frames that hold each component to its maximum-likelihood estimate.
_ANCHOR_FRAMES = 4.0
# The most that a density may move in one update, as a Kullback-Leibler divergence in nats.
_TRUSTED_DIVERGENCE = 0.5
_MOST_RETREATS = 8
_PROBES_A_DENSITY = 16
_DENSITIES_A_BLOCK = 32


def update(
    hmms: HmmSet,
    numerator: Accumulator,
    denominator: Accumulator,
    anchor: HmmSet,
    frames: float,
    damping: float,
) -> HmmSet:
    """One step from `hmms`, held toward `anchor`. `damping`, 1 or more, shortens it.

    In the statistics, a weight of 1 is worth about `frames` frames.
    """
    bank, smoothing = hmms.emissions, _ANCHOR_FRAMES / frames
    anchored = anchor.emissions.expected_counts().rows
    inertia = np.full(len(bank), _INERTIA * damping)
    for _ in range(_MOST_RETREATS):
        moved = bank.extended_baum_welch(
            numerator.emissions, denominator.emissions, anchored, smoothing, inertia
        )
        too_far = divergences(bank, moved, anchor.emissions) > _TRUSTED_DIVERGENCE / damping**2
        if not too_far.any():
            break
        inertia[too_far] *= 2

    table = hmms.transitions
    opposed = np.bincount(table.groups, denominator.transitions)[table.groups]
    rest = (_INERTIA * damping * opposed + smoothing) * table.probabilities
    gains = numerator.transitions + smoothing * anchor.transitions.probabilities + rest
    losses = denominator.transitions + smoothing * table.probabilities + rest
    transitions = table.normalise(table.probabilities * gains / losses.clip(TINY))
    return replace(hmms, emissions=moved, transitions=transitions)


def blend(hmms: HmmSet, toward: HmmSet, share: float) -> HmmSet:
    """`hmms` moved a `share` of the way `toward` others: an update by the anchor alone."""
    rows, table = toward.emissions.expected_counts().rows, hmms.transitions
    nothing, inertia = np.zeros_like(rows), np.full(len(rows), 1 / share)
    mixed = (1 - share) * table.probabilities + share * toward.transitions.probabilities
    emissions = hmms.emissions.extended_baum_welch(nothing, nothing, rows, 1.0, inertia)
    return replace(hmms, emissions=emissions, transitions=table.normalise(mixed))


def divergences(old: Emissions, new: Emissions, source: Emissions) -> np.ndarray:
    """How far each density moved, (densities,), judged on frames of a `source` near the old one.

    Half the mean square of the log ratio is the Kullback-Leibler divergence to second order, and
    takes far fewer frames to estimate.
    """
    parts = []
    for block, probes in _probes(source):  # type: ignore[arg-type]  # hashed by identity
        ratios = old.score(probes, block).values - new.score(probes, block).values
        own = np.einsum("ddp->dp", ratios.reshape(len(block), len(block), -1))
        parts.append(0.5 * np.square(own, dtype=np.float64).mean(axis=1))
    return np.concatenate(parts)


@lru_cache(maxsize=1)  # drawing can take longer than all the rest of an iteration
def _probes(bank: Emissions) -> list[tuple[np.ndarray, Sequences]]:
    """Blocks of densities, each with the frames drawn from them."""
    rng, edges = np.random.default_rng(0), range(_DENSITIES_A_BLOCK, len(bank), _DENSITIES_A_BLOCK)
    return [
        (block, Sequences.pack([bank.sample(block.repeat(_PROBES_A_DENSITY), rng)], single=True))
        for block in np.split(np.arange(len(bank)), edges)
    ]
