"""The ways in which people hand a single HMM its sequences."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from recognizer.core.sequences import Sequences
from recognizer.corpus import limits
from recognizer.corpus.kinds import load_as
from recognizer.corpus.records import naming
from recognizer.errors import InputError, UsageError
from recognizer_features.raw import RawFrontEnd, TitledFrames, titles_of


class Given(NamedTuple):
    """Sequences of these `lengths` lie end to end in the `arrays`, which may be the user's own."""

    arrays: list[np.ndarray]
    lengths: np.ndarray

    def packed(self, frontend: RawFrontEnd, closed: bool = False) -> Sequences:
        """A `closed` alphabet has no last symbol that stands for all higher ones."""
        if closed and 0 < frontend.alphabet <= max(map(np.max, self.arrays)):
            raise InputError(f"symbols must be between 0 and {frontend.alphabet - 1}")
        parts = [frontend.checked(array) for array in self.arrays]
        frames = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return Sequences(frames, np.append(0, self.lengths.cumsum()))


def read_sequences(X: Any, lengths: ArrayLike | None, symbols: bool, dims: int = 0) -> Given:
    """One sequence, a list of them, or those of these `lengths` that lie end to end in `X`.

    The model may read only `symbols`, and may be known to read frames of `dims` columns.
    """
    if hasattr(X, "toarray"):
        raise UsageError("sparse matrices are not supported; give X.toarray()")
    if hasattr(X, "__array__"):
        X = _as_array(X)
    elif not isinstance(X, str | os.PathLike):
        X = list(X)
    one = lengths is not None or _is_one_sequence(X, symbols, dims)
    arrays = [load_sequence(each) for each in ([X] if one else X)]
    if not arrays:
        raise InputError("there are no sequences")
    sizes = np.array([len(array) for array in arrays]) if lengths is None else np.asarray(lengths)
    if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or not sizes.size or sizes.min() < 1:
        raise UsageError("lengths must be a list of whole numbers above 0")
    if one and sizes.sum() != (frames := len(arrays[0])):
        raise UsageError(f"the lengths add up to {sizes.sum():,}, and there are {frames:,} frames")
    # hmmlearn keeps symbols in a column.
    if symbols and all(each.shape[1:] == (1,) and not (each % 1).any() for each in arrays):
        arrays = [load_sequence(each[:, 0].astype(np.int64)) for each in arrays]
    return Given(arrays, sizes.astype(np.int64))


def load_sequence(sequence: Any) -> np.ndarray:
    """As a corpus loads it, but an array, in memory or in a .npy file, may have any length."""
    if isinstance(sequence, str | os.PathLike):
        path, mapped = Path(sequence), None
        if path.suffix.lower() == ".npy" and path.is_file():
            with suppress(Exception):  # The corpus's reader says what is wrong with the file.
                mapped = np.lib.format.open_memmap(path, "r")
        if mapped is not None:
            with naming(path):
                return np.array(_in_parts(mapped))
    return _in_parts(_as_array(sequence) if hasattr(sequence, "__array__") else sequence)


def _in_parts(sequence: Any) -> np.ndarray:
    listed = isinstance(sequence, list | tuple) or getattr(sequence, "ndim", 0) > 0
    if not listed or len(sequence) <= limits.FRAMES:
        return load_as("frames", sequence)
    array = np.asarray(sequence)
    for start in range(0, len(array), limits.FRAMES):
        try:
            part = load_as("frames", array[start : start + limits.FRAMES])
        except InputError as error:
            raise InputError(f"after frame {start:,}: {error}" if start else error) from None
    array = array.reshape(len(array), *part.shape[1:]).astype(part.dtype, copy=False)
    return TitledFrames.of(array, titles_of(sequence))


def _as_array(values: Any) -> np.ndarray:
    """A data frame keeps the titles of its columns. Two errors are in scikit-learn's words."""
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise InputError("masked values cannot be read: fill them in, or cut the sequence there")
    array, titles = np.asanyarray(values), tuple(getattr(values, "columns", ()))
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: give the parts as columns")
    if array.shape[1:] == (0,):
        raise InputError(f"0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    if array.dtype == object and array.ndim == 2:
        try:
            array = array.astype(float)
        except ValueError as error:
            raise InputError(f"frames hold only numbers: {error}") from None
    named = len({title for title in titles if isinstance(title, str)}) == len(titles) > 1
    return TitledFrames.of(array, titles) if named else array


def _is_one_sequence(X: Any, symbols: bool, dims: int) -> bool:
    if isinstance(X, str | os.PathLike):
        return True
    if isinstance(X, np.ndarray) and X.dtype != object:
        # A frame has only one symbol, so wider rows of them are sequences.
        return X.ndim < 2 or (X.ndim == 2 and not (symbols and X.shape[1] > 1))
    if not len(X) or _is_number(X[0]):
        return bool(len(X))
    if dims > 1:
        return np.ndim(X[0]) == 1
    if dims and all(np.shape(row) == (1,) for row in X):
        return True
    rows = len(X) > 1 and all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X)
    if not (rows and X[0] and _is_number(X[0][0])):
        return False
    if not dims and len(X[0]) > 1 and any(isinstance(value, float) for row in X for value in row):
        raise UsageError(
            f"these {len(X):,} lists of {len(X[0]):,} numbers may be frames or sequences: give one "
            "(frames, dims) array, or a list of arrays"
        )
    return len(X[0]) == 1


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)
