"""Cutting a sample into runs of similar frames (Kim, Sin and Kim, III.2 and IV.3).

The paper's cuts were made by hand. These leave the least variance within the runs.
"""

import numpy as np

from recognizer_features.base.compiled import kernel

# A run is within this factor of the mean length, so that run k is the same part of most samples.
_UNEVENNESS = 2.5
# Longer samples are thinned first: the search is quadratic, and a start need not be exact.
_MOST_FRAMES_A_RUN = 24


def equal_runs(frames: int, count: int) -> np.ndarray:
    """Each frame's run, (frames,), for `count` runs of the same length."""
    return ((np.arange(frames) + 0.5) * count / frames).astype(np.int32)


def similar_runs(features: np.ndarray, count: int) -> np.ndarray:
    """Each frame's run, (frames,), for the best `count` runs of `features` (frames, dims)."""
    if len(features) <= count:
        return equal_runs(len(features), count)
    stride = -(-len(features) // (_MOST_FRAMES_A_RUN * count))
    thinned = np.ascontiguousarray(features[::stride], np.float32)
    mean = len(thinned) / count
    shortest, longest = max(1, int(mean / _UNEVENNESS)), int(mean * _UNEVENNESS) + 1
    best, runs = np.full((len(thinned) + 1, count + 1), -np.inf), np.zeros(len(thinned), np.int32)
    lengths, sums = np.zeros(best.shape, np.int64), np.empty(thinned.shape[1])
    _best_runs(thinned, shortest, longest, best, lengths, sums, runs)
    return runs if stride == 1 else runs.repeat(stride)[: len(features)]


@kernel
def _best_runs(
    features: np.ndarray,
    shortest: int,
    longest: int,
    best: np.ndarray,
    lengths: np.ndarray,
    sums: np.ndarray,
    runs: np.ndarray,
) -> None:
    """Fill `runs`. `best` and `lengths` are by frames so far and runs so far."""
    (frames, dims), count = features.shape, best.shape[1] - 1
    # Least variance is the same as the most |sum of the run|^2 / length, summed over the runs.
    best[0, 0] = 0.0
    for stop in range(1, frames + 1):
        for dim in range(dims):
            sums[dim] = 0.0
        for length in range(1, min(longest, stop) + 1):
            gain = 0.0
            for dim in range(dims):
                sums[dim] += features[stop - length, dim]
                gain += sums[dim] * sums[dim]
            if length < shortest:
                continue
            # The last term settles ties, as along a straight stroke, in favour of even cuts.
            gain = gain / length - 1e-6 * length * length
            for run in range(1, count + 1):
                if best[stop - length, run - 1] + gain > best[stop, run]:
                    best[stop, run] = best[stop - length, run - 1] + gain
                    lengths[stop, run] = length
    stop = frames
    for run in range(count, 0, -1):
        for _ in range(lengths[stop, run]):
            stop -= 1
            runs[stop] = run - 1
