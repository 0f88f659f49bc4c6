"""Finding samples that look mislabelled, by what the others say of each."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recognizer.corpus import Corpus, fingerprint
from recognizer.corpus.kinds import kind_of
from recognizer.errors import InputError
from recognizer.modalities.speech.speechless import speechless_classes
from recognizer.model.extraction import Source, extract_all
from recognizer.progress import track
from recognizer.recipe import Recipe
from recognizer.runtime.workers import working
from recognizer_features.pretrained import PretrainedFrontEnd

# For speech. `scripts/defaults.py wrong-labels` compares other values.
PARTS, RIDGE, LEAD = 3, 1.0, 0.25

_FOLDS = 3
# Quick HMMs are overconfident, so a label has to be all but ruled out.
_RULED_OUT = 1e-6


class Suspect(NamedTuple):
    fit: float  # of the label that it was given; less is worse
    source: str
    label: str
    resembles: str


def find_suspects(corpus: Corpus, jobs: int | None = None) -> list[Suspect]:
    """Samples that models trained without them put firmly in another class, worst first."""
    counts = Counter(corpus.labels)
    corpus = corpus.subset(i for i, label in enumerate(corpus.labels) if counts[label] >= _FOLDS)
    if len(set(corpus.labels)) < 2:
        return []
    words = word_vectors(corpus, jobs) if kind_of(corpus.samples[0]) == "audio" else None
    return sorted(by_hmms(corpus, jobs) if words is None else by_regression(corpus, words))


def word_vectors(corpus: Corpus, jobs: int | None) -> np.ndarray | None:
    """(samples, dims): the network's frames, summed over each part of a word.

    None if the network cannot speak for the corpus: it holds sounds, or too low a sample rate.
    """
    sources = [*map(Source, corpus.samples, corpus.sources, map(fingerprint, corpus.samples))]
    if speechless_classes(sources, corpus.labels):
        return None
    frontend, vectors = PretrainedFrontEnd.load(), []
    with working(jobs) as workers:
        results = extract_all(sources, "audio", frontend, workers)
        for result in track(results, "Looking for wrong labels", len(sources)):
            if isinstance(result, InputError):
                return None
            word = result[0][slice(*frontend.span(result[0]))]
            places = PARTS * (np.arange(len(word)) + 0.5) / len(word) - 0.5
            shares = np.maximum(1 - np.abs(places - np.arange(PARTS)[:, None]), 0)
            vectors.append((shares @ word).ravel())
    directions = _unit(np.array(vectors))
    return _unit(directions - directions.mean(axis=0))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)


def by_regression(corpus: Corpus, vectors: np.ndarray) -> list[Suspect]:
    """Ridge regression, whose one fit also gives each sample's scores had it been left out."""
    names, classes = np.unique(np.array(corpus.labels, object), return_inverse=True)
    sums = np.zeros((len(names), vectors.shape[1]))
    np.add.at(sums, classes, vectors)
    solved = vectors @ np.linalg.inv(vectors.T @ vectors + RIDGE * np.eye(vectors.shape[1]))
    suspects = []
    for source, own, vector, row in zip(corpus.sources, classes, vectors, solved, strict=True):
        scores, leverage = sums @ row, vector @ row
        scores[own] -= leverage
        if (fit := (scores[own] - scores.max()) / (1 - leverage)) < -LEAD:
            suspects.append(Suspect(float(fit), source, names[own], names[scores.argmax()]))
    return suspects


def by_hmms(corpus: Corpus, jobs: int | None) -> list[Suspect]:
    # Here, so that a check of speech does not load all of training.
    from recognizer.api.training import train_on
    from recognizer.evaluation.cross_validation import assign_folds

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
    return suspects
