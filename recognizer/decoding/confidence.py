"""Confidence features: whether a sample is of any class, read off its path through the best one.

Each compares scores of the same frames, so it means much the same in any model.
"""

import numpy as np

from recognizer.decoding.durations import DurationModel, word_path
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import Scores

FEATURES = ("misfit", "state misfit", "timing", "rate", "skips", "silence", "margin", "unlikeness")
# A lead of this many nats over the second class is as good as any.
_SAFE_LEAD = 30.0


def confidence_features(
    hmms: HmmSet,
    durations: DurationModel,
    scores: Scores,
    occupancy: np.ndarray,
    logits: np.ndarray,
    likeness: np.ndarray | None,
) -> np.ndarray:
    """(sequences, features), named in `FEATURES`. The higher, the worse the fit.

    `occupancy` holds the best paths. `logits` and `likeness` are (sequences, candidates).
    """
    values, posteriors, starts = scores.values, scores.log_posteriors, scores.offsets[:-1]

    def per_sequence(array: np.ndarray) -> np.ndarray:
        return np.add.reduceat(array, starts, axis=-1)

    spoken = word_path(hmms, scores, occupancy)
    in_word = spoken.sum(axis=0)
    stays = per_sequence(spoken)
    visited = stays > 0
    best = values.max(axis=0)
    # How far a state picked at random falls short of the best: the unit for the other gaps.
    scale = per_sequence(in_word * (best - values.mean(axis=0))) + 1e-6
    unit = scale / stays.sum(axis=0)
    gaps = best - values
    misfit = per_sequence((gaps * occupancy).sum(axis=0)) / scale
    # Every state counts alike here, so the missing half of a word cannot be hurried through.
    by_state = per_sequence(gaps * spoken) / stays.clip(1e-6) / unit
    state_misfit = np.sqrt(np.square(by_state).sum(axis=0) / visited.sum(axis=0))
    # A network moves in steps of several frames, which blurs the durations of states.
    timing = np.arcsinh(-durations.score(spoken, scores)) * (posteriors is None)
    rate = -np.log(stays.sum(axis=0) / visited.sum(axis=0))
    # The share of the word that is usually spent in states that got the least time possible.
    usual = np.exp(durations.means[scores.densities, None]) * visited
    skips = (usual * (stays <= 1)).sum(axis=0) / usual.sum(axis=0)
    quiet = hmms.graphs.is_silence(scores.densities)
    silence = np.zeros(len(starts))
    if quiet.any():
        lead = (values * spoken).sum(axis=0) - in_word * values[quiet].max(axis=0)
        silence = -per_sequence(lead) / scale
    leaders = np.sort(logits, axis=1)[:, -2:]
    margin = -np.log1p(np.minimum(leaders[:, -1] - leaders[:, 0], _SAFE_LEAD))
    # What the prototypes or the networks, if there are any, make of the best class by itself.
    unlikeness = np.zeros(len(starts))
    if likeness is not None:
        unlikeness = -np.arcsinh(likeness[np.arange(len(likeness)), logits.argmax(axis=1)])
    elif posteriors is not None:
        unlikeness = -per_sequence((posteriors * spoken).sum(axis=0)) / stays.sum(axis=0)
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
    return np.stack(features, axis=1).astype(np.float64)
