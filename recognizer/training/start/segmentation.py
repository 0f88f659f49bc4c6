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
    runs = _best_runs(thinned, count, max(1, int(mean / _UNEVENNESS)), int(mean * _UNEVENNESS) + 1)
    return runs if stride == 1 else runs.repeat(stride)[: len(features)]


@kernel
def _best_runs(features: np.ndarray, count: int, shortest: int, longest: int) -> np.ndarray:
    frames, dims = features.shape
    # Least variance is the same as the most |sum of the run|^2 / length, summed over the runs.
    best = np.full((frames + 1, count + 1), -np.inf)
    lengths = np.zeros((frames + 1, count + 1), np.int64)
    sums = np.zeros(dims)
    best[0, 0] = 0.0
    for stop in range(1, frames + 1):
        sums[:] = 0.0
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
    runs = np.zeros(frames, np.int32)
    stop = frames
    for run in range(count, 0, -1):
        runs[stop - lengths[stop, run] : stop] = run - 1
        stop -= lengths[stop, run]
    return runs
