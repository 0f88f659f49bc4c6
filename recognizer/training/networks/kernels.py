"""What a layer in training does between its matrix products.

In numpy each of these is a dozen short calls, and threads would queue for the interpreter lock.
"""

import numpy as np

from recognizer_features.base.compiled import kernel

EPSILON = 1e-4


@kernel
def activate(sums: np.ndarray, shift: np.ndarray, moments: np.ndarray, output: np.ndarray) -> None:
    """Normalise the columns of `sums` (rows, width) in place, and add them, rectified, to `output`.

    `moments` (2, width) gets the mean and the variance that the columns had.
    """
    count, width = sums.shape
    mean, variance, scale = np.zeros((3, width), sums.dtype)
    for row in range(count):
        for column in range(width):
            mean[column] += sums[row, column]
    for column in range(width):
        mean[column] /= count
    for row in range(count):
        for column in range(width):
            sums[row, column] -= mean[column]
            variance[column] += sums[row, column] * sums[row, column]
    for column in range(width):
        moments[0, column], moments[1, column] = mean[column], variance[column] / count
        scale[column] = 1 / np.sqrt(moments[1, column] + EPSILON)
    for row in range(count):
        for column in range(width):
            sums[row, column] *= scale[column]
            output[row, column] += max(sums[row, column] + shift[column], np.float32(0))


@kernel
def pass_back(
    upstream: np.ndarray, normalised: np.ndarray, shift: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    """The gradient (width,) for the `shift` of `activate`, given that `upstream` for its output.

    `normalised` (rows, width) is overwritten with the gradient for the sums.
    """
    count, width = normalised.shape
    total, mean, slope, scale = np.zeros((4, width), normalised.dtype)
    for row in range(count):
        for column in range(width):
            value, error = normalised[row, column], upstream[row, column]
            error = error if value + shift[column] > 0 else np.float32(0)
            total[column] += error
            slope[column] += error * value
    for column in range(width):
        mean[column], slope[column] = total[column] / count, slope[column] / count
        scale[column] = 1 / np.sqrt(variance[column] + EPSILON)
    for row in range(count):
        for column in range(width):
            value, error = normalised[row, column], upstream[row, column]
            error = error if value + shift[column] > 0 else np.float32(0)
            normalised[row, column] = (error - mean[column] - slope[column] * value) * scale[column]
    return total
