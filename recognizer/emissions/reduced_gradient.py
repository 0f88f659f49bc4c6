"""Gradient descent on probabilities, which must stay positive and sum to 1."""

import numpy as np


def reduced_step(probabilities: np.ndarray, gains: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The reduced gradient method: the largest of each distribution makes up for the others' moves.

    All are (entries,). `gains` are the derivatives by the log probabilities, times the step size,
    which the outcomes of a distribution share. No probability falls below half of what it was.
    """
    sizes = np.bincount(groups)
    largest = np.lexsort((probabilities, groups))[sizes.cumsum() - 1][groups]
    slopes = np.divide(gains, probabilities, out=np.zeros_like(gains), where=probabilities > 0)
    steps = (slopes - slopes[largest]) / sizes[groups] * (probabilities > 0)
    steps = steps.clip(-probabilities / 2, probabilities[largest] / 2 / sizes[groups])
    return probabilities + steps - np.bincount(largest, steps, len(steps))


def reduced_table_step(tables: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The same for distributions along the last axis."""
    groups = np.arange(tables.size) // tables.shape[-1]
    return reduced_step(tables.ravel(), gains.ravel(), groups).reshape(tables.shape)
