"""Reading the corpus that a command was given, for training."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recognizer.corpus import Corpus, load_rejects
from recognizer.corpus.loading import survey
from recognizer.errors import InputError
from recognizer.runtime.workers import working
from recognizer.training.screening import screen

logger = logging.getLogger(__name__)


def read_corpus(
    paths: Sequence[Path],
    pattern: str | None,
    y_axis: str | None,
    raw: bool,
    skip_unusable: bool,
    reject_paths: Sequence[Path] = (),
) -> Corpus:
    """The corpus, or one error that lists all its problems, those found by decoding included."""
    corpus, problems = survey(paths, pattern=pattern, y_axis=y_axis, raw=raw)
    if problems and not (skip_unusable and len(corpus)):
        with working() as workers:
            results = screen(corpus.samples, corpus.sources, workers)
        problems += [str(result) for result in results if isinstance(result, InputError)]
        raise InputError("\n".join(problems))
    for problem in problems:
        logger.warning("skipped %s", problem)
    if reject_paths:
        rejects = load_rejects(*reject_paths, y_axis=y_axis, raw=raw)
        corpus = replace(corpus, rejects=(*corpus.rejects, *rejects))
    return corpus
