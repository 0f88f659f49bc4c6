"""The size and variance floor of plain mixtures, on held-out writers of the pen digits."""

from collections import Counter
from pathlib import Path

import numpy as np

from recognizer import Recipe

from .common import fit, pen_digits, ranks, table

# Frames for each state, and the variance floor.
SETTINGS = ((2.5, 0.05), (4.0, 0.01))
FOLDS = 3


def run(shared: Path, jobs: int | None) -> str:
    """Each third of the training writers is tested on, after every second sample of the others."""
    corpus, rows = pen_digits(shared)[0], []
    writers = np.array(corpus.speakers)
    for frames, floor in SETTINGS:
        sizes = {"mixtures": 8, "frames_per_state": frames, "variance_floor": floor}
        recipe, wrong = Recipe.of("classic", emission="gmm", held_out=0, **sizes), Counter[str]()
        for fold in range(FOLDS):
            held = np.isin(writers, np.unique(writers)[fold::FOLDS])
            model = fit(corpus.subset(np.flatnonzero(~held)[::2]), recipe, jobs)
            wrong.update(writers[held][ranks(model, corpus.subset(np.flatnonzero(held)), jobs) > 0])
        rows.append([frames, floor, wrong.total(), sum(n for _, n in wrong.most_common(6))])
    heads = "Frames a state", "Floor", f"Errors in {len(corpus):,}", "Of the six worst writers"
    return table(heads, rows)
