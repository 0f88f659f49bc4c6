"""A picture of which state explains which part of a sample."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from matplotlib import mlab
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from recognizer.evaluation.report.canvas import GREY, PALETTE, Canvas, canvas
from recognizer.modalities.hangul.network import without_ligatures
from recognizer.results import Aligned
from recognizer_features.samples import Audio, Ink, Sample

_SILENCE = "#d0d5dd"
_WINDOW_SECONDS = 0.02
_HIGHEST_HERTZ = 8000
_DECIBELS = 70


def alignment_plot(sample: Sample, paths: Sequence[Aligned]) -> bytes:
    """A PNG with one panel a path: its states over the ink, the spectrogram or the frames."""
    texts = [text for path in paths for text in (path.label, *(unit[0] for unit in path.units))]
    count = len(paths)
    if isinstance(sample, Ink):
        grid, width, height = (1, count), 4.8 * count, 5.0
    else:
        grid, width, height = (count, 1), 9.0, 0.3 + 2.9 * count
    with canvas(width, height, texts) as page:
        panels = page.figure.subplots(*grid, squeeze=False, gridspec_kw={"wspace": 0.08})
        for panel, path in zip(panels.flat, paths, strict=True):
            if isinstance(sample, Ink):
                _over_ink(page, panel, sample, path)
            else:
                _over_time(page, panel, sample, path)
            panel.set_title(page.text(path.label), size=14)
            panel.set_title(f"{path.confidence:.1%} confident", loc="right", color=GREY)
        return page.png()


def _stays(path: Aligned) -> Iterator[tuple[str, str, int, int]]:
    """Name, colour, first frame and the frame after the last, of each stay in a state."""
    stop = 0
    for state, frames in groupby(path.states.tolist()):
        start, stop = stop, stop + len(list(frames))
        if state < 0:
            yield "", _SILENCE, start, stop
        else:
            yield str(state + 1), PALETTE[state % len(PALETTE)], start, stop


def _over_ink(page: Canvas, axes: Axes, ink: Ink, path: Aligned) -> None:
    for stroke in ink.strokes:
        axes.plot(*stroke.T, color=_SILENCE, linewidth=11, solid_capstyle="round", zorder=1)
    for name, colour, start, stop in _stays(path):
        points = path.positions[start:stop]
        axes.plot(*points.T, "o-", color=colour, markersize=4, linewidth=1)
        tag = {"boxstyle": "circle,pad=0.2", "facecolor": colour, "edgecolor": "white"}
        axes.annotate(name, points[0], color="white", size=7, ha="center", va="center", bbox=tag)
    margin = 0.04 * np.ptp(path.positions, axis=0).max()
    for name, start, stop in without_ligatures(path.units):
        points = path.positions[start:stop]
        corner, size = points.min(axis=0) - margin, np.ptp(points, axis=0) + 2 * margin
        axes.add_patch(Rectangle(corner, *size, fill=False, edgecolor=GREY, linestyle=":"))
        axes.annotate(page.text(name), corner, size=12, va="bottom")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.15)
    axes.invert_yaxis()
    axes.set(xticks=(), yticks=())
    axes.spines[:].set_visible(True)


def _over_time(page: Canvas, axes: Axes, sample: Audio | np.ndarray, path: Aligned) -> None:
    if isinstance(sample, Audio):
        _spectrogram(axes, sample)
        times = path.positions
    else:
        times = np.arange(len(sample))
        axes.plot(times, sample, linewidth=1)
        axes.set(xlabel="Frame")
    step = times[1] - times[0] if len(times) > 1 else 0.01
    edges = np.append(times, times[-1] + step) - step / 2

    # States go in a band above the picture, and units in a row above that.
    bottom, top = axes.get_ylim()
    band = 0.13 * (top - bottom)
    axes.set_yticks([tick for tick in axes.get_yticks() if bottom <= tick <= top])
    for name, colour, start, stop in _stays(path):
        left, right = edges[start], edges[stop]
        axes.add_patch(Rectangle((left, top), right - left, band, color=colour, linewidth=0))
        axes.vlines(left, bottom, top, color=colour, linewidth=0.8)
        if (right - left) / (edges[-1] - edges[0]) > 0.008 * len(name):
            middle = (left + right) / 2, top + band / 2
            axes.text(*middle, name, color="white", size=7, ha="center", va="center")
    for name, start, stop in path.units:
        axes.vlines(edges[[start, stop]], bottom, top + 2 * band, color="black", linewidth=1)
        middle = edges[[start, stop]].mean(), top + 1.5 * band
        axes.text(*middle, page.text(name), ha="center", va="center")
    axes.set(xlim=edges[[0, -1]], ylim=(bottom, top + band * (2 if path.units else 1)))


def _spectrogram(axes: Axes, audio: Audio) -> None:
    window = round(_WINDOW_SECONDS * audio.rate)
    padded = np.pad(audio.samples, window // 2 + 1)
    power, _, _ = mlab.specgram(padded, NFFT=window, noverlap=window * 3 // 4)
    level = 10 * np.log10(np.asarray(power) + 1e-20)
    extent = 0, audio.seconds, 0, audio.rate / 2
    floor = level.max() - _DECIBELS
    axes.imshow(level, cmap="Greys", vmin=floor, origin="lower", aspect="auto", extent=extent)
    axes.set(xlabel="Seconds", ylabel="Hertz", ylim=(0, min(audio.rate / 2, _HIGHEST_HERTZ)))
