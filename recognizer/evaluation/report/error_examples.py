"""Wrongly recognised samples, small enough to put in a page: drawn, and playable if sound."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import soxr

from recognizer.corpus import load_sample
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.errors import InputError
from recognizer.evaluation.evaluation import Outcome
from recognizer_features.samples import Audio, Ink

WIDTH, HEIGHT = 200, 100
_MARGIN = 8
_MOST_POINTS = 400
_MOST_COLUMNS = 6
_HIGHEST_RATE = 16_000
_LONGEST_SECONDS = 10
_MOST_BYTES = 3_000_000


@dataclass(frozen=True)
class Exhibit:
    """`lines` are (points, 2) in a `WIDTH` by `HEIGHT` box; none if the sample cannot be read."""

    outcome: Outcome
    kind: str = "unreadable"
    lines: tuple[np.ndarray, ...] = ()
    wav: bytes = b""


def exhibits(outcomes: Iterable[Outcome]) -> Iterator[Exhibit]:
    """One exhibit for each outcome, until their sound would make the page heavy."""
    size = 0
    for outcome in outcomes:
        exhibit = _exhibit(outcome)
        size += len(exhibit.wav)
        if size > _MOST_BYTES:
            return
        yield exhibit


def _exhibit(outcome: Outcome) -> Exhibit:
    try:
        sample = load_sample(outcome.sample)
    except InputError:
        return Exhibit(outcome)
    if isinstance(sample, Audio):
        heard = sample.samples[: _LONGEST_SECONDS * sample.rate]
        return Exhibit(outcome, "audio", (_waveform(heard),), _wav(heard, sample.rate))
    if isinstance(sample, Ink):
        return Exhibit(outcome, "ink", _strokes(sample))
    columns = thinned(sample.reshape(len(sample), -1), _MOST_POINTS).T[:_MOST_COLUMNS]
    return Exhibit(outcome, "frames", tuple(_graph(column.astype(float)) for column in columns))


def _waveform(samples: np.ndarray) -> np.ndarray:
    parts = np.array_split(samples, min(len(samples), WIDTH // 2))
    return _graph(np.array([(part.min(), part.max()) for part in parts]).ravel())


def _graph(values: np.ndarray) -> np.ndarray:
    heights = (values.max() + values.min() - 2 * values) / (np.ptp(values) or 1)
    across = np.linspace(_MARGIN, WIDTH - _MARGIN, len(values))
    return np.column_stack([across, HEIGHT / 2 + heights * (HEIGHT / 2 - _MARGIN)])


def _strokes(ink: Ink) -> tuple[np.ndarray, ...]:
    strokes = ink.strokes[:_MOST_POINTS]
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    box = np.array([WIDTH, HEIGHT])
    shrink = ((high - low) / (box - 2 * _MARGIN)).max() or 1
    share = min(1, _MOST_POINTS / len(points))
    fewer = (thinned(stroke, max(2, round(share * len(stroke)))) for stroke in strokes)
    return tuple((stroke - (low + high) / 2) / shrink + box / 2 for stroke in fewer)


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """No more than `most` of the rows, evenly spread."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)]


def _wav(samples: np.ndarray, rate: int) -> bytes:
    if rate > _HIGHEST_RATE:
        samples, rate = soxr.resample(samples, rate, _HIGHEST_RATE), _HIGHEST_RATE
    return wav_bytes(Audio(samples, rate))
