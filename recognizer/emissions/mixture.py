"""What all mixture densities have in common, whatever their components."""

import numpy as np

# Stands for log 0 where -inf would turn into NaN inside a matrix product.
ABSENT = -1e30
# A component that saw less than this many frames keeps its parameters.
UNSEEN = 1e-6
# Keeps a component that has lost its frames alive.
WEIGHT_PSEUDOCOUNT = 0.01
# Lower values would give subnormal float32 products, which are slow.
_LOWEST_LOG_SHARE = -40.0


def log_weights(weights: np.ndarray) -> np.ndarray:
    """Of `weights` (densities, components), where 0 marks a component that a density lacks."""
    return np.log(weights, out=np.full(weights.shape, ABSENT), where=weights > 0)


def mix(components: np.ndarray) -> np.ndarray:
    """Sum weighted log densities (densities, components, frames) into (densities, frames).

    `components` is overwritten with each one's share of its mixture.
    """
    if components.shape[1] == 1:
        values = components[:, 0].copy()
        components.fill(1.0)
        return values
    best = components.max(axis=1, keepdims=True)
    components -= best
    # numpy vectorises a maximum with a row, but not with a scalar.
    np.maximum(components, np.full_like(best[0], _LOWEST_LOG_SHARE), out=components)
    np.exp(components, out=components)
    totals = components.sum(axis=1, keepdims=True)
    components *= 1 / totals
    return (best + np.log(totals))[:, 0]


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
