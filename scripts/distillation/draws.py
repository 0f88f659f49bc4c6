"""Random numbers, one for each of `count` scenes: (count, 1) unless a docstring says otherwise."""

import torch
from torch import Tensor
from torch.nn import functional


def between(count: int, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(count, 1)


def chance(count: int, share: float) -> Tensor:
    return torch.rand(count, 1) < share


def pick(count: int, bank: Tensor) -> Tensor:
    """(count, ...) rows of `bank`."""
    return torch.stack([bank[row] for row in torch.randint(len(bank), (count,)).tolist()])


def wander(count: int, knots: int, length: int) -> Tensor:
    """(count, length) straight lines between normal values."""
    values = torch.randn(count, 1, knots)
    return functional.interpolate(values, length, mode="linear", align_corners=True)[:, 0]


def unit_power(sounds: Tensor) -> Tensor:
    """(count, samples), each with a mean square of 1."""
    return sounds / (sounds.square().mean(1, keepdim=True).sqrt() + 1e-6)
