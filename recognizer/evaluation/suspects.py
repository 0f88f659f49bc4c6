"""Finding samples that look mislabelled, by a quick cross-validation."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recognizer.api.training import train_on
from recognizer.corpus import Corpus
from recognizer.errors import InputError
from recognizer.evaluation.cross_validation import assign_folds
from recognizer.progress import track
from recognizer.recipe import Recipe

_FOLDS = 3
# Quick models are overconfident, so a label has to be all but ruled out.
_RULED_OUT = 1e-6


class Suspect(NamedTuple):
    posterior: float  # of the label that it was given
    source: str
    label: str
    resembles: str


def find_suspects(corpus: Corpus, jobs: int | None = None) -> list[Suspect]:
    """Samples that models trained without them put firmly in another class, worst first."""
    counts = Counter(corpus.labels)
    corpus = corpus.subset(i for i, label in enumerate(corpus.labels) if counts[label] >= _FOLDS)
    if len(set(corpus.labels)) < 2:
        return []
    corpus = replace(corpus, rejects=())
    copies = min(600 // len(corpus), 4)
    recipe = Recipe.of(
        emission="gmm", mixtures=2, copies=copies, held_out=0, refine="none", iterations=5
    )
    folds = assign_folds(corpus, folds=_FOLDS)
    suspects = []
    for fold in track(range(_FOLDS), "Looking for wrong labels", _FOLDS):
        model = train_on(corpus.subset(np.flatnonzero(folds != fold)), recipe, jobs=jobs)
        test = corpus.subset(np.flatnonzero(folds == fold))
        rankings = model.rank(test.samples, jobs, cache=True)
        for ranking, source, label in zip(rankings, test.sources, test.labels, strict=True):
            if not isinstance(ranking, InputError):
                own = ranking.posteriors[ranking.classes == model.labels.index(label)].sum()
                if own < _RULED_OUT and ranking.posteriors[0] > 0.9:
                    best = model.labels[ranking.classes[0]]
                    suspects.append(Suspect(float(own), source, label, best))
    return sorted(suspects)
