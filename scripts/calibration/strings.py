"""Choosing how far the words of a string vouch for each other, on AN4's training half."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from measurements import an4
from measurements.connected_words import DIGITS
from measurements.homes import RATE

from recognizer import Audio, Model, load_corpus, load_sample, transcribe
from recognizer.api.spotting import verification_of
from recognizer.api.training import train_on
from recognizer.evaluation.word_errors import word_errors
from recognizer.search.calibrator import Calibrator

_FLUENCIES, _PRIORS = (3.0, 4.0, 5.0), (0.0, 3.0)
_SHARES = np.array([1, 0.5, 0.5, 0.5])  # of the fluency, for each detector
_TALK_MINUTES = 8


def choose(
    corpora: Path, an4_folder: Path, talk: np.ndarray, calibrator: Calibrator
) -> Iterator[tuple[Calibrator, list[int]]]:
    """Each that it tries, with its errors; and last, the one that has the fewest.

    They are counted in fluent digits, in the same with three digits untaught, and in `talk`.
    """
    digits = load_corpus(corpora / "fsdd/train.csv")
    digits = digits.subset(range(0, len(digits), 27))
    every = train_on(digits)
    most = train_on(digits.subset(i for i, d in enumerate(digits.labels) if d not in "158"))
    half, tried = an4.half(an4_folder, "train"), []
    strings = [
        (load_sample(clip), [str(DIGITS.index(word)) for word in text.split()])
        for clip, text in zip(half.samples, half.labels, strict=True)
        if set(text.split()) <= set(DIGITS)
    ]
    others = [(Audio(talk[: _TALK_MINUTES * 60 * RATE], RATE), list[str]())]
    for fluency, prior in product(_FLUENCIES, _PRIORS):
        each = replace(calibrator, fluency=fluency * _SHARES, string_prior=prior)
        tests = (every, strings), (most, strings[::3]), (every, others)
        tried.append((each, [_errors(model, each, said) for model, said in tests]))
        yield tried[-1]
    yield min(tried, key=lambda row: sum(row[1]))


def _errors(model: Model, calibrator: Calibrator, said: Sequence[tuple[Any, list[str]]]) -> int:
    model, total = (
        replace(model, rejection=replace(verification_of(model), calibrator=calibrator)),
        0,
    )
    for audio, words in said:
        heard = [word.label for word in transcribe(model, audio).words]
        total += sum(word_errors([word for word in words if word in model.labels], heard)[1:])
    return total
