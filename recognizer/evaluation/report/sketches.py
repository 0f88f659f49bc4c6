"""A sample in little: a few lines that show it, and its sound if it has one."""

from dataclasses import dataclass

import numpy as np
import soxr

from recognizer.corpus.audio.codec import wav_bytes
from recognizer_features.samples import Audio, Ink, Sample

WIDTH, HEIGHT = 200, 100
_MARGIN = 8
_MOST_POINTS = 400
_MOST_COLUMNS = 6
_HIGHEST_RATE = 16_000
_LONGEST_SECONDS = 10


@dataclass(frozen=True)
class Sketch:
    """`lines` are (points, 2) in a `WIDTH` by `HEIGHT` box. A `directed` line's start is marked."""

    lines: tuple[np.ndarray, ...]
    directed: bool = False
    wav: bytes = b""


def sketch(sample: Sample) -> Sketch:
    if isinstance(sample, Audio):
        heard = sample.samples[: _LONGEST_SECONDS * sample.rate]
        return Sketch((_waveform(heard),), wav=_wav(heard, sample.rate))
    if isinstance(sample, Ink):
        return Sketch(_strokes(sample), directed=True)
    columns = thinned(sample.reshape(len(sample), -1), _MOST_POINTS).T[:_MOST_COLUMNS]
    return Sketch(tuple(_graph(column.astype(float)) for column in columns))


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
