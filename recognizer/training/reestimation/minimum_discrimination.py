"""Minimum discrimination information: Jeon, Na and Ann's eq. 2, for diagonal Gaussians.

A frame is taken for a measurement of the source's mean, with a known variance around it. Of all
sources Q that agree with the measurements, the one nearest to the model p is p tilted by
exp(h u - t u^2 / 2) for each frame and column, where u is the distance from the measurement. That
is an HMM of Gaussians again, so the trellis gives its normaliser and its moments. Training takes
turns at finding Q and at fitting p to it, and both lower D(Q || p).
"""

from typing import NamedTuple

import numpy as np

from recognizer.core.bank import Counts, Scores
from recognizer.emissions import GaussianMixtures, mixture
from recognizer.hmm.graph import Graph
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import align
from recognizer.training.examples import Shard
from recognizer.training.reestimation.statistics import Share
from recognizer_features.base.precision import is_double

_MOST_STEPS = 60
_SETTLED = 1e-6  # nats a frame


class _Source(NamedTuple):
    """The model under one tilt."""

    information: float  # the dual of D(Q || p), whose maximum over the tilts is the least D
    moments: np.ndarray  # (2, frames, dims) the mean of u and of its square
    share: Share


def expect_nearest(shard: Shard, hmms: HmmSet, measurement_variance: float) -> Share:
    """The statistics of Q. In place of a log-likelihood it gives -D(Q || p)."""
    graph = hmms.graphs[shard.target]
    each = (_nearest(frames, graph, hmms, measurement_variance) for frames in shard.sequences)
    return sum(each, start=next(each))


def _nearest(frames: np.ndarray, graph: Graph, hmms: HmmSet, measurement_variance: float) -> Share:
    bank = hmms.emissions.generative.select(graph.used_densities)
    assert isinstance(bank, GaussianMixtures)
    frames, wanted = frames[:, : len(bank.centre)], measurement_variance * bank.spread
    means, variances = bank.means[:, :, None] - frames, bank.variances[:, :, None]

    def tilted(tilt: np.ndarray) -> _Source:
        # (densities, components, frames, dims)
        precisions = 1 / variances + tilt[1]
        centres = (means / variances + tilt[0]) / precisions
        masses = centres**2 * precisions - means**2 / variances - np.log(variances * precisions)
        weighted = 0.5 * masses.sum(axis=3) + mixture.log_weights(bank.weights)[..., None]
        mixed = mixture.mix(weighted.swapaxes(0, 1).copy(), is_double(frames))
        values = mixed.values.astype(frames.dtype)
        scores = Scores(values, graph.used_densities, np.array([0, len(frames)]))
        path = align(graph, hmms.transitions, scores)
        shares = (mixed.shares() * path.occupancy).swapaxes(0, 1)[..., None]
        information = float(-0.5 * (tilt[1] * wanted).sum() - path.log_likelihoods[0])
        moments = shares * np.stack([centres, centres**2 + 1 / precisions])
        drawn = centres + (frames - bank.origins[:, :, None])
        sums = [(shares * each).sum(axis=2) for each in (drawn, drawn**2 + 1 / precisions, 1)]
        counts = Counts(np.concatenate(sums, axis=2))
        own = -information, len(frames), scores.densities, counts, graph.ties, path.arc_counts
        return _Source(information, moments.sum(axis=(1, 2)), Share(*own))

    tilt = np.stack([0 * frames, 0 * frames + 1 / wanted])
    best, stride = tilted(tilt), 1.0
    for _ in range(_MOST_STEPS):
        mean, variance = best.moments[0], best.moments[1] - best.moments[0] ** 2
        # The step that would be exact if Q's frames were independent Gaussians. It leads uphill.
        step = np.stack([-mean / variance, 1 / wanted - 1 / variance])
        slope = np.stack([-mean, (best.moments[1] - wanted) / 2])
        if stride * np.vdot(step, slope) < _SETTLED * len(frames):
            break
        moved = tilt + stride * step
        proper = (moved[1] > -1 / variances.max(axis=(0, 1))).all()
        if proper and (tried := tilted(moved)).information > best.information:
            tilt, best, stride = moved, tried, min(2 * stride, 1.0)
        else:
            stride /= 2
    return best.share
