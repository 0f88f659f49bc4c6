"""The extended Baum-Welch update of tables and of mixtures.

Subtracting counts could leave a negative variance or probability. So each density also counts
frames drawn from itself, its inertia, and enough of them that it moves only a little.
"""

import numpy as np

TINY = 1e-30


def table_step(
    own: np.ndarray,
    numerator: np.ndarray,
    denominator: np.ndarray,
    anchor: np.ndarray,
    smoothing: float,
    inertia: np.ndarray,
) -> np.ndarray:
    """New distributions along the last axis. As a ratio of counts, no probability reaches 0."""
    rest = (inertia - 1) * (denominator.sum(axis=-1, keepdims=True) + smoothing) * own
    table = (
        own
        * (numerator + smoothing * anchor + rest)
        / (denominator + smoothing * own + rest).clip(TINY)
    )
    return table / table.sum(axis=-1, keepdims=True)


def mixture_step(
    own: np.ndarray,
    numerator: np.ndarray,
    denominator: np.ndarray,
    anchor: np.ndarray,
    smoothing: float,
    inertia: np.ndarray,
) -> np.ndarray:
    """One frame's statistics (densities, components, moments), which end in the weights."""
    weights = table_step(
        own[..., -1],
        numerator[..., -1],
        denominator[..., -1],
        anchor[..., -1],
        smoothing,
        inertia[..., 0],
    )
    own, anchor = _per_frame(own), _per_frame(anchor)
    moments = (
        numerator
        - denominator
        + smoothing * anchor
        + (inertia * ((numerator + denominator)[..., -1:] / 2 + smoothing) - smoothing) * own
    )
    return weights[..., None] * _per_frame(moments)


def _per_frame(moments: np.ndarray) -> np.ndarray:
    return moments / moments[..., -1:].clip(TINY)
