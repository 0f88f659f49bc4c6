"""Hours of other people's talk and of noise, as a shipped network hears them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from recognizer_features.pretrained import bands
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.pretrained.network import FRAMES_A_STEP, normalised
from recognizer_features.pretrained.tones import without_tones

STEPS_AN_HOUR = 3600 * bands.RATE / bands.STEP
_FAINTEST = 0.25


def steps_of(frames: np.ndarray) -> np.ndarray:
    """(steps, dims) the mean of each step's frames. An odd last frame is a step.

    The other columns have unit length even where the network half takes speech for silence, as
    it does in noise, and fade only where it is sure. The background has no tones, nor have steps.
    """
    frames = without_tones(frames)
    steps = normalised(np.add.reduceat(frames, np.arange(0, len(frames), FRAMES_A_STEP)))
    silence = steps[:, SILENCE].copy()
    steps /= np.sqrt(np.maximum(1 - silence * silence, _FAINTEST**2))[:, None]
    steps[:, SILENCE] = silence
    return steps


@dataclass(frozen=True, eq=False)
class Background:
    """Steps, product-quantised: column `j` is entry `j // parts` of part `j % parts`'s codeword.

    Quantised steps would score lower than real ones, so the codewords are longer than means.
    """

    codes: np.ndarray  # (steps, parts) uint8
    codebooks: np.ndarray  # (parts, 256, dims / parts)

    @classmethod
    @cache
    def load(cls, edition: int) -> Self:
        """That of a network of this `edition`. Models keep their network, so each has its own."""
        with np.load(Path(__file__).with_name(f"background-{edition}.npz")) as file:
            return cls(file["codes"], file["codebooks"].astype(np.float32))

    def save(self, path: Path) -> None:
        np.savez(path, codes=self.codes, codebooks=self.codebooks.astype(np.float16))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, steps: np.ndarray | slice) -> np.ndarray:
        """(..., dims) float32 for an array or a slice of step numbers."""
        parts, size, width = self.codebooks.shape
        rows = self.codes[steps] + size * np.arange(parts)
        words = self.codebooks.reshape(-1, width).take(rows, axis=0)
        return words.swapaxes(-1, -2).reshape(*rows.shape[:-1], -1)
