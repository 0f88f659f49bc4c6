"""All that training is told about the kind of sample that it has. A modality makes the plan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.decoding.classifier import Classifier, Evidence, Search
from recognizer.decoding.metrics import SymbolMetrics
from recognizer.decoding.normaliser import Normaliser
from recognizer.decoding.prototypes import PrototypeClassifier
from recognizer.decoding.rejection import Rejection
from recognizer.model.extraction import Source
from recognizer.recipe import Recipe
from recognizer.training.examples import Examples, Trim, untrimmed
from recognizer.training.job import Job
from recognizer.training.start.draft import Draft, Start
from recognizer.training.start.lexicon import Lexicon
from recognizer.training.start.order import choose_states
from recognizer_features.frontend import FrontEnd

# Given examples, the evidence on them if the classifier never saw them (and else None), and the
# user's examples of what to reject.
FitRejection = Callable[[Job, Classifier, Examples, Evidence | None, Sequence[Source]], Rejection]
# There are no examples if only things to reject are new.
UpdateRejection = Callable[
    [Job, Classifier, Examples | None, Rejection, Sequence[Source]], Rejection
]
# Given a finished classifier, its rejection, its examples and the things to reject.
LearnMisses = Callable[
    [Job, Classifier, Rejection, Examples, Sequence[Source]], tuple[Classifier, Rejection]
]
# It returns what to call to wait for them, so that they are learned beside the HMMs.
StartPrototypes = Callable[[Job, Examples], Callable[[], PrototypeClassifier]]
AdaptPrototypes = Callable[[Job, PrototypeClassifier, Examples], PrototypeClassifier]
# Given samples, their classes, how many classes there are, and the normaliser of a model to adapt.
Normalise = Callable[
    [Recipe, Sequence[Source], np.ndarray, int, Normaliser | None], tuple[list[Source], Normaliser]
]
# Given samples, their classes and writers, all the labels, and the metrics of a model to adapt.
Measure = Callable[
    [Sequence[Source], np.ndarray, Sequence[str | None], Sequence[str], SymbolMetrics | None],
    SymbolMetrics,
]


def whole_words(job: Job, examples: Examples) -> Start:
    return Start(Draft(job, examples, choose_states=choose_states).whole_words())


@dataclass(frozen=True, eq=False)
class Plan:
    recipe: Recipe  # with every choice made
    frontend: FrontEnd
    fit_rejection: FitRejection
    # For a classifier that has learned more since: the one after a trial, or an adapted one.
    update_rejection: UpdateRejection | None = None
    learn_misses: LearnMisses | None = None  # examples that are not yet recognised
    # Finds the words in the examples better than the front end could in each one by itself.
    find_words: Callable[[Job, Examples], Examples] | None = None
    trim: Trim = untrimmed  # for each as it is extracted, so that the rest never fills the memory
    start: Callable[[Job, Examples], Start] = whole_words
    # The classes, if they are spelled in shared units, so that some need no examples.
    spelled: tuple[str, ...] = ()
    lexicon: Lexicon | None = None  # if that is what spells them
    search: Search | None = None  # finds the likely classes, if they are too many to score
    start_prototypes: StartPrototypes | None = None
    adapt_prototypes: AdaptPrototypes | None = None
    normalise: Normalise | None = None
    measure: Measure | None = None
