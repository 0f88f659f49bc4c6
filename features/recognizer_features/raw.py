"""The front end for frames or symbols that the user made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from recognizer_features.base.errors import InputError, UsageError
from recognizer_features.base.stored import stored
from recognizer_features.frontend import FrameStream

MOST_SYMBOLS = 65_536
LARGEST_VALUE = 1e100  # sums of squares still fit in float64


class TitledFrames(np.ndarray):
    """(frames, dims) from a table whose columns have `titles`. Arrays made from it have none."""

    titles: tuple[str, ...] = ()

    @classmethod
    def of(cls, frames: np.ndarray, titles: tuple[str, ...]) -> "TitledFrames":
        titled = np.asarray(frames).view(cls)
        titled.titles = titles
        return titled

    def __reduce__(self) -> tuple[Any, ...]:
        return TitledFrames.of, (np.asarray(self), self.titles)

    def __deepcopy__(self, memo: Any) -> "TitledFrames":
        return TitledFrames.of(np.array(self), self.titles)


def titles_of(sample: np.ndarray) -> tuple[str, ...]:
    return sample.titles if isinstance(sample, TitledFrames) else ()


class _RawStream(FrameStream):
    def __init__(self, extract: Callable[[np.ndarray], np.ndarray], dims: int) -> None:
        self._extract, self._no_frames = extract, extract(np.zeros((1, dims)))[:0]

    def push(self, chunk: np.ndarray) -> np.ndarray:
        return self._extract(chunk) if len(chunk) else self._no_frames

    def finish(self) -> np.ndarray:
        return self._no_frames


@stored("raw-front-end")
@dataclass(frozen=True)
class RawFrontEnd:
    """Passes on frames of `dims` columns, or symbols if there is an `alphabet`, in 64 bits.

    The last symbol of the alphabet stands for every symbol above those that training saw.
    """

    dims: int
    alphabet: int = 0
    counts: bool = False  # frames must be whole numbers from 0
    titles: tuple[str, ...] = ()  # of the columns, if the training tables had a header

    @property
    def streams(self) -> tuple[int, ...]:
        return (self.dims,)

    @property
    def frame_rate(self) -> float:
        """The true rate is unknown, so frames are taken to come as fast as those of speech."""
        return 100.0

    def boundary(self, frame: int) -> float:
        return frame

    def stream(self, rate: int | None) -> FrameStream:
        if rate is not None:
            raise UsageError("a sample rate is for a model of audio, and this is of frames")
        return _RawStream(self.extract, self.dims)

    @property
    def background(self) -> None:
        return None

    def extract(self, sample: np.ndarray) -> np.ndarray:
        return self.checked(sample).copy()

    def checked(self, sample: np.ndarray) -> np.ndarray:
        """As `extract`, but the result may share the sample's memory."""
        frames = np.asarray(sample).reshape(len(sample), -1)
        if frames.shape[1] != self.dims:
            raise InputError(f"frames have {frames.shape[1]} columns, not {self.dims}")
        if self.titles and (titles := titles_of(sample)) and titles != self.titles:
            if set(titles) != set(self.titles):
                theirs, ours = ", ".join(titles), ", ".join(self.titles)
                raise InputError(f"the columns are {theirs}, and the model's are {ours}")
            frames = frames[:, [titles.index(title) for title in self.titles]]
        lowest, highest = float(frames.min()), float(frames.max())
        floats = frames.dtype.kind == "f"
        if (self.alphabet or self.counts) and (lowest < 0 or (floats and (frames % 1).any())):
            what = "symbols" if self.alphabet else "counts"
            raise InputError(f"the model reads {what}, which are whole numbers from 0")
        if not self.alphabet:
            if max(-lowest, highest) > LARGEST_VALUE:
                raise InputError(f"frames hold a value beyond {LARGEST_VALUE:g}")
            return np.ascontiguousarray(frames, np.float64)
        if highest >= self.alphabet:
            frames = np.minimum(frames.astype(np.float64), self.alphabet - 1)
        return np.ascontiguousarray(frames, np.int64)

    def variant(self, sample: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The same frames at another pace, which is all that can be assumed of them."""
        frames = self.extract(sample)
        length = max(1, round(len(frames) * rng.uniform(0.8, 1.25)))
        return frames[np.linspace(0, len(frames) - 1, length).round().astype(int)]

    def span(self, frames: np.ndarray) -> tuple[int, int]:
        return 0, len(frames)

    def locate(self, sample: np.ndarray) -> np.ndarray:
        return np.arange(len(sample), dtype=np.float64)
