"""Inference by the whole transition matrix, for a chain whose states follow in nearly any order.

The general trellis keeps a number for every arc of every step. Here memory is one number a state
and frame, and a step is a product of plain probabilities, which are scaled to sum to 1.

Scaling loses a path that falls far behind, and such a path may win in the end. So no state's
probability may fall below `_LEAST`, and what that adds is followed as the *doubt*. If any doubt is
left at the end of a sequence there is no answer, and the caller turns to the general trellis.
"""

import math
from collections.abc import Iterator

import numpy as np

from recognizer.core.bank import Scores
from recognizer.hmm.dense import logarithm
from recognizer.hmm.graph import OUTSIDE, Graph
from recognizer_features.base.compiled import kernel
from recognizer_features.base.precision import is_double

_LEAST = 1e-60
# Densities and moves below these change nothing beside `_LEAST`, and would make subnormal products.
_LOWEST_LOG_DENSITY, _LOWEST_MOVE = -345.0, 1e-90
_ROUNDING = 1e-17
_CELLS_AT_ONCE = 1 << 15  # they stay in the processor's cache
_SPARSEST = 0.25  # the share of the matrix that has arcs
_FEW_STATES = 15  # too few to fill a vector loop


def suits(graph: Graph, scores: Scores) -> bool:
    """Whether the states are the rows of a user's own scores, with many moves, some backward."""
    return (
        is_double(scores.values)
        and len(graph.bias) >= _SPARSEST * len(graph) ** 2
        and np.array_equal(graph.densities, scores.densities)
        and bool(((graph.targets != OUTSIDE) & (graph.targets < graph.sources)).any())
        and 0 < graph.shortest <= np.diff(scores.offsets).min()
    )


def forward(
    matrix: np.ndarray, scores: Scores, filtered: np.ndarray | None = None
) -> np.ndarray | None:
    """(sequences,) log likelihoods under `Graph.matrix`, or None if any is in doubt.

    `filtered` (states, frames) gets the probability of each state given the frames so far.
    """
    start, moves, final = _parts(matrix * (matrix > _LOWEST_MOVE))
    offsets, into = scores.offsets, moves.T.copy()
    totals, work = np.zeros(len(offsets) - 1), np.zeros((4, len(start)))
    for block in _blocks(scores.values):
        peaks = scores.values[:, block].max(axis=0)
        if peaks.min() == -np.inf:
            return None
        odds = scores.values[:, block] - peaks
        odds = np.exp(np.maximum(odds, _LOWEST_LOG_DENSITY, out=odds), out=odds)
        first, stop = (
            offsets[1:].searchsorted(block.start, "right"),
            offsets.searchsorted(block.stop),
        )
        own = offsets[first : stop + 1] - block.start
        _filter(start, into, final, odds, peaks, own, work, totals[first:stop])
        if filtered is not None:
            filtered[:, block] = odds
    return None if np.isnan(totals).any() else totals


def forward_backward(matrix: np.ndarray, scores: Scores) -> tuple[np.ndarray, ...] | None:
    """As `forward`, with the occupancy (states, frames) and the uses of each entry of `matrix`."""
    offsets, occupancy = scores.offsets, np.empty(scores.values.shape)
    if (totals := forward(matrix, scores, occupancy)) is None:
        return None
    _, moves, final = _parts(matrix * (matrix > _LOWEST_MOVE))
    uses, lasts, later = np.zeros_like(matrix), offsets[1:] - 1, np.zeros((2, len(final)))
    for block in reversed([*_blocks(occupancy)]):
        filtered = occupancy[:, block]
        gains, ends = moves.T @ filtered, np.zeros(filtered.shape[1], bool)
        ends[lasts[slice(*lasts.searchsorted([block.start, block.stop]))] - block.start] = True
        posteriors = filtered.copy()
        _smooth(moves, final, ends, posteriors, gains, *later)
        uses[:OUTSIDE, :OUTSIDE] += moves * (filtered @ gains.T)
        filtered[:] = posteriors
    uses[OUTSIDE, :OUTSIDE] = occupancy[:, offsets[:-1]].sum(axis=1)
    uses[:OUTSIDE, OUTSIDE] = occupancy[:, lasts].sum(axis=1)
    return totals, occupancy, uses


