"""Confidence features: whether a sample is of any class, read off its path through the best one.

Each compares scores of the same frames, so it means much the same in any model.
"""

from collections.abc import Iterable

import numpy as np

from recognizer.decoding.durations import DurationModel, Visits
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import Paths, Scores

FEATURES = ("misfit", "state misfit", "timing", "rate", "skips", "silence", "margin", "unlikeness")
# A lead of this many nats over the second class is as good as any.
_SAFE_LEAD = 30.0


def confidence_features(
    hmms: HmmSet,
    durations: DurationModel,
    scores: Scores,
    rivals: Iterable[np.ndarray],
    paths: Paths,
    logits: np.ndarray,
    likeness: np.ndarray | None,
) -> np.ndarray:
    """(sequences, features), named in `FEATURES`. The higher, the worse the fit.

    `rivals` are the scores that a frame's is set against: (densities, frames) for runs of frames
    in turn. `paths` are the best, one a sequence. `logits` and `likeness` are (sequences,
    candidates).
    """
    values, posteriors = scores.values, scores.log_posteriors
    visits = Visits.of(hmms, scores, paths)
    spoken, stays = visits.steps, visits.stays
    length, visited = visits.sums(stays), visits.sums()
    best, mean = np.hstack([(each.max(axis=0), each.mean(axis=0)) for each in rivals])
    # How far a state picked at random falls short of the best: the unit for the other gaps.
    scale = spoken.sums((best - mean)[spoken.frames]) + 1e-6
    misfit = paths.sums(best[paths.frames] - values[paths.rows, paths.frames]) / scale
    # Every state counts alike here, so the missing half of a word cannot be hurried through.
    fits = values[spoken.rows, spoken.frames]
    by_state = np.bincount(visits.of_step, spoken.weights * (best[spoken.frames] - fits)) / stays
    state_misfit = np.sqrt(visits.sums(np.square(by_state)) / visited) * length / scale
    # A network moves in steps of several frames, which blurs the durations of states.
    timing = np.arcsinh(-durations.score(visits)) * (posteriors is None)
    rate = -np.log(length / visited)
    # The share of the word that is usually spent in states that got the least time possible.
    usual = np.exp(durations.means[visits.densities])
    skips = visits.sums(usual * (stays < 1 + 1e-6)) / visits.sums(usual)
    quiet = hmms.graphs.is_silence(scores.densities)
    silence = np.zeros(len(logits))
    if quiet.any():
        silence = -spoken.sums(fits - values[quiet].max(axis=0)[spoken.frames]) / scale
    leaders = np.sort(logits, axis=1)[:, -2:]
    margin = -np.log1p(np.minimum(leaders[:, -1] - leaders[:, 0], _SAFE_LEAD))
    # What the prototypes or the networks, if there are any, make of the best class by itself.
    unlikeness = np.zeros(len(logits))
    if likeness is not None:
        unlikeness = -np.arcsinh(likeness[np.arange(len(likeness)), logits.argmax(axis=1)])
    elif posteriors is not None:
        unlikeness = -spoken.sums(posteriors[spoken.rows, spoken.frames]) / length
    # Roots shorten the long tails, so that a straight line can divide good fits from bad.
    features = [
        np.sqrt(misfit),
        np.sqrt(state_misfit),
        timing,
        rate,
        skips,
        silence,
        margin,
        unlikeness,
    ]
    return np.stack(features, axis=1)
