"""The ways in which people hand a single HMM its sequences."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recognizer.corpus.kinds import load_as
from recognizer.errors import InputError, UsageError


def cut(X: Any, lengths: ArrayLike | None) -> list[np.ndarray]:
    """One sequence, or those of these `lengths` that lie end to end in `X`."""
    if lengths is None:
        return [load_as("frames", X)]
    sizes = np.asarray(lengths)
    if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or not sizes.size or sizes.min() < 1:
        raise UsageError("lengths must be a list of whole numbers above 0")
    if sizes.sum() != len(X):
        raise UsageError(f"the lengths add up to {sizes.sum():,}, and there are {len(X):,} frames")
    return _loaded(np.split(np.asarray(X), sizes.cumsum()[:-1]))


def training_sequences(X: Any, lengths: ArrayLike | None, symbols: bool) -> list[np.ndarray]:
    """As `cut`, but `X` may also be a list of sequences. `symbols`: the model reads only those."""
    if hasattr(X, "ndim"):
        X = np.asanyarray(X)
    elif not isinstance(X, str | os.PathLike):
        X = list(X)
    if lengths is None and not _is_one_sequence(X, symbols):
        sequences = _loaded(X)
    else:
        sequences = cut(X, lengths)
    if not sequences:
        raise InputError("there are no sequences to train on")
    if symbols:
        # hmmlearn keeps symbols in a column.
        whole = [each.shape[1:] == (1,) and not (each % 1).any() for each in sequences]
        if all(whole):
            return _loaded([each[:, 0].astype(np.int64) for each in sequences])
    return sequences


def _is_one_sequence(X: Any, symbols: bool) -> bool:
    if isinstance(X, str | os.PathLike):
        return True
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        # A frame has only one symbol, so wider rows of them are sequences.
        return X.ndim < 2 or (X.ndim == 2 and not (symbols and X.shape[1] > 1))
    if not len(X) or _is_number(X[0]):
        return bool(len(X))
    rows = len(X) > 1 and all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X)
    if not (rows and X[0] and _is_number(X[0][0])):
        return False
    if len(X[0]) > 1 and any(isinstance(value, float) for row in X for value in row):
        raise UsageError(
            f"these {len(X):,} lists of {len(X[0]):,} numbers may be frames or sequences: give one "
            "(frames, dims) array, or a list of arrays"
        )
    return len(X[0]) == 1


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number)


def _loaded(sequences: Any) -> list[np.ndarray]:
    return [load_as("frames", sequence) for sequence in sequences]
