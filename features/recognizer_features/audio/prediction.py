"""Linear prediction by the autocorrelation method."""

import numpy as np

# Added to lag 0, as white noise 90 dB down: it keeps the equations of a pure tone solvable.
_CONDITIONING = 1e-9


def autocorrelation(frames: np.ndarray, order: int) -> np.ndarray:
    """(frames, order + 1) lags 0 to `order` of (frames, length), which are not windowed here."""
    length = frames.shape[1]
    padded = np.pad(np.asarray(frames, dtype=np.float64), ((0, 0), (0, order)))
    lags = [np.vecdot(padded[:, :length], padded[:, k : k + length]) for k in range(order + 1)]
    return np.stack(lags, axis=1)


def lag_filters(size: int, order: int) -> np.ndarray:
    """(size // 2 + 1, order + 1): a power spectrum times this is its autocorrelation."""
    filters = 2 * np.cos(2 * np.pi * np.outer(np.arange(size // 2 + 1), range(order + 1)) / size)
    filters[[0, -1]] /= 2  # the two bins that have no mirror image
    return filters / size


def levinson(lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve (frames, order + 1) lags by the Levinson-Durbin recursion.

    Returns the stable prediction-error filters `[1, a1, ..., ap]`, (frames, order + 1), and the
    (frames,) residual energies, which are positive even for an all-zero frame.
    """
    lags = np.asarray(lags, dtype=np.float64)
    filters = np.zeros_like(lags)
    filters[:, 0] = 1
    residual = lags[:, 0] * (1 + _CONDITIONING) + np.finfo(np.float64).tiny
    for order in range(1, lags.shape[1]):
        reflection = -np.vecdot(filters[:, :order], lags[:, order:0:-1]) / residual
        reflection = reflection.clip(_CONDITIONING - 1, 1 - _CONDITIONING)
        filters[:, 1 : order + 1] += reflection[:, None] * filters[:, order - 1 :: -1]
        residual *= 1 - reflection**2
    return filters, residual


def lpc(frames: np.ndarray, order: int) -> np.ndarray:
    """(frames, order + 1) prediction-error filters `[1, a1, ..., ap]` of (frames, length)."""
    return levinson(autocorrelation(frames, order))[0]


def lpc_cepstra(filters: np.ndarray, count: int, *, lifter: bool = True) -> np.ndarray:
    """(frames, count) cepstra c1, c2, ... of the all-pole models `1 / filters`.

    The lifter is a raised sine. It plays down the first terms, which follow the channel, and the
    last, which follow the pitch.
    """
    filters = np.pad(filters, ((0, 0), (0, max(0, count + 1 - filters.shape[1]))))
    scaled = np.zeros((len(filters), count + 1))  # n * c[n]
    for n in range(1, count + 1):
        scaled[:, n] = -n * filters[:, n] - np.vecdot(scaled[:, :n], filters[:, n:0:-1])
    index = np.arange(1, count + 1)
    weights = 1 + count / 2 * np.sin(np.pi * index / count) if lifter else 1
    return scaled[:, 1:] * (weights / index)
