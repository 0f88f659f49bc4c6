"""Summing rows by group, for which numpy has only slow ways that hold the interpreter lock."""

import numpy as np

from recognizer_features.base.compiled import kernel


@kernel
def add_rows(rows: np.ndarray, owners: np.ndarray, sums: np.ndarray) -> None:
    """Add each of `rows` (n, dims) to the row of `sums` (groups, dims) that `owners` (n,) names."""
    for row in range(len(rows)):
        owner = owners[row]
        for column in range(rows.shape[1]):
            sums[owner, column] += rows[row, column]
