"""The user's own sequences, from memory and from .npy files."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from recognizer.corpus import limits
from recognizer.corpus.text import check_size
from recognizer.errors import InputError
from recognizer_features.raw import TitledFrames, titles_of


def read_npy(path: Path) -> np.ndarray:
    check_size(path.stat().st_size, limits.FILE_BYTES)
    try:
        # Mapping checks the header's shape against the file before anything is allocated.
        mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError):
        raise InputError("the .npy file is damaged, or holds objects and not numbers") from None
    return np.array(as_sequence(mapped))


def as_sequence(values: Any) -> np.ndarray:
    """(frames,) int64 symbols from a row of integers, or else (frames, dims) floats."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("the frames of a sequence must all have the same length") from None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise InputError(
            "a sample must be a path, Audio, Ink, or numbers of shape (frames,) or (frames, dims)"
        )
    if not array.size:
        raise InputError("the sequence is empty")
    if len(array) > limits.FRAMES:
        raise InputError(f"the sequence is over the limit of {limits.FRAMES:,} frames")
    if array.ndim == 1 and array.dtype.kind != "f":
        symbols = array.astype(np.int64)
        if symbols.min() < 0:
            raise InputError("symbols cannot be negative; give measurements as floats")
        return symbols
    frames = array.reshape(len(array), -1).astype(np.float64, copy=False)
    if not (finite := np.isfinite(frames)).all():
        raise InputError(
            f"frame {finite.all(axis=1).argmin() + 1} holds a NaN or an infinite value"
        )
    return TitledFrames.of(frames, titles) if (titles := titles_of(values)) else frames
