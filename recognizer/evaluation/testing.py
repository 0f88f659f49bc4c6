"""Testing a model on a corpus."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.corpus import Clip, Corpus, fingerprint
from recognizer.errors import InputError
from recognizer.evaluation.evaluation import TOP, Evaluation, Outcome
from recognizer.model import Model
from recognizer.results import Recognition

logger = logging.getLogger(__name__)

CORPUS_REJECTS = "examples to reject"


def evaluate(
    model: Model,
    corpus: Corpus,
    *,
    rejects: Mapping[str, Sequence[Any]] | None = None,
    threshold: float | None = None,
    jobs: int | None = None,
) -> Evaluation:
    """Recognise every sample of `corpus`, and warn of anything that makes the figures misleading.

    `rejects` are named sets of samples that the model should refuse, besides the corpus's own.
    """
    evaluation = measure(model, corpus, rejects=rejects, threshold=threshold, jobs=jobs)
    check_outcome(evaluation)
    return evaluation


def measure(
    model: Model,
    corpus: Corpus,
    *,
    rejects: Mapping[str, Sequence[Any]] | None = None,
    threshold: float | None = None,
    jobs: int | None = None,
    cache: bool = False,
) -> Evaluation:
    """`evaluate` without the warnings, for one part of a larger test."""
    if not len(corpus):
        raise InputError("there are no samples to test on")
    answers = model.recognize(corpus.samples, TOP, threshold, jobs, cache=cache)
    known = set(model.labels)
    rows = zip(corpus.samples, corpus.sources, corpus.labels, corpus.speakers, answers, strict=True)
    outcomes = [
        Outcome(sample, source, truth, speaker, answer, truth in known)
        for sample, source, truth, speaker, answer in rows
    ]

    refusals, accepted = measure_rejects(
        corpus, rejects, lambda samples: model.recognize(samples, 1, threshold, jobs, cache=cache)
    )
    return Evaluation(outcomes, refusals, count_seen(model, outcomes), accepted)


def measure_rejects(
    corpus: Corpus,
    rejects: Mapping[str, Sequence[Any]] | None,
    recognize: Callable[[Sequence[Any]], Iterable[Recognition]],
) -> tuple[dict[str, list[Recognition]], list[Outcome]]:
    """The answers to each set of things to reject, and the outcomes of those that were accepted."""
    refusals, accepted = {}, []
    for name, samples in {CORPUS_REJECTS: corpus.rejects, **(rejects or {})}.items():
        answers = list(recognize(samples))
        # An unreadable file is not a rejection to the model's credit.
        if errors := [answer.error for answer in answers if answer.error]:
            logger.warning("%s: %d left out, such as: %s", name, len(errors), errors[0])
        if usable := [answer for answer in answers if not answer.error]:
            refusals[name] = usable
        for number, (sample, answer) in enumerate(zip(samples, answers, strict=True), 1):
            if answer.label is not None:
                file = sample.path if isinstance(sample, Clip) else sample
                source = str(file) if isinstance(file, str | Path) else f"sample {number}"
                accepted.append(Outcome(sample, source, name, None, answer))
    return refusals, accepted


def count_seen(model: Model, outcomes: Sequence[Outcome]) -> int:
    """How many of the samples that could be scored were in the model's training set."""
    prints = (fingerprint(outcome.sample) for outcome in outcomes if outcome.answer is not None)
    return int(np.isin(np.fromiter(prints, np.uint64), model.fingerprints).sum())


def check_outcome(evaluation: Evaluation) -> None:
    """Refuse a test that measured nothing, and warn of what makes another misleading."""
    if evaluation.unscored == len(evaluation.outcomes):
        raise InputError(f"{evaluation.outcomes[0].problem}; no sample could be scored")
    for caveat in evaluation.caveats:
        logger.warning("%s", caveat)
