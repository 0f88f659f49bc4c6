"""Noticing that live input is dead or clipped, which would otherwise look like a bad model."""

import logging
import math

import numpy as np

from recognizer_features.samples import Audio

logger = logging.getLogger(__name__)

_FLAT = 2.5 / 2**15  # from the lowest sample to the highest: no more than dither
_FULL_SCALE = 0.99
_CLIPPED_SHARE = 0.01  # of a second's samples; a knock clips fewer
# In seconds.
_DEAD_AFTER = 3.0
_BETWEEN_WARNINGS = 600.0

_DEAD = "the input is dead: it holds no sound at all. Is the microphone muted, or the wrong one?"
_CLIPPED = "the input is clipped: turn the microphone's gain down, or speak from further away"


class InputMonitor:
    """Logs a warning for each fault, and repeats it every ten minutes at most."""

    def __init__(self) -> None:
        self._now = self._flat = self._clipped = 0.0  # seconds
        self._warned: dict[str, float] = {}

    def check(self, block: Audio) -> None:
        lowest, highest = float(block.samples.min()), float(block.samples.max())
        self._now += block.seconds
        self._flat = self._flat + block.seconds if highest - lowest < _FLAT else 0.0
        self._clipped *= math.exp(-block.seconds)
        if max(highest, -lowest) >= _FULL_SCALE:
            self._clipped += np.count_nonzero(np.abs(block.samples) >= _FULL_SCALE) / block.rate
        if self._flat >= _DEAD_AFTER:
            self._warn(_DEAD)
        if self._clipped >= _CLIPPED_SHARE:
            self._warn(_CLIPPED)

    def _warn(self, message: str) -> None:
        if self._now >= self._warned.get(message, -math.inf) + _BETWEEN_WARNINGS:
            self._warned[message] = self._now
            logger.warning(message)
