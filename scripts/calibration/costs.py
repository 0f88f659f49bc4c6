"""Choosing the costs of the keyword search, by the words that are missed at equal false alarms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from calibration.tasks import Task
from recognizer import PretrainedFrontEnd
from recognizer.api.spotting import verification_of
from recognizer.modalities.speech.false_alarms import against_talk, talk_peaks
from recognizer.runtime.workers import Workers
from recognizer.search.keywords import Costs, Keywords, KeywordSearch
from recognizer_features.pretrained.background import STEPS_AN_HOUR, steps_of

_TRIED = {
    "contrast": (0.0, 0.02, 0.03, 0.04),
    "skip": (0.02, 0.1, 0.2),
    "fit_to_stay": (0.35, 0.5),
    "stay_share": (0.35, 0.7),
    "flattening": (0.0, 0.2, 0.35),
}
# A short word is of use only between pauses, where it may be so much commoner in talk.
_AN_HOUR, _AN_HOUR_IF_SHORT, _SHORT = 3, 60, 14
_SIDE_BY_SIDE = 32


def choose(tasks: Sequence[Task], talk: np.ndarray, costs: Costs) -> Iterator[tuple[Costs, float]]:
    """Each cost in turn. Gives all that it tries with the share missed, and then the best."""
    tasks = list({task.name: task for task in tasks}.values())
    steps, tried = steps_of(talk), dict[Costs, float]()
    for name, values in _TRIED.items():
        for each in (replace(costs, **{name: value}) for value in values):
            if each not in tried:
                tried[each] = float(np.mean([_missed(task, steps, each) for task in tasks]))
                yield each, tried[each]
        costs = min(tried, key=tried.__getitem__)
    yield costs, tried[costs]


def _missed(task: Task, talk: np.ndarray, costs: Costs) -> float:
    verification, labels = verification_of(task.model), task.model.labels
    plain, edition = (
        replace(verification.keywords, costs=costs, sought=None),
        PretrainedFrontEnd.load().edition,
    )
    keywords, _, _ = against_talk(plain, edition, Workers())
    peaks = np.sort(talk_peaks(keywords, talk, len(talk))[0], axis=0)
    rates = np.where(keywords.lengths < _SHORT, _AN_HOUR_IF_SHORT, _AN_HOUR)
    thresholds = peaks[~(rates * len(talk) / STEPS_AN_HOUR).astype(int), np.arange(len(keywords))]
    said = [each for each in task.trials if each.kind == "word" and each.take.label in labels]
    said.sort(key=lambda each: len(each.frames))
    parts = (said[at : at + _SIDE_BY_SIDE] for at in range(0, len(said), _SIDE_BY_SIDE))
    scores = np.vstack([_best(keywords, [each.frames for each in part]) for part in parts])
    own = (
        np.array([labels.index(each.take.label) for each in said])[:, None] == verification.targets
    )
    return 1 - float((own & (scores > thresholds)).any(axis=1).mean())


def _best(keywords: Keywords, clips: Sequence[np.ndarray]) -> np.ndarray:
    """(clips, keywords) the best score anywhere in each clip. The last is the longest."""
    length = len(clips[-1]) + 2 * int(keywords.lengths.max())
    lanes = np.stack([steps_of(np.pad(c, ((0, length - len(c)), (0, 0)))) for c in clips], axis=1)
    return KeywordSearch(keywords, (len(clips),)).advance(lanes).max(axis=0)
