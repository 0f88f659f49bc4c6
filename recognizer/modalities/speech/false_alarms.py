"""How high each word scores in other people's talk, from the background that the package ships."""

import numpy as np

from recognizer.runtime.workers import Workers
from recognizer.search.keywords import Keywords, KeywordSearch
from recognizer_features.pretrained.background import STEPS_AN_HOUR, Background

_WINDOW = 25  # steps; a word's best score in each second is one chance of a false alarm
_LANES = 32  # stretches that are searched side by side, to spare numpy's overhead
_WORDS_A_TASK = 16
# A large vocabulary is tried on less of the background, so that training stays quick.
_MOST_CELLS, _FEWEST_STEPS = 2e8, 20_000
# Of the highest peaks, those that show how the tail falls. The very highest may be the word itself.
_TAIL = slice(3, 120)
_LEAST_SPREAD = 0.008
# Quantised steps score lower than real ones, and talk in the word's own language comes closer
# than a mix of languages. Chosen on talk that was held out; scripts/speech_defaults.py checks it.
_ALLOWANCE = 1.45


def score_tails(keywords: Keywords, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """(words,) each: the score that is passed once an hour, and the rise that is e times rarer.

    A few hours hold too few false alarms to count, so an exponential is fitted to the peaks.
    """
    background = Background.load()
    steps = min(len(background), max(int(_MOST_CELLS / len(keywords.means)), _FEWEST_STEPS))
    groups = np.array_split(np.arange(len(keywords)), -(-len(keywords) // _WORDS_A_TASK))
    tasks = [Keywords.of([keywords[word] for word in group]) for group in groups]
    peaks = np.hstack(list(workers.map(_peaks, tasks, steps // (_LANES * _WINDOW))))
    hours = len(peaks) * _WINDOW / STEPS_AN_HOUR
    rarities = -np.log((np.arange(len(peaks))[_TAIL] + 0.5) / hours)
    spreads, levels = np.polyfit(rarities, np.sort(peaks, axis=0)[::-1][_TAIL], 1)
    return levels, spreads.clip(_LEAST_SPREAD)


def _peaks(keywords: Keywords, windows: int) -> np.ndarray:
    """(lanes * windows, words) best scores, where they are higher than in the windows around."""
    background, search = Background.load(), KeywordSearch(keywords, (_LANES,))
    places = np.arange(_WINDOW)[:, None] + np.arange(_LANES) * (len(background) // _LANES)
    seconds = (_ALLOWANCE * background[places + at * _WINDOW] for at in range(windows))
    best = np.array([search.advance(steps).max(axis=0) for steps in seconds])
    around = np.pad(best, ((1, 1), (0, 0), (0, 0)))
    return np.where(best >= np.maximum(around[:-2], around[2:]), best, 0).reshape(-1, len(keywords))
