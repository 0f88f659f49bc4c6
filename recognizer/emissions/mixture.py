"""What all mixture densities have in common, whatever their components."""

from typing import NamedTuple

import numpy as np

from recognizer_features.base.compiled import compiling, each, kernel, select
from recognizer_features.base.precision import is_double

# Stands for log 0 where -inf would turn into NaN inside a matrix product.
ABSENT = -1e30
# A component that saw less than this many frames keeps its parameters.
UNSEEN = 1e-6
# Keeps a component that has lost its frames alive.
WEIGHT_PSEUDOCOUNT = 0.01
# Between components, in log density. More would give subnormal float32 products, which are slow.
_WIDEST_GAP = np.float32(40)
_COLUMNS_AT_ONCE = 8192
_NEGLIGIBLE_OCCUPANCY = 1e-9
# In double precision. Less is the trellis's rounding, which a distant frame's square would magnify.
LEAST_OCCUPANCY = 1e-14
_FRAMES_A_SUM = 256  # in single precision, and with their statistics still in the cache


def log_weights(weights: np.ndarray, absent: float = ABSENT) -> np.ndarray:
    """Of `weights` (densities, components), where 0 marks a component that a density lacks."""
    return np.log(weights, out=np.full(weights.shape, absent), where=weights > 0)


def weighted_densities(
    coefficients: np.ndarray, densities: np.ndarray, statistics: np.ndarray
) -> np.ndarray:
    """(components, densities, frames) logs, which are linear in (frames, n) `statistics`.

    `coefficients` are (components, all densities, n). With the components first, whatever is done
    across them is done on a few long rows.
    """
    # A stream scores all densities on a few frames at a time, and copying would dominate.
    if len(densities) < coefficients.shape[1]:
        coefficients = coefficients.take(densities, axis=1)
    products = coefficients.reshape(-1, statistics.shape[1]) @ statistics.T
    return products.reshape(*coefficients.shape[:2], -1)


class Mixed(NamedTuple):
    """A component's share of its mixture is its entry of `odds` over that of `totals`."""

    values: np.ndarray  # (densities, frames) log densities
    odds: np.ndarray  # (components, densities, frames); not filled in for a single component
    totals: np.ndarray  # (densities, frames); likewise

    def shares(self) -> np.ndarray:
        return self.odds / self.totals if len(self.odds) > 1 else np.ones_like(self.odds)

    def collect(self, statistics: np.ndarray, occupancy: np.ndarray) -> np.ndarray:
        """(densities, components, n) sums of (frames, n) `statistics`, by their posteriors."""
        sums = np.zeros((len(occupancy), len(self.odds), statistics.shape[1]))
        claimed = np.empty(_FRAMES_A_SUM + 3, np.uint64)
        work = np.zeros((2, max(len(claimed), statistics.shape[1])), statistics.dtype)
        least = LEAST_OCCUPANCY if is_double(occupancy) else _NEGLIGIBLE_OCCUPANCY
        _collect(statistics, occupancy, least, self.odds, self.totals, claimed, work, sums)
        return sums


def mix(components: np.ndarray, double: bool) -> Mixed:
    """Sum weighted log densities (components, densities, frames), which are overwritten."""
    if len(components) == 1:
        return Mixed(components[0], components, components[0])
    if double or not compiling():
        best = components.max(axis=0)
        components -= best
        totals = np.exp(components, out=components).sum(axis=0)
    else:
        best, totals = components[0].copy(), np.zeros(components.shape[1:], components.dtype)
        _exponentiate(components.reshape(len(components), -1), best.ravel(), totals.ravel())
    best += np.log(totals)
    return Mixed(best, components, totals)


@kernel
def _exponentiate(components: np.ndarray, best: np.ndarray, totals: np.ndarray) -> None:
    """Turn each column of logs into odds against its `best`, and add those to its `totals`."""
    for start in range(0, len(best), _COLUMNS_AT_ONCE):
        stop = min(start + _COLUMNS_AT_ONCE, len(best))
        for row in range(1, len(components)):
            for at in each(start, stop):
                best[at] = select(components[row, at] > best[at], components[row, at], best[at])
        for row in range(len(components)):
            for at in each(start, stop):
                gap = np.float32(best[at] - components[row, at])
                x = select(gap < _WIDEST_GAP, gap, _WIDEST_GAP) * np.float32(-1 / 32)
                # exp(-gap) as the 32nd power of a series, which unlike a call is vectorised.
                odds = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
                odds = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * odds))
                for _ in range(5):
                    odds = odds * odds
                components[row, at] = odds
                totals[at] += odds


