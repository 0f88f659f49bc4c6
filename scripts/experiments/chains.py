"""Simulated ergodic chains whose states are well apart."""

import numpy as np

FAMILIES = {"Gaussian": "gmm", "Poisson": "poisson", "discrete": "discrete"}
_STAY = 0.8
_SYMBOLS_A_STATE = 2
_OWN_SYMBOLS = 0.9


def simulate(emission: str, states: int, length: int, rng: np.random.Generator) -> np.ndarray:
    """Frames (length, 1), or symbols (length,), of a chain that stays with probability 0.8.

    Gaussian means are 4 deviations apart, and so are Poisson rates (4, 16, 36, 64). A discrete
    state gives one of two symbols of its own nine times in ten, and otherwise any symbol.
    """
    jumps = np.where(rng.random(length) < _STAY, 0, rng.integers(1, states, length))
    path = (rng.integers(states) + jumps.cumsum()) % states
    if emission == "gmm":
        return rng.normal(4.0 * path)[:, None]
    if emission == "poisson":
        return rng.poisson((2 * path + 2) ** 2)[:, None].astype(float)
    own = _SYMBOLS_A_STATE * path + rng.integers(_SYMBOLS_A_STATE, size=length)
    stray = rng.integers(_SYMBOLS_A_STATE * states, size=length)
    return np.where(rng.random(length) < _OWN_SYMBOLS, own, stray)
