"""What the network hears: log mel powers, relative to the level of the last moments."""

import numpy as np

from recognizer_features.audio.spectra import power_spectra, split_frames

RATE = 16_000
FFT_SIZE = 512
BANDS = 56
WINDOW = 401  # samples in a spectrum, with the one that pre-emphasis uses up
HOP = 160
SPECTRA_A_STEP = 4
STEP = SPECTRA_A_STEP * HOP  # samples from one input of the network to the next
SPECTRA_AN_INPUT = 6
_LEVEL_SPECTRA = 32
PAST_SPECTRA = _LEVEL_SPECTRA - SPECTRA_A_STEP  # needed from before the first step
_FLOOR = 1e-5


def mel_powers(samples: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """(spectra, BANDS) powers of every whole window. Differencing removes any DC offset."""
    return power_spectra(split_frames(np.diff(samples), WINDOW - 1, HOP), FFT_SIZE) @ filters


def network_inputs(powers: np.ndarray) -> np.ndarray:
    """(steps, SPECTRA_AN_INPUT * BANDS) from (PAST_SPECTRA + steps * SPECTRA_A_STEP, BANDS).

    Dividing by the level makes the gain irrelevant, and a short memory lets a bang be forgotten.
    """
    levels = split_frames(powers.mean(axis=1), _LEVEL_SPECTRA, SPECTRA_A_STEP).mean(axis=1)
    recent = powers[_LEVEL_SPECTRA - SPECTRA_AN_INPUT :].ravel()
    inputs = split_frames(recent, SPECTRA_AN_INPUT * BANDS, SPECTRA_A_STEP * BANDS)
    return np.log(inputs / (levels[:, None] + 1e-20) + _FLOOR) / 3 + 1
