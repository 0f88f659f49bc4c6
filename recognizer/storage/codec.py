"""Stored dataclasses as JSON and a list of arrays. Decoding builds only registered types."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from recognizer_features.base.stored import STORED_NAMES, STORED_TYPES


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON for `value`. Its arrays, little-endian, are appended to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        arrays.append(np.ascontiguousarray(value, value.dtype.newbyteorder("<")))
        return {"array": len(arrays) - 1, "dtype": arrays[-1].dtype.str, "shape": value.shape}
    if isinstance(value, tuple | list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"dict": {key: encode(item, arrays) for key, item in value.items()}}
    renamed = STORED_NAMES[type(value)]
    members = {
        renamed.get(f.name, f.name): encode(getattr(value, f.name), arrays) for f in fields(value)
    }
    tag = next((name for name, cls in STORED_TYPES.items() if cls is type(value)), None)
    return {"type": tag, "fields": members} if tag else {"dict": members}


def decode(node: Any, read_array: Callable[[int], bytes]) -> Any:
    """The inverse of `encode`; `read_array` gives the bytes of an array by its number."""
    if isinstance(node, list):
        return tuple(decode(item, read_array) for item in node)
    if not isinstance(node, dict):
        return node
    if "float" in node:
        return float(node["float"])
    if "array" in node:
        dtype = np.dtype(node["dtype"])
        if dtype.kind not in "biuf":
            raise ValueError(f"arrays hold numbers, not {dtype}")
        array = np.frombuffer(read_array(node["array"]), dtype).reshape(node["shape"])
        return array.astype(dtype.newbyteorder("="))
    if "dict" in node:
        return {key: decode(item, read_array) for key, item in node["dict"].items()}
    members = {name: decode(item, read_array) for name, item in node["fields"].items()}
    return _build(STORED_TYPES[node["type"]], members)


def _build(cls: Any, members: dict[str, Any]) -> Any:
    declared = {STORED_NAMES[cls].get(f.name, f.name): f for f in fields(cls)}
    values = {}
    for name, value in members.items():
        field = declared[name]
        # A plain dictionary has no tag, so the field's annotation says what it is.
        untagged = isinstance(value, dict) and field.type in STORED_NAMES
        values[field.name] = _build(field.type, value) if untagged else value
    return cls(**values)
