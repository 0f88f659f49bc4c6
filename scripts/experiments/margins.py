"""The constants of discriminative training, on held-out speakers of Speech Commands."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from recognizer import Recipe
from recognizer.decoding.classifier import Classifier
from recognizer.hmm.hmm_set import HmmSet
from recognizer.training import pipeline, stages
from recognizer.training.discriminative import refine
from recognizer.training.discriminative.competitors import find_competitors, mean_scores
from recognizer.training.discriminative.criteria import CRITERIA
from recognizer.training.examples import Examples
from recognizer.training.job import Job

from .common import fit, speech_commands, table

FOLDS = 3
FIRST, LAST = 7, 12  # the iterations after which errors are counted
# Criterion, lead, handicap, weight of a whole sample, and steps averaged.
SETTINGS = (
    ("map", 4, 2, 1, 1),
    ("map", 4, 2, 1, 3),
    ("map", 4, 2, 0.25, 3),
    ("map", 4, 1, 0.25, 3),
    ("mce", 4, 2, 1, 1),
    ("mce", 4, 2, 0.25, 3),
    ("mmi", 5, 2, 1, 1),
    ("mmi", 5, 2, 1, 3),
)


def run(shared: Path, jobs: int | None) -> str:
    """Each third of the training split's speakers is tested on, after training on the others."""
    corpus, folds = speech_commands(shared)[0], []

    def measure(job: Job, classifier: Classifier, kept: Examples, held: Examples, _: int) -> object:
        if held:
            folds.append(_errors(job, classifier, kept, held))
        return refine.Refined(classifier.hmms)

    for fold in range(FOLDS):
        third = np.unique(np.array(corpus.speakers))[fold::FOLDS]
        with (
            patch.object(pipeline, "hold_out", lambda _, who, *__, t=third: np.isin(who, t)),
            patch.object(stages, "refine", measure),
        ):
            fit(corpus, Recipe.of("classic", emission="gmm", refine="map"), jobs)
    names = [("ML", "", "", "", ""), *SETTINGS]
    rows = [[*name, *errors] for name, errors in zip(names, np.sum(folds, axis=0), strict=True)]
    heads = "Criterion", "Lead", "Handicap", "Whole sample", "Averaged"
    return table([*heads, *range(FIRST, LAST + 1)], rows)


def _errors(job: Job, classifier: Classifier, kept: Examples, held: Examples) -> list[list[int]]:
    batches = find_competitors(classifier, held, len(job.labels), job.workers)

    def errors(hmms: HmmSet) -> int:
        scores = np.vstack([mean_scores(batch, hmms, False) for batch in batches])
        return int((scores.argmax(axis=1) > 0).sum())

    rows = [[errors(classifier.hmms)] * (LAST - FIRST + 1)]
    for name, lead, handicap, steepest, averaged in SETTINGS:
        criterion = CRITERIA[name]._replace(lead=lead, handicap=handicap, steepest=steepest)
        own = replace(job, recipe=replace(job.recipe, refine=name))
        with (
            patch.dict(CRITERIA, {name: criterion}),
            patch.object(refine, "_AVERAGED_STEPS", averaged),
        ):
            steps = refine.descend(own, classifier, kept, [])
            rows.append([errors(hmms) for hmms in islice(steps, FIRST - 1, LAST)])
    return rows
