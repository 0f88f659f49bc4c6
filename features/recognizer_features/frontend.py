"""What every front end offers, and what one adds in order to read endless input."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

MEMORY_SECONDS = 20  # how far back a stream may be asked about its frames


class FrontEnd(Protocol):
    """Turns one sample into frames. It holds all that it needs, so it is saved in the model."""

    @property
    def streams(self) -> tuple[int, ...]:
        """Widths of the leading column groups that densities model (static, delta, ...).

        Columns past their sum are extra input for a network.
        """

    @property
    def alphabet(self) -> int:
        """How many symbols there are if frames are symbols, and 0 if they are real numbers."""

    def extract(self, sample: Any) -> np.ndarray:
        """At least one frame: (frames, dims) finite floats, or (frames, 1) integer symbols."""

    def variant(self, sample: Any, rng: np.random.Generator) -> np.ndarray:
        """Like `extract`, of the sample as another person, room or pen might have made it."""

    def span(self, frames: np.ndarray) -> tuple[int, int]:
        """Start and stop of the part of `frames` that is the word and not silence around it."""

    def locate(self, sample: Any) -> np.ndarray:
        """Where each extracted frame lies: (frames,) seconds, or (frames, 2) points on the ink."""


class FrameStream(ABC):
    """Frames of input that arrives in chunks. However it is cut, they differ only by rounding."""

    @abstractmethod
    def push(self, chunk: np.ndarray) -> np.ndarray:
        """Take the next input, and give the (frames, dims) that are now ready: perhaps none."""

    @abstractmethod
    def finish(self) -> np.ndarray:
        """End the input, and give the frames that were waiting for more of it."""

    def levels(self, start: int, stop: int) -> np.ndarray | None:
        """(stop - start,) decibels above the noise floor, if the stream tracks one."""
        return None

    def isolate(self, frames: np.ndarray, start: int) -> np.ndarray:
        """The stream's `frames` from number `start` on, as if they were a sample by themselves.

        Only a front end that normalises or trims each utterance has anything to change.
        """
        return frames


@runtime_checkable
class StreamingFrontEnd(FrontEnd, Protocol):
    """A front end for input that runs in time, and so may hold a string of words."""

    @property
    def frame_rate(self) -> float:
        """Frames a second. Everything that lasts a set time is counted by it."""

    def boundary(self, frame: int) -> float:
        """Where a stream's `frame` takes over from the one before, in the units of `locate`."""

    def stream(self, rate: int | None) -> FrameStream:
        """A new stream, for sound sampled at `rate` hertz or for input that has no rate."""

    @property
    def background(self) -> Callable[[int, np.random.Generator], np.ndarray] | None:
        """A method that makes so many random frames with no word in them, if there is one."""
