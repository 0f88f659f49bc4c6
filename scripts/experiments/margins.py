"""The lead and the handicap of the MAP criterion, on held-out speakers of Speech Commands."""

from pathlib import Path
from unittest.mock import patch

import numpy as np

from recognizer import Recipe
from recognizer.training.discriminative.criteria import CRITERIA

from .common import fit, ranks, speech_commands, table

# Lead and handicap.
SETTINGS = ((2.5, 0.0), (4.0, 2.0))


def run(shared: Path, jobs: int | None) -> str:
    """Trains on half of the training split's speakers, and counts errors on the other half."""
    corpus = speech_commands(shared)[0]
    speakers = np.array(corpus.speakers)
    held = np.isin(speakers, np.unique(speakers)[::2])
    training, test = corpus.subset(np.flatnonzero(~held)), corpus.subset(np.flatnonzero(held))
    plain = Recipe.of("classic", emission="gmm")
    rows = [["ML", "", "", (ranks(fit(training, plain, jobs), test, jobs) > 0).sum()]]
    for lead, handicap in SETTINGS:
        with patch.dict(CRITERIA, map=CRITERIA["map"]._replace(lead=lead, handicap=handicap)):
            model = fit(training, Recipe.of(plain, refine="map"), jobs)
        rows.append(["MAP", lead, handicap, (ranks(model, test, jobs) > 0).sum()])
    return table(["Criterion", "Lead", "Handicap", f"Errors in {len(test):,}"], rows)
