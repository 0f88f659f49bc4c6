"""The extended Baum-Welch update of tables and of mixtures.

Subtracting counts could leave a negative variance or probability. So each density also counts
frames drawn from itself, its inertia, and enough of them that it moves only a little.
"""

import numpy as np

TINY = 1e-30


def table_step(
    own: np.ndarray,
    pull: np.ndarray,
    push: np.ndarray,
    anchor: np.ndarray,
    hold: float,
    inertia: np.ndarray,
) -> np.ndarray:
    """New distributions along the last axis. As a ratio of counts, no probability reaches 0."""
    rest = (inertia - 1) * (push.sum(axis=-1, keepdims=True) + hold) * own
    table = own * (pull + hold * anchor + rest) / (push + hold * own + rest).clip(TINY)
    return table / table.sum(axis=-1, keepdims=True)


def mixture_step(
    own: np.ndarray,
    pull: np.ndarray,
    push: np.ndarray,
    anchor: np.ndarray,
    hold: float,
    inertia: np.ndarray,
) -> np.ndarray:
    """One frame's statistics (densities, components, moments), which end in the weights."""
    weights = table_step(
        own[..., -1], pull[..., -1], push[..., -1], anchor[..., -1], hold, inertia[..., 0]
    )
    own, anchor = _per_frame(own), _per_frame(anchor)
    moments = (
        pull - push + hold * anchor + (inertia * ((pull + push)[..., -1:] / 2 + hold) - hold) * own
    )
    return weights[..., None] * _per_frame(moments)


def _per_frame(moments: np.ndarray) -> np.ndarray:
    return moments / moments[..., -1:].clip(TINY)
