"""Setting words against other people's talk, from the background that the package ships."""

from dataclasses import replace

import numpy as np

from recognizer.runtime.workers import Workers
from recognizer.search.keywords import Keywords, KeywordSearch
from recognizer.search.verification import content
from recognizer_features.pretrained.background import STEPS_AN_HOUR, Background
from recognizer_features.pretrained.network import normalised

_WINDOW = 25  # steps; a word's best score in each second is one chance of a false alarm
_LANES = 32  # stretches that are searched side by side, to spare numpy's overhead
_WORDS_A_TASK = 16
# A large vocabulary is tried on less of the background, so that training stays quick.
_MOST_CELLS, _FEWEST_STEPS = 2e8, 20_000
# The very highest peaks may be the word itself. The tail is fitted from the next down to the one
# that comes so often an hour, which a word between pauses need only reach.
_HIGHEST, _COMMONEST = 4, 300
_LEAST_SPREAD = 0.008
# The false alarms that a word learns from are so many, from this share of what is searched.
_IMPOSTORS, _LEARNED_FROM = 60, 0.4
_MOST_CONTRAST, _LONGEST_CONTRASTED = 0.8, 100


def against_talk(
    keywords: Keywords, edition: int, workers: Workers
) -> tuple[Keywords, np.ndarray, np.ndarray]:
    """`keywords` turned away from their false alarms, and how high they then score in talk.

    That is (words,) each: the score that is passed once an hour, and the rise that is e times
    rarer. A few hours hold too few false alarms to count, so an exponential is fitted to the peaks.
    """
    background = Background.load(edition)
    steps = min(len(background), max(int(_MOST_CELLS / len(keywords.means)), _FEWEST_STEPS))
    groups = np.array_split(np.arange(len(keywords)), -(-len(keywords) // _WORDS_A_TASK))
    if keywords.costs.contrast:
        parts = workers.map(_contrasted, map(keywords.only, groups), background, steps)
        keywords = replace(keywords, sought=np.concatenate([*parts]))
    found = workers.map(talk_peaks, map(keywords.only, groups), background, steps)
    peaks = np.sort(np.hstack([scores for scores, _ in found]), axis=0)
    hours = len(peaks) * _WINDOW / STEPS_AN_HOUR
    ranks = np.geomspace(_HIGHEST, _COMMONEST * hours, 40).astype(int)
    spreads, levels = np.polyfit(np.log(hours / (ranks + 0.5)), peaks[~ranks], 1)
    return keywords, levels, spreads.clip(_LEAST_SPREAD)


def talk_peaks(
    keywords: Keywords, talk: Background | np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """(seconds, words) best scores in so many `steps`, and (seconds,) the step that ends each.

    A score is 0 unless it is higher than in the seconds around.
    """
    search, windows = KeywordSearch(keywords, (_LANES,)), steps // (_LANES * _WINDOW)
    places = np.arange(windows * _WINDOW)[:, None] + np.arange(_LANES) * (len(talk) // _LANES)
    seconds = places.reshape(windows, _WINDOW, _LANES)
    best = np.array([search.advance(talk[each]).max(axis=0) for each in seconds])
    around = np.pad(best, ((1, 1), (0, 0), (0, 0)))
    peaks = np.where(best >= np.maximum(around[:-2], around[2:]), best, 0)
    return peaks.reshape(-1, len(keywords)), seconds[:, -1].ravel()


def _contrasted(keywords: Keywords, background: Background, steps: int) -> np.ndarray:
    """(states, dims) directions, less some of what the words' false alarms have in each state.

    This is Rocchio's rule. What tells a word from its nearest talk then counts for more.
    """
    peaks, ends = talk_peaks(keywords, background, int(_LEARNED_FROM * steps))
    sought, lanes = [keywords[word] for word in range(len(keywords))], np.arange(_IMPOSTORS)
    for word, length in enumerate(keywords.lengths.tolist()):
        if length > _LONGEST_CONTRASTED:  # no talk comes near
            continue
        nearest = ends[np.argsort(-peaks[:, word], kind="stable")[2:][:_IMPOSTORS]]
        talk = background[(nearest + np.arange(1 - _WINDOW - 2 * length, 1)[:, None]).clip(0)]
        search = KeywordSearch(keywords.only([word]), (_IMPOSTORS,), len(talk))
        stops = search.advance(talk)[..., 0].argmax(axis=0)
        paths = np.array([search.path(0, int(stops[lane]), int(lane)) for lane in lanes])
        impostor = content(talk[paths, lanes[:, None]].mean(axis=0))
        share = min(keywords.costs.contrast * length, _MOST_CONTRAST)
        sought[word] = normalised(sought[word] - share * impostor)
    return np.concatenate(sought, dtype=np.float32)
