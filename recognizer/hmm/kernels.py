"""The compiled trellis. It sees only arrays; `inference` is its public face.

A forward variable is kept as `mass * exp(level)`. The level is a log score, so nothing underflows
however badly a sample fits; the mass is a small sum, whose logarithm is put off until it grows.
The forward pass records how much each arc brought to its target. The backward pass then only
shares each state's posterior among those arcs, with no exponential at all.
"""

import math

import numpy as np

from recognizer_features.base.compiled import kernel

_LARGEST_MASS = 1e6
# exp(-50) times the largest mass is below the precision of float64.
_NEGLIGIBLE_GAP = 50.0
_DECAY_STEPS = 32
_DECAY = np.append(np.exp(-np.arange(_NEGLIGIBLE_GAP * _DECAY_STEPS) / _DECAY_STEPS), 0.0)
# Smaller posteriors change no sum, but turn subnormal in float32 and slow the matrix product.
_NEGLIGIBLE_POSTERIOR = 1e-18
# Indices are unsigned throughout, which spares numba's test for negative ones.
_ONE = np.uint64(1)


@kernel
def _decay(gap: float) -> float:
    """exp(-gap) to 13 digits, or 0 if negligible or NaN. Having no branch, it halves the pass."""
    gap = gap if gap < _NEGLIGIBLE_GAP else _NEGLIGIBLE_GAP
    nearest = np.uint32(gap * _DECAY_STEPS + 0.5)
    x = nearest / _DECAY_STEPS - gap
    return _DECAY[nearest] * (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120)))))


@kernel
def shortest_path(first_arc: np.ndarray, sources: np.ndarray) -> int:
    """The fewest states on a path from start to end, found backward, breadth first."""
    outside = len(first_arc) - 2
    distance = np.full(outside + 1, -1)
    queue = np.full(outside + 1, outside)
    distance[outside] = 0
    head, tail = 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        for arc in range(first_arc[node], first_arc[node + 1]):
            source = sources[arc]
            if source == outside:
                return distance[node]
            if distance[source] < 0:
                distance[source] = distance[node] + 1
                queue[tail] = source
                tail += 1
    return 0


@kernel
def forward(
    first_arc: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
    begin: int,
    frames: int,
    steps: int,
    best_only: bool,
    brought: np.ndarray,
) -> float:
    """The log score of `frames` columns of `scores` from `begin`, spread over `steps` steps.

    Fills `brought` (steps + 1, arcs); given a single row, it uses that row for every step.
    """
    outside = np.uint64(len(rows))
    level, mass = np.full((2, len(rows) + 1), -np.inf), np.ones((2, len(rows) + 1))
    level[0, outside] = 0.0
    frame_share = frames / steps
    for step in range(steps + 1):
        ending = step == steps
        frame = np.uint64(begin + (step if frames == steps else step * frames // steps))
        row = np.uint64(min(step, len(brought) - 1))
        then, now = np.uint64(step % 2), np.uint64(1 - step % 2)
        level[now, outside] = -np.inf
        for node in range(outside if ending else np.uint64(0), outside + np.uint64(ending)):
            arcs = range(first_arc[node], first_arc[node + _ONE])
            best, total = -np.inf, 0.0
            for arc in arcs:
                best = max(best, level[then, sources[arc]] + weights[arc])
            for arc in arcs:
                offer = level[then, sources[arc]] + weights[arc]
                if best_only:
                    part = (1.0 - total) * (offer == best)  # all to the first of the best arcs
                else:
                    part = mass[then, sources[arc]] * _decay(best - offer)
                brought[row, arc] = part
                total += part
            if total > _LARGEST_MASS:
                best, total = best + math.log(total), 1.0
            level[now, node] = best if ending else best + frame_share * scores[rows[node], frame]
            mass[now, node] = total
    return level[now, outside] + np.log(mass[now, outside])


@kernel
def score_batch(
    first_arc: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
    offsets: np.ndarray,
    fewest_steps: int,
    best_only: bool,
) -> np.ndarray:
    """Each sequence's log score, in memory that does not grow with its length."""
    totals = np.empty(len(offsets) - 1)
    brought = np.empty((1, len(sources)))
    for index in range(len(totals)):
        begin, frames = offsets[index], offsets[index + 1] - offsets[index]
        steps = max(frames, fewest_steps)
        totals[index] = forward(
            first_arc, sources, weights, rows, scores, begin, frames, steps, best_only, brought
        )
    return totals


@kernel
def align_batch(
    first_arc: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
    offsets: np.ndarray,
    fewest_steps: int,
    best_only: bool,
    importance: np.ndarray,
    occupancy: np.ndarray,
    arc_counts: np.ndarray,
    states: np.ndarray,
) -> np.ndarray:
    """Each sequence's log score. Adds its posteriors, times `importance`, to the counts.

    `states` gets each frame's most probable state. Sequences of no importance are passed over.
    """
    outside = len(rows)
    totals = np.zeros(len(offsets) - 1)
    longest = fewest_steps
    for index in range(len(totals)):
        longest = max(longest, offsets[index + 1] - offsets[index])
    brought = np.empty((longest + 1, len(sources)))
    posterior = np.zeros((2, outside + 1))
    for index in range(len(totals)):
        weight = importance[index]
        if weight == 0.0:
            continue
        begin, frames = offsets[index], offsets[index + 1] - offsets[index]
        steps = max(frames, fewest_steps)
        totals[index] = forward(
            first_arc, sources, weights, rows, scores, begin, frames, steps, best_only, brought
        )
        if totals[index] == -np.inf:
            continue
        frame_weight = weight * frames / steps
        posterior[:] = 0.0
        posterior[steps % 2, outside] = 1.0
        for step in range(steps, -1, -1):
            frame = np.uint64(begin + (step if frames == steps else step * frames // steps))
            row, highest = np.uint64(step), 0.0
            now, then = np.uint64(step % 2), np.uint64(1 - step % 2)
            for node in range(np.uint64(outside + 1)):
                here = posterior[now, node]
                posterior[now, node] = 0.0
                if here < _NEGLIGIBLE_POSTERIOR:
                    continue
                if step < steps:
                    occupancy[rows[node], frame] += frame_weight * here
                    if here > highest:
                        highest, states[frame] = here, node
                arcs = range(first_arc[node], first_arc[node + _ONE])
                total = 0.0
                for arc in arcs:
                    total += brought[row, arc]
                for arc in arcs:
                    flow = brought[row, arc] * (here / total)
                    posterior[then, sources[arc]] += flow
                    arc_counts[arc] += weight * flow
    return totals
