"""zinnia, through the programs of Debian's zinnia-utils."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from recognizer import Corpus, Ink

_BOX = 1000


def write_characters(corpus: Corpus, path: Path, stretch: bool = False) -> Path:
    """zinnia does not normalise ink, so each sample is centred in its box, and fills it."""
    with path.open("w", encoding="utf-8") as file:
        for label, ink in zip(corpus.labels, corpus.samples, strict=True):
            assert isinstance(ink, Ink)
            points = np.concatenate(ink.strokes)[:, :2]
            centre, size = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0)
            # Stretching stops at three times, or a 1 would be all tremor.
            size = np.maximum(size, size.max() / 3 if stretch else size.max()) + 1e-9
            fitted = (_BOX * ((stroke[:, :2] - centre) / size + 0.5) for stroke in ink.strokes)
            lists = ("".join(f"({x:.0f} {y:.0f})" for x, y in stroke) for stroke in fitted)
            strokes = "".join(f"({each})" for each in lists)
            box = f"(width {_BOX})(height {_BOX})"
            print(f"(character (value {label}){box}(strokes {strokes}))", file=file)
    return path


def correct(training: Corpus, test: Corpus, stretch: bool) -> np.ndarray:
    """Whether zinnia's first answer is right, for each sample of `test`."""
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        taught = write_characters(training, Path(scratch, "training"), stretch)
        asked = write_characters(test, Path(scratch, "test"), stretch)
        subprocess.run(["zinnia_learn", taught, model], check=True, capture_output=True)
        output = subprocess.check_output(
            ["zinnia", "-n", "1", "-m", model, asked], encoding="utf-8"
        )
    answers = re.findall(r"^Answer: .*\n(\S+) ", output, re.MULTILINE)
    return np.array([answer == label for answer, label in zip(answers, test.labels, strict=True)])
