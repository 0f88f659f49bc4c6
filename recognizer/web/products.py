"""Hands the speech network's products to `products.js`, since numpy has no BLAS in a page."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from recognizer_features.pretrained import network

_MOST_ROWS = 256  # at once


def install(prepare: Callable[..., Callable[[int], None]]) -> None:
    """`prepare` takes a matrix, and gives what multiplies so many rows of one buffer by it."""
    prepared: dict[int, Any] = {}

    def product(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if (count := len(rows)) > _MOST_ROWS:
            parts = (rows[at : at + _MOST_ROWS] for at in range(0, count, _MOST_ROWS))
            return np.concatenate([product(part, weights) for part in parts])
        if (key := id(weights)) not in prepared:
            plain = np.ascontiguousarray(weights, np.float32)
            buffers = _buffer("rows", len(plain)), _buffer("result", plain.shape[1])
            multiply = prepare(_address(plain), *plain.shape, *map(_address, buffers), _MOST_ROWS)
            prepared[key] = multiply, *buffers, weights  # kept, so that the id stays theirs
        multiply, left, result, _ = prepared[key]
        left[:count] = rows
        multiply(count)
        return result[:count].copy()

    network._product = product


@cache
def _buffer(role: str, width: int) -> np.ndarray:
    """(_MOST_ROWS, width) at a fixed address, since finding an array's costs more than copying."""
    return np.empty((_MOST_ROWS, width), np.float32)


def _address(array: np.ndarray) -> int:
    return array.__array_interface__["data"][0]
