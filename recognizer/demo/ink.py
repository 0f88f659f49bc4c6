"""Synthetic ink: simple shapes, bent and slanted as different hands might draw them."""

import json
from pathlib import Path

import numpy as np

from recognizer.corpus import Corpus
from recognizer.runtime.files import atomic_write
from recognizer_features.samples import Ink

_TURN = np.linspace(0, 2 * np.pi, 24)

# The corners of each stroke, in a square from -1 to 1 with y down.
_OUTLINES: dict[str, list[list[tuple[float, float]]]] = {
    "+": [[(-1, 0), (1, 0)], [(0, -1), (0, 1)]],
    "arrow": [[(-1, 0), (1, 0)], [(0.4, -0.5), (1, 0), (0.4, 0.5)]],
    "check": [[(-1, 0.1), (-0.4, 0.9), (1, -0.9)]],
    "circle": [list(zip(-np.sin(_TURN), -np.cos(_TURN), strict=True))],
    "triangle": [[(0, -1), (-1, 0.8), (1, 0.8), (0, -1)]],
    "zigzag": [[(-1, -0.7), (-0.5, 0.7), (0, -0.7), (0.5, 0.7), (1, -0.7)]],
}
SHAPES = tuple(_OUTLINES)


def synthetic_ink(writers: int, takes: int, seed: int = 0) -> Corpus:
    """Each of `SHAPES`, drawn `takes` times by each of the writers "w01", "w02", ...

    Writers differ in size, slant, proportions and pen speed. Another seed gives other hands.
    """
    rows = []
    for number in range(1, writers + 1):
        rng = np.random.default_rng([seed, number])
        hand = rng.uniform(40, 100) * (np.eye(2) + rng.normal(0, 0.1, (2, 2)))
        spacing = rng.uniform(0.08, 0.2)
        writer = f"w{number:02}"
        for take in range(1, takes + 1):
            for shape, outline in _OUTLINES.items():
                tilt = np.eye(2) + rng.normal(0, 0.05, (2, 2))
                place = rng.uniform(180, 220, 2)
                strokes = [_trace(np.array(corners), spacing, rng) for corners in outline]
                ink = Ink(tuple((stroke @ tilt @ hand + place).round(1) for stroke in strokes))
                rows.append((ink, shape, writer, f"{shape}/{writer}_{take}"))
    return Corpus(*zip(*rows, strict=True))


def write_ink(corpus: Corpus, path: Path) -> Path:
    """Write what `synthetic_ink` gave as one JSON Lines file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        for ink, label, writer in zip(corpus.samples, corpus.labels, corpus.speakers, strict=True):
            assert isinstance(ink, Ink)
            strokes = [stroke.tolist() for stroke in ink.strokes]
            line = json.dumps({"label": label, "writer": writer, "strokes": strokes})
            file.write(f"{line}\n".encode())
    return path


def _trace(corners: np.ndarray, spacing: float, rng: np.random.Generator) -> np.ndarray:
    """(points, 2) along the (corners, 2), with a slow wobble and a fine tremor."""
    travelled = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    stops = np.linspace(0, travelled[-1], round(travelled[-1] / spacing) + 1)
    points = np.column_stack([np.interp(stops, travelled, axis) for axis in corners.T])
    wobble = 0.06 * np.sin(stops[:, None] * rng.uniform(1, 3, 2) + rng.uniform(0, 2 * np.pi, 2))
    return points + wobble + rng.normal(0, 0.006, points.shape)
