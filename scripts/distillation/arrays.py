"""Intermediate results on disk."""

from pathlib import Path

import numpy as np

from recognizer.runtime.files import atomic_write


def save(path: Path, array: np.ndarray) -> None:
    """In half precision, and whole or not at all, so that a run can be stopped at any time."""
    with atomic_write(path, durable=False) as file:
        np.save(file, array.astype(np.float16))
