"""From the text of an InkML trace to points: channels, difference coding, scales and transforms."""

import math
import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from recognizer.corpus.records import check_points
from recognizer.errors import InputError

_MILLIMETRES = {
    "m": 1000,
    "cm": 10,
    "mm": 1,
    "in": 25.4,
    "pt": 25.4 / 72,
    "pc": 25.4 / 6,
    "himetric": 0.01,
}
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
    `contact` is the place of the channel that tells whether the pen touches, if there is one.
    """

    places: tuple[int, ...] = (0, 1)
    scales: tuple[float, ...] = (1.0, 1.0)
    transform: np.ndarray | None = None
    contact: int | None = None
    tip_switch: bool = False  # whether that channel is S, and not the force F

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

    def touching(self, trace: Element, count: int) -> np.ndarray:
        """(count,) whether each point of a trace is ink. The others were made in the air."""
        kind = trace.get("type", "penDown")
        if kind == "indeterminate" and self.contact is None:
            raise InputError("an indeterminate trace needs a channel S or F to tell ink from air")
        if self.contact is None or kind == "penUp" or not (self.tip_switch or kind != "penDown"):
            return np.full(count, kind != "penUp")
        down = _contact(trace.text or "", self.contact, kind == "penDown")
        # Some devices declare a tip switch that they never set.
        return down if down.any() or kind != "penDown" else ~down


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
    scales = tuple(_scale(channels[at], source) * _direction(channels[at], source) for at in places)
    # Intermittent channels follow the regular ones in each point.
    names = [channel.get("name", "").upper() for channel in trace_format.iter("channel")]
    contact = next((names.index(name) for name in "SF" if name in names), None)
    return Layout(places, scales, contact=contact, tip_switch="S" in names)


def _scale(channel: Element, source: Element | None) -> float:
    """Millimetres a step, where the file says. Tablets often differ between X and Y."""
    for item in () if source is None else source.iter("channelProperty"):
        if (item.get("channel"), item.get("name")) == (channel.get("name"), "resolution"):
            steps = _number(item.get("value", ""))
            if 1e-12 < steps < 1e12:
                unit = item.get("units", "").removeprefix("1/")
                return _MILLIMETRES.get(unit, 1) / steps
            if steps:  # Zero is how some programs say that they do not know.
                raise InputError(f"the resolution {item.get('value')!r} is not a positive number")
    return _MILLIMETRES.get(channel.get("units", ""), 1)


def _direction(channel: Element, source: Element | None) -> int:
    """1 if a channel's values grow to the right or downward, or else -1.

    A channel's mapping says how the recorded values were made from the device's. It matters only
    where the channel leaves its own orientation or units unsaid.
    """
    gain, mapping = 1.0, channel.find("mapping")
    if mapping is not None and (
        mapping.get("type", "unknown") not in ("identity", "unknown") or mapping.get("mappingRef")
    ):
        row = mapping.findtext("affine", "").replace(",", " ").split()
        gain = _number(row[0]) if len(row) == 2 else math.nan
        if abs(gain) != 1 and not channel.get("units"):
            raise InputError(
                f"the mapping of channel {channel.get('name')} changes its scale, and the channel "
                "names no units; export the ink without a mapping"
            )
    if orientation := channel.get("orientation"):
        return -1 if orientation == "-ve" else 1
    device = () if source is None or mapping is None else source.iter("channel")
    reversed_there = any(
        (each.get("name"), each.get("orientation")) == (channel.get("name"), "-ve")
        for each in device
    )
    return -1 if (gain < 0) != reversed_there else 1


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _contact(text: str, place: int, at_first: bool) -> np.ndarray:
    """(points,) whether a switch or a force is on. A value left out stays as it was."""
    values = [("!", str(int(at_first)))]
    for point in filter(str.strip, text.split(",")):
        given = _values(point, place + 1)
        prefix, value = given[place] if len(given) > place else ("", "*")
        values.append((prefix, {"T": "1", "F": "0", "?": "*"}.get(value, value)))
    return np.array(_channel(values)[1:]) > 0


def _decode(text: str, places: tuple[int, ...]) -> np.ndarray:
    """(points, len(places)): the chosen channels of a trace, with differences summed up."""
    check_points(text.count(","))
    rows, count = [], max(places) + 1
    for point in filter(str.strip, text.split(",")):
        rows.append(_values(point, count))
        if len(rows[-1]) < count:
            raise InputError(f"the point {point.strip()[:40]!r} lacks a number for X or Y")
    return np.array([_channel([row[place] for row in rows]) for place in places]).T


def _values(point: str, count: int) -> list[tuple[str, str]]:
    """The prefix and the text of a point's values, up to `count` of them."""
    values: list[tuple[str, str]] = []
    position = 0
    while len(values) < count and (match := _VALUE.match(point, position)):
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
        if not positions and (order or text == "*"):
            raise InputError("a trace must begin with explicit values, not with differences")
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