@kernel
def _collect(
    statistics: np.ndarray,
    occupancy: np.ndarray,
    least: float,
    odds: np.ndarray,
    totals: np.ndarray,
    claimed: np.ndarray,
    work: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Few states have a claim on any one frame, so this does far less than a matrix product."""
    (frames, size), weights, partial = statistics.shape, work[0], work[1]
    for start in range(0, frames, _FRAMES_A_SUM):
        for density in range(len(occupancy)):
            count = np.uint64(0)
            for frame in range(np.uint64(start), np.uint64(min(start + _FRAMES_A_SUM, frames))):
                claimed[count] = frame
                count += np.uint64(abs(occupancy[density, frame]) > least)
            for component in range(len(odds) if count else 0):
                for at in range(count):
                    frame = claimed[at]
                    weights[at] = occupancy[density, frame]
                    if len(odds) > 1:
                        weights[at] *= odds[component, density, frame] / totals[density, frame]
                for at in range(np.int64(count), np.int64(count) + 3):
                    claimed[at], weights[at] = claimed[0], 0
                # Four frames a round, since a row is too short to repay a loop of its own.
                for at in range(0, np.int64(count), 4):
                    a, b, c, d = claimed[at], claimed[at + 1], claimed[at + 2], claimed[at + 3]
                    p, q, r, s = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
                    for column in range(size):
                        pair = p * statistics[a, column] + q * statistics[b, column]
                        partial[column] += (
                            pair + r * statistics[c, column] + s * statistics[d, column]
                        )
                for column in range(size):
                    sums[density, component, column] += partial[column]
                    partial[column] = 0


def reestimate_weights(weights: np.ndarray, frames: np.ndarray, smooth: bool) -> np.ndarray:
    """New `weights` (densities, components) from the `frames` that each component saw."""
    frames = (np.maximum(frames, 0) + (WEIGHT_PSEUDOCOUNT if smooth else UNSEEN)) * (weights > 0)
    return frames / frames.sum(axis=1, keepdims=True)


def weight_log_prior(weights: np.ndarray) -> float:
    return WEIGHT_PSEUDOCOUNT * float(np.log(weights[weights > 0]).sum())


def plan_split(
    weights: np.ndarray, frames: np.ndarray, most: int, fewest_frames: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Halve each density's heaviest components, where both halves would keep `fewest_frames`.

    Returns three (densities, new components) arrays: the parent of each new component, its weight,
    and the side to move it to: -1 or 1 for a half, 0 for a component left whole.
    """
    heaviest = np.argsort(-np.where(weights > 0, frames, -np.inf), axis=1, kind="stable")
    weights, frames = (np.take_along_axis(a, heaviest, axis=1) for a in (weights, frames))
    alive = (weights > 0).sum(axis=1, keepdims=True)
    splittable = ((frames >= 2 * fewest_frames) & (weights > 0)).sum(axis=1, keepdims=True)
    splits = np.clip(most - alive, 0, splittable)
    slots = np.arange((alive + splits).max())
    is_new = (slots >= alive) & (slots < alive + splits)
    ranks = np.where(slots < alive, slots, np.where(is_new, slots - alive, 0))
    sides = is_new.astype(int) - (slots < splits)
    shares = np.where(sides != 0, 0.5, slots < alive)
    parents = np.take_along_axis(heaviest, ranks, axis=1)
    return parents, np.take_along_axis(weights, ranks, axis=1) * shares, sides


def draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One index along the last axis of `probabilities` for each position of the others."""
    cumulative = probabilities.cumsum(axis=-1)
    return (cumulative < rng.random((*cumulative.shape[:-1], 1)) * cumulative[..., -1:]).sum(-1)
