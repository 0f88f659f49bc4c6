"""Where the speech in a recording starts and stops. Times are in frames of 10 ms."""

import numpy as np

from recognizer_features.audio.spectra import split_frames

_STEADY_FRAMES = 12  # a stretch this long and this even is background, not speech
_STEADY_SPREAD_DB = 2.5
_ABOVE_FLOOR_DB = 4.0
_LOUD_DB = 12.0  # everything this close to the peak is speech, if it lasts
_LOUD_FRAMES = 6
_LONGEST_CLOSURE = 15  # the silence inside a word, before a stop is released
_MARGIN = 2


def noise_floor(decibels: np.ndarray) -> float:
    """The level of the quietest steady stretch, or -inf if the clip was trimmed and has none."""
    stretches = split_frames(decibels, _STEADY_FRAMES, 2)
    levels = stretches.sum(axis=1) / _STEADY_FRAMES
    spreads = np.square(stretches - levels[:, None]).sum(axis=1) / _STEADY_FRAMES
    quiet = levels < decibels.max() - 2 * _ABOVE_FLOOR_DB
    steady = levels[quiet & (spreads < _STEADY_SPREAD_DB**2)]
    if not steady.size:
        return -np.inf
    # The very lowest stretch is a lucky one, so take the middle of those near it.
    return float(np.median(steady[steady < steady.min() + _ABOVE_FLOOR_DB]))


def find_speech(decibels: np.ndarray, depth_db: float = 40.0) -> tuple[int, int]:
    """Start and stop of the speech, given (frames,) levels. The span is never empty.

    Sounds above the noise floor and within `depth_db` of the peak are joined across short gaps.
    The span covers the strongest group and any other that is loud for long enough, so a pause
    stays in and a distant click stays out.
    """
    peak = decibels.max()
    threshold = max(noise_floor(decibels) + _ABOVE_FLOOR_DB, peak - depth_db)
    active = np.flatnonzero(decibels >= threshold)
    groups = np.split(active, np.flatnonzero(np.diff(active) > _LONGEST_CLOSURE) + 1)
    loudness = [int((decibels[group] > peak - _LOUD_DB).sum()) for group in groups]
    enough = min(_LOUD_FRAMES, max(loudness))
    kept = [group for group, loud in zip(groups, loudness, strict=True) if loud >= enough]
    return max(int(kept[0][0]) - _MARGIN, 0), min(int(kept[-1][-1]) + 1 + _MARGIN, len(decibels))
