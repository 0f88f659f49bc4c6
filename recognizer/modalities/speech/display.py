"""Showing a recording: its waveform and sound, or its spectrogram."""

from typing import TYPE_CHECKING, Any

import numpy as np

from recognizer.corpus.audio.codec import wav_bytes
from recognizer.modalities.display import WIDTH, Lettering, Sketch, curve, draw_timeline
from recognizer.results import Aligned
from recognizer_features.audio.resampling import resampler
from recognizer_features.samples import Audio

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE_BY_SIDE = False

_HIGHEST_RATE = 16_000
_LONGEST_SECONDS = 10
_WINDOW_SECONDS = 0.02
_DECIBELS = 70


def sketch(sample: Audio) -> Sketch:
    heard, rate = sample.samples[: _LONGEST_SECONDS * sample.rate], sample.rate
    parts = np.array_split(heard, min(len(heard), WIDTH // 2))
    waveform = curve(np.array([(part.min(), part.max()) for part in parts]).ravel())
    if rate > _HIGHEST_RATE:
        heard, rate = resampler(rate, _HIGHEST_RATE)(heard, True), _HIGHEST_RATE
    return Sketch((waveform,), wav=wav_bytes(Audio(heard, rate)))


def outline(sample: Audio, detail: int) -> dict[str, Any]:
    starts = np.linspace(0, len(sample.samples), detail, endpoint=False).astype(int)
    peaks = np.maximum.reduceat(np.abs(sample.samples), starts).astype(float)
    return {"peaks": peaks.round(4).tolist(), "seconds": sample.seconds}


def draw_alignment(axes: "Axes", sample: Audio, path: Aligned, text: Lettering) -> None:
    from matplotlib import mlab

    window = round(_WINDOW_SECONDS * sample.rate)
    padded = np.pad(sample.samples, window // 2 + 1)
    power, _, _ = mlab.specgram(padded, NFFT=window, noverlap=window * 3 // 4)
    level = 10 * np.log10(np.asarray(power) + 1e-20)
    extent = 0, sample.seconds, 0, sample.rate / 2
    floor = level.max() - _DECIBELS
    axes.imshow(level, cmap="Greys", vmin=floor, origin="lower", aspect="auto", extent=extent)
    axes.set(xlabel="Seconds", ylabel="Hertz", ylim=(0, min(sample.rate, _HIGHEST_RATE) / 2))
    draw_timeline(axes, path.positions, path, text)
