"""What strings of spoken words and of written symbols have in common."""

from pathlib import Path

import numpy as np

from recognizer.decoding.classifier import softmax
from recognizer.errors import UsageError
from recognizer.model import Model
from recognizer.results import Alternative
from recognizer.search.grammar import Grammar

MOST_ALTERNATIVES = 20


def check_top(top: int) -> None:
    if not 1 <= top <= MOST_ALTERNATIVES:
        raise UsageError(f"top must be from 1 to {MOST_ALTERNATIVES} for strings, not {top}")


def as_grammar(grammar: Grammar | str | Path | None, model: Model) -> Grammar:
    """What a stream of `model` follows. Streams can share it, so that a file is read once."""
    model = model.without_sounds
    if grammar is None:
        return Grammar.loop(model.labels)
    if not isinstance(grammar, Grammar):
        return Grammar.read(grammar, model.labels)
    if grammar.labels != model.labels:
        raise UsageError("the grammar was made for the labels of another model")
    return grammar


def alternatives(text: str, confidence: float, rivals: dict[str, float]) -> tuple[Alternative, ...]:
    """`text`, and then the `rivals`, which share the doubt about it by their log scores."""
    listed = [Alternative(text, confidence)]
    if rivals:
        shares = softmax(np.array([*rivals.values()])) * min(confidence, 1 - confidence)
        listed += map(Alternative, rivals, shares.tolist())
    return tuple(listed)
