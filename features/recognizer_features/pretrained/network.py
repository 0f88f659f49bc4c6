"""The speech network's forward pass. A live step costs numpy's calls, so they are kept few."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from recognizer_features.base.stored import stored

FRAMES_A_STEP = 2
DIMS = 160  # of a released network's frames
_FEW_ROWS = 4
# Arrays, since numpy is slower with scalars.
_ZERO, _TINY = np.zeros(1, np.float32), np.full(1, 1e-12, np.float32)


@stored("residual-block")
@dataclass(frozen=True, eq=False)
class Block:
    """A depthwise convolution over time and a perceptron, added to their input."""

    taps: np.ndarray  # (steps, width)
    ahead: int  # how many of the taps lie in the future
    expansion: np.ndarray  # (width, hidden)
    bias: np.ndarray  # (hidden,)
    contraction: np.ndarray  # (hidden, width)

    def __call__(self, steps: np.ndarray) -> np.ndarray:
        """(count, width) from (count + taps - 1, width): nothing is padded."""
        count = len(steps) - len(self.taps) + 1
        # The steps under each tap, as a view. `as_strided` would take longer than the sum.
        shape, strides = (count, *self.taps.shape), (steps.strides[0], *steps.strides)
        mixed = np.einsum(
            "ntw,tw->nw", np.ndarray(shape, steps.dtype, steps, 0, strides), self.taps
        )
        hidden = _product(normalised(mixed), self.expansion)
        hidden += self.bias
        np.maximum(hidden, _ZERO, out=hidden)
        hidden *= hidden
        added, now = _product(hidden, self.contraction), len(self.taps) - 1 - self.ahead
        added += steps[now : now + count]
        return added


@stored("speech-network")
@dataclass(frozen=True, eq=False)
class SpeechNetwork:
    """Steps of 40 ms go through the blocks, and each comes out as two frames."""

    stem: np.ndarray  # (inputs, width)
    stem_bias: np.ndarray  # (width,)
    blocks: tuple[Block, ...]
    head: np.ndarray  # (width, FRAMES_A_STEP * dims)
    head_bias: np.ndarray  # (FRAMES_A_STEP * dims,)

    @property
    def dims(self) -> int:
        return len(self.head_bias) // FRAMES_A_STEP

    @property
    def ahead(self) -> int:
        """How many steps an output waits for."""
        return sum(block.ahead for block in self.blocks)

    @property
    def context(self) -> int:
        """How many steps, before and after its own, an output depends on."""
        return sum(len(block.taps) - 1 for block in self.blocks)

    def mapped(self, convert: Callable[[np.ndarray], np.ndarray]) -> Self:
        """This network with each array converted, as to another precision."""

        def each(part: Any) -> Any:
            names = [field.name for field in fields(part) if field.type is np.ndarray]
            return replace(part, **{name: convert(getattr(part, name)) for name in names})

        return replace(each(self), blocks=tuple(map(each, self.blocks)))

    def embed(self, inputs: np.ndarray) -> np.ndarray:
        """(steps, width) from (steps, inputs)."""
        return _product(inputs, self.stem) + self.stem_bias

    def project(self, steps: np.ndarray) -> np.ndarray:
        """(FRAMES_A_STEP * steps, dims) frames of unit length, from the last block's output."""
        frames = _product(normalised(steps), self.head) + self.head_bias
        return normalised(frames.reshape(-1, self.dims))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """The frames of all but `context` of the (steps, inputs)."""
        steps = self.embed(inputs)
        for block in self.blocks:
            steps = block(steps)
        return self.project(steps)


def _product(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A live chunk's few rows go singly: for a matrix, BLAS would first copy the weights."""
    return (rows[:, None] @ weights)[:, 0] if len(rows) <= _FEW_ROWS else rows @ weights


def normalised(rows: np.ndarray) -> np.ndarray:
    """(..., width) rows, scaled to unit length."""
    return rows / np.sqrt(np.vecdot(rows, rows) + _TINY)[..., None]
