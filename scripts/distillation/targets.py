"""What the student learns to give: the teacher's frames, without what is not the words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.linalg import eigh
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from distillation.arrays import save
from distillation.teacher import HOP, positions
from recognizer_features.pretrained.network import normalised

DIMS = 192  # the first says "no speech", and the rest what speech it is
_FITTED_ON = 600  # recordings
_PRINCIPAL_AXES = 384
# Phones outlast the first lag and not the second. What lasts longer is the voice or the room.
_LAGS = (1, 15)
_NUISANCE_WEIGHT = 5.0


def _loud(waveform: np.ndarray) -> np.ndarray:
    """(frames,) whether each stands out from the recording's floor, or is next to one that does."""
    frames = waveform[: len(waveform) // HOP * HOP].astype(np.float32).reshape(-1, HOP)
    decibels = 10 * np.log10(frames.var(axis=1) + np.diff(frames).var(axis=1) + 1e-12)
    threshold = max(decibels.max() - 38, np.quantile(decibels, 0.03) + 7)
    return maximum_filter1d(decibels > min(threshold, decibels.max() - 15), 3)


def _scatter_of_means(frames: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(dims, dims) the part of the covariance of (frames, dims) that lies between `groups`."""
    order = np.argsort(groups, kind="stable")
    _, starts, counts = np.unique(groups[order], return_index=True, return_counts=True)
    sums = np.add.reduceat(frames[order], starts)
    return (sums.T / counts) @ sums / len(frames)


def _content_axes(frames: np.ndarray, recordings: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(teacher's dims, DIMS - 1) axes along which centred `frames` change as phones do."""
    variances, axes = np.linalg.eigh((frames.T @ frames / len(frames)).astype(np.float64))
    whitening = (axes[:, -_PRINCIPAL_AXES:] / np.sqrt(variances[-_PRINCIPAL_AXES:])).astype("f4")
    white = frames @ whitening
    near, far = (white[:-lag].T @ white[lag:] / len(white) for lag in _LAGS)
    nuisance = _scatter_of_means(white, recordings) + _scatter_of_means(white, places)
    merits, directions = eigh(
        near + near.T - far - far.T, np.eye(_PRINCIPAL_AXES) + _NUISANCE_WEIGHT * nuisance
    )
    return whitening @ (directions * np.sqrt(merits.clip(0)))[:, :-DIMS:-1].astype(np.float32)


def make_targets(speech: Path, labelled: Sequence[Path], folder: Path) -> None:
    """Save (frames, DIMS) unit targets for each of the teacher's files `labelled`."""
    chosen = np.random.default_rng(0).permutation(len(labelled))[:_FITTED_ON]
    parts = [np.load(labelled[index]) for index in chosen]
    loud = np.concatenate([_loud(np.load(speech / labelled[index].name)) for index in chosen])
    recordings = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    places = np.concatenate([positions(len(part)) for part in parts])
    frames = np.concatenate(parts, dtype=np.float32)
    centre = frames[loud].mean(axis=0)
    frames -= centre
    axes = _content_axes(frames - frames.mean(axis=0), recordings, places)
    # Loudness alone takes a breath for speech and an "f" for none. Through the teacher it does not.
    gram = (frames.T @ frames).astype(np.float64) + np.eye(len(centre))
    detector = np.linalg.solve(gram, frames.T @ (~loud).astype(np.float32)).astype(np.float32)

    folder.mkdir(exist_ok=True)
    for path in labelled:
        frames = np.load(path).astype(np.float32) - centre
        quiet = uniform_filter1d(frames @ detector, 3)
        silence = np.clip((quiet - 0.35) / 0.4, 0, 1)[:, None]
        targets = np.hstack([silence, (1 - silence) * normalised(frames @ axes)])
        save(folder / path.name, normalised(targets))
