"""The type of the frames decides the precision of all that is computed from them.

The built-in front ends give 32-bit frames, which are fast and whose scale is known. A user's own
frames and symbols have 64 bits.
"""

import numpy as np


def is_double(frames: np.ndarray) -> bool:
    return frames.itemsize == 8


def precision_of(frames: np.ndarray) -> type[np.floating]:
    return np.float64 if is_double(frames) else np.float32
