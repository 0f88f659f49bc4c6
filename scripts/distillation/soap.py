"""SOAP (Vyas et al., 2024): Adam in the eigenbases of each weight matrix's gradients.

It needs far fewer passes than Adam, and passes are what a processor without a GPU is short of.
"""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _MEMORY = 0.92, 0.99
_STEPS_A_BASIS = 25
_SMALLEST_ROTATED = 32  # biases and taps get plain Adam
_WEIGHT_DECAY = 0.03


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[torch.Tensor]) -> None:
        super().__init__(parameters, {})

    @torch.no_grad()
    def update(self, step: int, rate: float) -> None:
        """Take step number `step`, counted from 1, at the learning `rate`."""
        for weights in self.param_groups[0]["params"]:
            state, gradient = self.state[weights], weights.grad
            if not state:
                state.update(mean=torch.zeros_like(weights), square=torch.zeros_like(weights))
            rotated = weights.ndim == 2 and min(weights.shape) >= _SMALLEST_ROTATED
            if rotated:
                _follow_bases(state, gradient, step)
                gradient = state["left"].T @ gradient @ state["right"]
            state["mean"].lerp_(gradient, 1 - _MOMENTUM)
            state["square"].lerp_(gradient * gradient, 1 - _MEMORY)
            change = state["mean"] / (state["square"].sqrt() + 1e-12)
            if rotated:
                change = state["left"] @ change @ state["right"].T
                weights.mul_(1 - rate * _WEIGHT_DECAY)
            weights.sub_(change, alpha=rate * (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step))


def _follow_bases(state: dict[str, Any], gradient: torch.Tensor, step: int) -> None:
    if step == 1:
        state["rows"], state["columns"] = gradient @ gradient.T, gradient.T @ gradient
    elif step % 2:
        state["rows"].addmm_(gradient, gradient.T, beta=0.97, alpha=0.03)
        state["columns"].addmm_(gradient.T, gradient, beta=0.97, alpha=0.03)
    if step in (1, 5, 11) or step % _STEPS_A_BASIS == 0:
        left, right = (torch.linalg.eigh(state[side])[1] for side in ("rows", "columns"))
        if step > 1:
            turn_left, turn_right = left.T @ state["left"], state["right"].T @ right
            state["mean"] = turn_left @ state["mean"] @ turn_right
            state["square"] = turn_left**2 @ state["square"] @ turn_right**2
        state["left"], state["right"] = left, right
