"""Evaluations with chosen answers, so that figures and reports are tested without a model."""

from recognizer.evaluation import Outcome
from recognizer.results import Alternative, Recognition
from recognizer_features.samples import Ink

STROKE = Ink(([[0, 0], [3, 4]],))


def answer(*labels, confidence=0.9, rejected=False):
    if not labels:
        return Recognition(None, 0.0, (), error="it is empty")
    alternatives = tuple(Alternative(x, confidence / 100**rank) for rank, x in enumerate(labels))
    return Recognition(None if rejected else labels[0], confidence, alternatives)


def outcome(truth, *labels, sample=STROKE, source="x.jsonl:1", speaker=None, known=True, **how):
    return Outcome(sample, source, truth, speaker, answer(*labels, **how), known)
