"""The compiled trellis. It sees only arrays; `inference` is its public face.

A forward variable is kept as `mass * exp(level)`. The level is a log score, so nothing underflows
however badly a sample fits; the mass is a small sum, whose logarithm is put off until it grows.
The forward pass records how much each arc brought to its target. The backward pass then only
shares each state's posterior among those arcs, with no exponential at all.
"""

import math

import numpy as np

from recognizer_features.compiled import kernel

_LARGEST_MASS = 1e6
# exp(-50) times the largest mass is below the precision of float64.
_NEGLIGIBLE_GAP = -50.0
# Smaller posteriors change no sum, but turn subnormal in float32 and slow the matrix product.
_NEGLIGIBLE_POSTERIOR = 1e-18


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
    outside = len(rows)
    level, next_level = np.full(outside + 1, -np.inf), np.full(outside + 1, -np.inf)
    mass, next_mass = np.ones(outside + 1), np.ones(outside + 1)
    level[outside] = 0.0
    frame_share = frames / steps
    for step in range(steps + 1):
        ending = step == steps
        frame = np.uint64(begin + (step if frames == steps else step * frames // steps))
        row = np.uint64(min(step, len(brought) - 1))
        next_level[outside] = -np.inf
        for node in range(np.uint64(outside if ending else 0), np.uint64(outside + ending)):
            arcs = range(first_arc[node], first_arc[node + np.uint64(1)])
            best, best_arc = -np.inf, first_arc[node]
            for arc in arcs:
                offer = level[sources[arc]] + weights[arc]
                best_arc = arc if offer > best else best_arc
                best = max(best, offer)
            total = 0.0
            for arc in arcs:
                gap = level[sources[arc]] + weights[arc] - best
                if best_only:
                    part = 1.0 if arc == best_arc else 0.0
                else:
                    part = mass[sources[arc]] * math.exp(gap) if gap > _NEGLIGIBLE_GAP else 0.0
                brought[row, arc] = part
                total += part
            if total > _LARGEST_MASS or (ending and total > 0.0):
                best, total = best + math.log(total), 1.0
            next_level[node] = best if ending else best + frame_share * scores[rows[node], frame]
            next_mass[node] = total
        level, next_level, mass, next_mass = next_level, level, next_mass, mass
    return level[outside]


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
    posterior, earlier = np.zeros(outside + 1), np.zeros(outside + 1)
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
        posterior[outside] = 1.0
        for step in range(steps, -1, -1):
            frame = np.uint64(begin + (step if frames == steps else step * frames // steps))
            row, highest = np.uint64(step), 0.0
            for node in range(np.uint64(outside + 1)):
                here = posterior[node]
                posterior[node] = 0.0
                if here < _NEGLIGIBLE_POSTERIOR:
                    continue
                if step < steps:
                    occupancy[rows[node], frame] += frame_weight * here
                    if here > highest:
                        highest, states[frame] = here, node
                arcs = range(first_arc[node], first_arc[node + np.uint64(1)])
                total = 0.0
                for arc in arcs:
                    total += brought[row, arc]
                for arc in arcs:
                    flow = brought[row, arc] * (here / total)
                    earlier[sources[arc]] += flow
                    arc_counts[arc] += weight * flow
            posterior, earlier = earlier, posterior
    return totals
