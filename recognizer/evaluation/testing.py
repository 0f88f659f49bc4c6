"""Testing a model on a corpus."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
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

Recognize = Callable[[Sequence[Any]], Iterable[Recognition]]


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
    recognize = partial(model.recognize, top=TOP, threshold=threshold, jobs=jobs)
    return checked(measure(model, corpus, recognize, rejects))


def measure(
    model: Model,
    corpus: Corpus,
    recognize: Recognize,
    rejects: Mapping[str, Sequence[Any]] | None = None,
) -> Evaluation:
    """`evaluate` without the warnings, with the answers that `recognize` gives for `model`."""
    if not len(corpus):
        raise InputError("there are no samples to test on")
    answers, known = recognize(corpus.samples), set(model.labels)
    rows = zip(corpus.samples, corpus.sources, corpus.labels, corpus.speakers, answers, strict=True)
    outcomes = [
        Outcome(sample, source, truth, speaker, answer, truth in known)
        for sample, source, truth, speaker, answer in rows
    ]
    prints = (fingerprint(outcome.sample) for outcome in outcomes if outcome.answer is not None)
    seen = int(np.isin(np.fromiter(prints, np.uint64), model.fingerprints).sum())
    refusals, accepted = _rejects({CORPUS_REJECTS: corpus.rejects, **(rejects or {})}, recognize)
    return Evaluation(outcomes, refusals, seen, accepted)


def _rejects(
    sets: Mapping[str, Sequence[Any]], recognize: Recognize
) -> tuple[dict[str, list[Recognition]], list[Outcome]]:
    """The answers to each set of things to reject, and the outcomes of those that were accepted."""
    refusals, accepted = {}, []
    for name, samples in sets.items():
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


def checked(evaluation: Evaluation) -> Evaluation:
    """Refuse a test that measured nothing, and warn of what makes another misleading."""
    if evaluation.unscored == len(evaluation.outcomes):
        raise InputError(f"{evaluation.outcomes[0].problem}; no sample could be scored")
    for caveat in evaluation.caveats:
        logger.warning("%s", caveat)
    return evaluation
