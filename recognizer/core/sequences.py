"""Many sequences of different lengths, packed end to end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from recognizer_features.base.precision import is_double

# A batch's scores stay in the processor's cache, yet Python's overhead is small beside its work.
BATCH_FRAMES = 6144


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence `i` is `frames[offsets[i]:offsets[i + 1]]`.

    `frames` is (total, dims) floats, or (total, streams) integer symbols; `offsets` is (n + 1,).
    Frames of 64 bits are scored in double precision, and those of 32 in single.
    """

    frames: np.ndarray
    offsets: np.ndarray

    @classmethod
    def pack(cls, arrays: Iterable[np.ndarray], *, single: bool = False) -> Self:
        """Join at least one (frames, dims) array, holding no more than one of them at a time.

        They keep the precision of the first, unless `single` is enough.
        """
        buffer, offsets, dtype = bytearray(), [0], ""
        for array in arrays:
            bytes_each = 8 if is_double(array) and not single else 4
            dtype = dtype or f"{'f' if array.dtype.kind == 'f' else 'i'}{bytes_each}"
            buffer += np.ascontiguousarray(array, dtype).data
            offsets.append(offsets[-1] + len(array))
        return cls(np.frombuffer(buffer, dtype).reshape(offsets[-1], -1), np.array(offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.frames[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def part(self, start: int, stop: int) -> Self:
        """Sequences `start` to `stop`, without copying their frames."""
        offsets = self.offsets[start : stop + 1]
        return type(self)(self.frames[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, indices: Iterable[int]) -> Self:
        return self.pack(self[index] for index in indices)

    def batches(self, frames: int = BATCH_FRAMES) -> Iterator[tuple[int, int]]:
        """Start and stop of runs of sequences, each with about `frames` frames."""
        start = 0
        while start < len(self):
            stop = int(np.searchsorted(self.offsets, self.offsets[start] + frames))
            stop = min(stop, len(self))
            yield start, stop
            start = stop