def viterbi(matrix: np.ndarray, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
    """The log probability (sequences,) and the states (frames,) of each best path."""
    start, moves, final = _parts(logarithm(matrix))
    (count, frames), totals = scores.values.shape, np.empty(len(scores.offsets) - 1)
    ways = np.empty((frames, count), np.uint8 if count <= 256 else np.uint32)
    states, work = np.empty(frames, np.int64), np.empty((3, count))
    _viterbi(start, moves, final, scores.values, scores.offsets, ways, work, totals, states)
    return totals, states


def _parts(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    inner = slice(OUTSIDE)
    return matrix[OUTSIDE, inner].copy(), matrix[inner, inner].copy(), matrix[inner, OUTSIDE].copy()


def _blocks(values: np.ndarray) -> Iterator[slice]:
    frames = _CELLS_AT_ONCE // len(values) | 1  # rows a power of 2 apart collide in the cache
    return (slice(start, start + frames) for start in range(0, values.shape[1], frames))


@kernel
def _filter(
    start: np.ndarray,
    into: np.ndarray,
    final: np.ndarray,
    odds: np.ndarray,
    peaks: np.ndarray,
    offsets: np.ndarray,
    work: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Turn a block's `odds` (states, frames) against their `peaks` into filtered probabilities.

    `into` is the transition matrix, transposed. `offsets` count from the block's first frame.
    `work` (4, states) carries the prediction and its doubt on to the next block. `totals` are added
    to, and become NaN where they are in doubt.
    """
    ahead, doubt, now, doubted = work[0], work[1], work[2], work[3]
    count, frames = len(start), len(peaks)
    for sequence in range(len(totals)):
        first, stop = offsets[sequence], offsets[sequence + 1]
        for state in range(count if first >= 0 else 0):
            ahead[state], doubt[state] = start[state], 0.0
        logs, product, doubtful, unsure = 0.0, 1.0, True, 0.0
        for frame in range(np.uint64(max(first, 0)), np.uint64(min(stop, frames))):
            total = unsure = 0.0
            for state in range(count):
                doubtful |= ahead[state] < _LEAST
                now[state] = max(ahead[state], _LEAST) * odds[state, frame]
                total += now[state]
            scale = 1 / total
            if doubtful:
                doubtful = False
                for state in range(count):
                    part = _LEAST if ahead[state] < _LEAST else doubt[state]
                    part *= part > _ROUNDING * ahead[state]
                    doubted[state] = part * odds[state, frame] * scale
                    unsure += doubted[state] * final[state]
                    doubtful |= part > 0
                _multiply(into, doubted, 1.0, doubt)
            for state in range(count):
                odds[state, frame] = now[state] * scale
            _multiply(into, now, scale, ahead)
            logs, product = logs + peaks[frame], product * total
            if product < _LEAST:
                logs, product = logs + math.log(product), 1.0
        if stop <= frames:
            ending = 0.0
            for state in range(count):
                ending += odds[state, stop - 1] * final[state]
            product *= ending if ending > max(_LEAST, unsure / _ROUNDING) else np.nan
        totals[sequence] += logs + math.log(product)


@kernel
def _multiply(matrix: np.ndarray, vector: np.ndarray, scale: float, out: np.ndarray) -> None:
    for row in range(len(out)):
        total = 0.0
        for column in range(len(out)):
            total += matrix[row, column] * vector[column]
        out[row] = total * scale


@kernel
def _smooth(
    moves: np.ndarray,
    final: np.ndarray,
    ends: np.ndarray,
    states: np.ndarray,
    gains: np.ndarray,
    later: np.ndarray,
    back: np.ndarray,
) -> None:
    """Turn a block's filtered `states` (states, frames) into posteriors, last frame first.

    `gains` are what each frame predicts for the next, and become the next's posteriors over that.
    `later` (states,) carries those posteriors from block to block.
    """
    count = len(later)
    for step in range(len(ends)):
        frame = np.uint64(len(ends) - 1 - step)
        if ends[frame]:
            total = 0.0
            for state in range(count):
                total += states[state, frame] * final[state]
            for state in range(count):
                gains[state, frame] = 0.0
                states[state, frame] = later[state] = states[state, frame] * final[state] / total
            continue
        for state in range(count):
            back[state] = gains[state, frame] = later[state] / max(gains[state, frame], _LEAST)
        for state in range(count):
            total = 0.0
            for target in range(count):
                total += moves[state, target] * back[target]
            posterior = states[state, frame] * total
            states[state, frame] = later[state] = posterior if posterior > _LEAST else 0.0


@kernel
def _viterbi(
    start: np.ndarray,
    moves: np.ndarray,
    final: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    ways: np.ndarray,
    work: np.ndarray,
    totals: np.ndarray,
    states: np.ndarray,
) -> None:
    """All are logarithms. `ways` (frames, states) get the best state to have been in before."""
    count, best, reach, origins = len(start), work[0], work[1], work[2]
    for sequence in range(len(totals)):
        first, stop = offsets[sequence], offsets[sequence + 1]
        for state in range(count):
            best[state] = start[state] + values[state, first]
        for frame in range(np.uint64(first + 1), np.uint64(stop)):
            if count <= _FEW_STATES:
                for target in range(count):
                    most, origin = -np.inf, 0
                    for source in range(count):
                        offer = best[source] + moves[source, target]
                        origin = source if offer > most else origin
                        most = offer if offer > most else most
                    reach[target], ways[frame, target] = most, origin
            else:
                for target in range(count):
                    reach[target], origins[target] = -np.inf, 0
                for source in range(count):
                    level = best[source]
                    for target in range(count):
                        offer, most = level + moves[source, target], reach[target]
                        origins[target] = float(source) if offer > most else origins[target]
                        reach[target] = offer if offer > most else most
                for target in range(count):
                    ways[frame, target] = origins[target]
            for target in range(count):
                best[target] = reach[target] + values[target, frame]
        chosen = 0
        for state in range(count):
            chosen = state if best[state] + final[state] > best[chosen] + final[chosen] else chosen
        totals[sequence] = best[chosen] + final[chosen]
        for frame in range(stop - 1, first, -1):
            states[frame], chosen = chosen, int(ways[frame, chosen])
        states[first] = chosen
