"""Setting part of the corpus aside, to settle choices on samples that the models have not seen."""

from collections.abc import Sequence

import numpy as np

# More would make the choices no surer, only slower.
_MOST_SAMPLES = 1500
_FEWEST_SPEAKERS = 3


def hold_out(
    targets: np.ndarray, speakers: Sequence[str | None], share: float, seed: int
) -> np.ndarray:
    """Which samples (samples,) to set aside: whole speakers, if there are enough of them.

    Every class keeps at least half of its samples, so with one sample a class none is set aside.
    """
    held = np.zeros(len(targets), bool)
    if not share:
        return held
    rng = np.random.default_rng(seed)
    counts = np.bincount(targets)
    allowed = counts // 2
    names = sorted({speaker for speaker in speakers if speaker is not None})
    if len(names) >= _FEWEST_SPEAKERS:
        turn_of = dict(zip(names, rng.permutation(len(names)).tolist(), strict=True))
        turns = np.array([len(names) if name is None else turn_of[name] for name in speakers])
        wanted = min(share * len(targets), _MOST_SAMPLES)
        last_turn = np.abs(np.bincount(turns).cumsum()[: len(names)] - wanted).argmin()
        order = np.flatnonzero(turns <= last_turn)
    else:
        order = np.arange(len(targets))
        allowed = np.minimum(allowed, np.ceil(share * counts).astype(int))
    for index in rng.permutation(order):
        if allowed[targets[index]] > 0:
            allowed[targets[index]] -= 1
            held[index] = True
    held[rng.permutation(np.flatnonzero(held))[2 * _MOST_SAMPLES :]] = False
    return held
