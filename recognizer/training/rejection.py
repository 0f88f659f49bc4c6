"""Learning what to reject."""

from collections.abc import Sequence

import numpy as np

from recognizer.decoding.classifier import Classifier
from recognizer.decoding.rejection import Rejection
from recognizer.decoding.signs import SIGNS
from recognizer.extraction import Source
from recognizer.training.examples import Examples
from recognizer.training.job import Job


def fit_rejection(
    job: Job, classifier: Classifier, examples: Examples, held: bool, rejects: Sequence[Source]
) -> Rejection:
    threshold = 0.5 if job.recipe.threshold is None else job.recipe.threshold
    return Rejection(np.zeros(len(SIGNS)), -10.0, threshold)
