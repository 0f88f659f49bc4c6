"""Hours of other people's talk and of noise, as the shipped network hears them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from recognizer_features.pretrained import bands
from recognizer_features.pretrained.network import FRAMES_A_STEP, normalised

SHIPPED = Path(__file__).with_name("background.npz")
STEPS_AN_HOUR = 3600 * bands.RATE / bands.STEP


def steps_of(frames: np.ndarray) -> np.ndarray:
    """(steps, dims) unit vectors, each the mean of a step's frames. An odd last frame is one."""
    return normalised(np.add.reduceat(frames, np.arange(0, len(frames), FRAMES_A_STEP)))


@dataclass(frozen=True, eq=False)
class Background:
    """Steps, product-quantised: column `j` is entry `j // parts` of part `j % parts`'s codeword."""

    codes: np.ndarray  # (steps, parts) uint8
    codebooks: np.ndarray  # (parts, 256, dims / parts)

    @classmethod
    @cache
    def load(cls, path: Path = SHIPPED) -> Self:
        with np.load(path) as file:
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
