"""Folders of any audio, as arrays at the network's rate."""

import hashlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soxr
from scipy.ndimage import median_filter

from distillation.arrays import save
from distillation.teacher import HOP
from recognizer import Audio, InputError, load_sample
from recognizer_features.pretrained.bands import RATE

_SHORTEST = RATE // 2


def without_silent_ends(waveform: np.ndarray) -> np.ndarray:
    """Up to half of a read sentence's file is silence, which would cost as much to learn from."""
    frames = waveform[: len(waveform) // HOP * HOP].reshape(-1, HOP)
    decibels = median_filter(10 * np.log10((np.diff(frames) ** 2).mean(axis=1) + 1e-12), 5)
    threshold = max(decibels.max() - 32, np.quantile(decibels, 0.1) + 8)
    loud = np.flatnonzero(decibels >= min(threshold, decibels.max() - 6))
    return frames[max(loud[0] - 8, 0) : loud[-1] + 10].ravel()


def prepare(
    paths: Sequence[Path], folder: Path, trim: Callable[[np.ndarray], np.ndarray]
) -> list[Path]:
    """Save each usable recording in `folder`, unless it is there. Gives the files."""
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{hashlib.sha256(bytes(path)).hexdigest()[:16]}.npy" for path in paths]
    for path, file in zip(paths, files, strict=True):
        if file.exists():
            continue
        try:
            audio = load_sample(path)
        except InputError as error:
            print(f"skipped {error}", file=sys.stderr)
            continue
        assert isinstance(audio, Audio)
        waveform = soxr.resample(audio.samples, audio.rate, RATE)
        if len(waveform) >= _SHORTEST and np.abs(waveform).max() > 1e-3:
            waveform = trim(waveform)
            if len(waveform) >= _SHORTEST:
                save(file, waveform / np.abs(waveform).max())
    return [file for file in files if file.exists()]
