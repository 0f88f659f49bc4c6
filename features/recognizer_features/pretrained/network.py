"""The speech network's forward pass, in operations that numpy and torch arrays share."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from recognizer_features.base.stored import stored

Array = Any  # numpy's in use, torch's in distillation
FRAMES_A_STEP = 2
_FEW_ROWS = 4


@stored("residual-block")
@dataclass(frozen=True, eq=False)
class Block:
    """A depthwise convolution over time and a perceptron, added to their input."""

    taps: Array  # (steps, width)
    ahead: int  # how many of the taps lie in the future
    expansion: Array  # (width, hidden)
    bias: Array  # (hidden,)
    contraction: Array  # (hidden, width)

    def __call__(self, steps: Array) -> Array:
        """(count, width) from (count + taps - 1, width): nothing is padded."""
        count = len(steps) - len(self.taps) + 1
        mixed = self.taps[0] * steps[:count]
        for offset in range(1, len(self.taps)):
            mixed += self.taps[offset] * steps[offset : offset + count]
        hidden = (_product(normalised(mixed), self.expansion) + self.bias).clip(0)
        now = len(self.taps) - 1 - self.ahead
        return steps[now : now + count] + _product(hidden * hidden, self.contraction)


@stored("speech-network")
@dataclass(frozen=True, eq=False)
class SpeechNetwork:
    """Steps of 40 ms go through the blocks, and each comes out as two frames."""

    stem: Array  # (inputs, width)
    stem_bias: Array  # (width,)
    blocks: tuple[Block, ...]
    head: Array  # (width, FRAMES_A_STEP * dims)
    head_bias: Array  # (FRAMES_A_STEP * dims,)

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

    def mapped(self, convert: Callable[[Array], Array]) -> Self:
        """This network with each array converted: to another precision or library."""

        def each(part: Any) -> Any:
            names = [field.name for field in fields(part) if field.type is Array]
            return replace(part, **{name: convert(getattr(part, name)) for name in names})

        return replace(each(self), blocks=tuple(map(each, self.blocks)))

    def embed(self, inputs: Array) -> Array:
        """(steps, width) from (steps, inputs)."""
        return _product(inputs, self.stem) + self.stem_bias

    def project(self, steps: Array) -> Array:
        """(FRAMES_A_STEP * steps, dims) frames of unit length, from the last block's output."""
        frames = _product(normalised(steps), self.head) + self.head_bias
        return normalised(frames.reshape(-1, self.dims))

    def __call__(self, inputs: Array) -> Array:
        """The frames of all but `context` of the (steps, inputs)."""
        steps = self.embed(inputs)
        for block in self.blocks:
            steps = block(steps)
        return self.project(steps)


def _product(rows: Array, weights: Array) -> Array:
    """A live chunk's few rows go singly: for a matrix, BLAS would first copy the weights."""
    return (rows[:, None] @ weights)[:, 0] if len(rows) <= _FEW_ROWS else rows @ weights


def normalised(rows: Array) -> Array:
    """(count, width) rows, scaled to unit length."""
    return rows * ((rows * rows).sum(-1)[:, None] + 1e-12) ** -0.5
