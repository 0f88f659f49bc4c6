"""Signs that a sample is none of the classes, read off its best path through the best of them.

Each compares scores of the same frames, so it means much the same in any model.
"""

import numpy as np

from recognizer.decoding.durations import Habits, word_path
from recognizer.hmm.hmm_set import HmmSet
from recognizer.hmm.inference import Scores

SIGNS = ("misfit", "worst states", "timing", "haste", "skipped", "silence", "rivalry", "unlikeness")
# A lead of this many nats over the second class is as good as any.
_SAFE_LEAD = 30.0


def fit_signs(
    hmms: HmmSet,
    habits: Habits,
    scores: Scores,
    occupancy: np.ndarray,
    logits: np.ndarray,
    judged: np.ndarray | None,
) -> np.ndarray:
    """(sequences, signs), named in `SIGNS`. The higher, the worse the fit.

    `occupancy` holds the best paths; `logits` and the judge's scores are (sequences, candidates).
    """
    values, starts = scores.values, scores.offsets[:-1]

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
    worst_states = np.sqrt(np.square(by_state).sum(axis=0) / visited.sum(axis=0))
    # A network moves in steps of several frames, which blurs the durations of states.
    timing = np.arcsinh(-habits.score(spoken, scores)) * (scores.heard is None)
    haste = -np.log(stays.sum(axis=0) / visited.sum(axis=0))
    # The share of the word that is usually spent in states that got the least time possible.
    usual = np.exp(habits.means[scores.densities, None]) * visited
    skipped = (usual * (stays <= 1)).sum(axis=0) / usual.sum(axis=0)
    quiet = hmms.graphs.is_silence(scores.densities)
    silence = np.zeros(len(starts))
    if quiet.any():
        lead = (values * spoken).sum(axis=0) - in_word * values[quiet].max(axis=0)
        silence = -per_sequence(lead) / scale
    leaders = np.sort(logits, axis=1)[:, -2:]
    rivalry = -np.log1p(np.minimum(leaders[:, -1] - leaders[:, 0], _SAFE_LEAD))
    # What the second opinion, if there is one, makes of the best class by itself.
    unlikeness = np.zeros(len(starts))
    if judged is not None:
        unlikeness = -np.arcsinh(judged[np.arange(len(judged)), logits.argmax(axis=1)])
    elif scores.heard is not None:
        unlikeness = -per_sequence((scores.heard * spoken).sum(axis=0)) / stays.sum(axis=0)
    # Roots shorten the long tails, so that a straight line can divide good fits from bad.
    signs = [
        np.sqrt(misfit),
        np.sqrt(worst_states),
        timing,
        haste,
        skipped,
        silence,
        rivalry,
        unlikeness,
    ]
    return np.stack(signs, axis=1).astype(np.float64)
