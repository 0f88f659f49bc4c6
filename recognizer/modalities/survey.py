"""What a modality may know about a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Survey:
    kind: str  # "audio", "ink" or "frames"
    samples: Sequence[Any]  # recordings may be lazy; ink and frames are in memory
    counts: np.ndarray  # (classes,) samples of each class that has any
    speakers: int  # different speakers or writers; 0 if they are not known
    rates: np.ndarray  # (samples,) hertz; 0 for all but audio
    labels: Sequence[str] = ()  # of each sample, if there are classes
    sounds: bool = False  # whether its recordings are of sounds, and not of words
