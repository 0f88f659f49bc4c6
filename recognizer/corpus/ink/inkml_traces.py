"""From the text of an InkML trace to points: channels, difference coding, scales and transforms."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from recognizer.corpus.records import check_points
from recognizer.errors import InputError

_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72, "himetric": 0.01}
# A value needs no space before it if its prefix or sign shows where it starts.
_VALUE = re.compile(
    r"""\s*+([!'"]?)\s*+([-+]?\s*+(?:\#[\dA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|[TF*?])"""
)
_ORDERS = {"!": 0, "'": 1, '"': 2}
_UNFOLLOWED = (
    "its canvas transform is not a plain affine map of X and Y; export the ink without one"
)


@dataclass(frozen=True)
class Layout:
    """Where X and Y stand among a point's values, and what brings each to a common scale.

    A `transform`, (2, 3), maps the recorded values to the canvas, and so replaces the scales.
    """

    places: tuple[int, ...] = (0, 1)
    scales: tuple[float, ...] = (1.0, 1.0)
    transform: np.ndarray | None = None

    @property
    def y_up(self) -> bool:
        return self.scales[1] < 0

    def points(self, trace: str) -> np.ndarray:
        """(points, 2) with y down."""
        values = _decode(trace, self.places)
        if self.transform is None:
            return values * self.scales
        if self.places != (0, 1) or min(self.scales) < 0:
            raise InputError(_UNFOLLOWED)
        return values @ self.transform[:, :2].T + self.transform[:, 2]


def read_transform(canvas_transform: Element) -> np.ndarray | None:
    """The (2, 3) map to the canvas, or None if it changes nothing."""
    # A second mapping, if there is one, is the inverse of the first.
    mapping = canvas_transform.find("mapping")
    if mapping is None or mapping.get("type") == "identity":
        return None
    rows = [row.split() for row in mapping.findtext("affine", "").split(",") if row.strip()]
    try:
        matrix = np.array(rows, dtype=np.float64)
    except ValueError:
        raise InputError(_UNFOLLOWED) from None
    bound = "".join(bind.get("source") or bind.get("target", "") for bind in mapping.iter("bind"))
    if matrix.shape != (2, 3) or bound not in ("", "XY", "XYXY"):
        raise InputError(_UNFOLLOWED)
    return None if (matrix == np.eye(2, 3)).all() else matrix


def read_layout(trace_format: Element, source: Element | None) -> Layout:
    channels = trace_format.findall("channel")
    if not channels:
        return Layout()
    names = [channel.get("name", "").upper() for channel in channels]
    if not {"X", "Y"} <= set(names):
        raise InputError("a traceFormat has no X and Y channels")
    places = (names.index("X"), names.index("Y"))
    return Layout(places, tuple(_scale(channels[place], source) for place in places))


def _scale(channel: Element, source: Element | None) -> float:
    """Millimetres a step, where the file says. Tablets often differ between X and Y."""
    sign = -1.0 if channel.get("orientation") == "-ve" else 1.0
    for item in () if source is None else source.iter("channelProperty"):
        if (item.get("channel"), item.get("name")) == (channel.get("name"), "resolution"):
            value = item.get("value", "")
            if re.fullmatch(r"\d{1,9}(\.\d{0,20})?", value) and float(value):
                unit = item.get("units", "").removeprefix("1/")
                return sign * _MILLIMETRES.get(unit, 1) / float(value)
    return sign * _MILLIMETRES.get(channel.get("units", ""), 1)


def _decode(text: str, places: tuple[int, ...]) -> np.ndarray:
    """(points, len(places)): the chosen channels of a trace, with differences summed up."""
    check_points(text.count(","))
    rows = [_values(point, max(places) + 1) for point in text.split(",") if point.strip()]
    return np.array([_channel([row[place] for row in rows]) for place in places]).T


def _values(point: str, count: int) -> list[tuple[str, str]]:
    """The prefix and the text of a point's first `count` values."""
    values, position = [], 0
    for _ in range(count):
        if not (match := _VALUE.match(point, position)):
            raise InputError(f"the point {point.strip()[:40]!r} lacks a number for X or Y")
        values.append((match[1], "".join(match[2].split())))
        position = match.end()
    return values


def _channel(values: list[tuple[str, str]]) -> list[float]:
    """A prefix says whether values are positions, first or second differences, until the next."""
    order = 0
    positions: list[float] = []
    position = velocity = acceleration = 0.0
    for prefix, text in values:
        order = _ORDERS.get(prefix, order)
        if text == "*":
            value = (position, velocity, acceleration)[order]
        elif text in "TF?":
            raise InputError(f"X and Y must be numbers, not {text!r}")
        else:
            value = float(int(text.replace("#", "")[:200], 16) if "#" in text else text)
        step = (value - position, value, velocity + value)[order]
        position = position + step if order else value
        velocity, acceleration = (step, step - velocity) if positions else (0.0, 0.0)
        positions.append(position)
    return positions
