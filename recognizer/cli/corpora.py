"""Reading the corpus that a command was given, for training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recognizer.corpus import Corpus, Reading, load_rejects
from recognizer.corpus.loading import settle, survey
from recognizer.errors import InputError
from recognizer.runtime.workers import working
from recognizer.training.screening import screen


def read_corpus(
    paths: Sequence[Path],
    reading: Reading,
    skip_unusable: bool,
    reject_paths: Sequence[Path] = (),
) -> Corpus:
    """The corpus, or one error that lists all its problems, those found by decoding included."""
    corpus, problems = survey(paths, reading)
    if problems and not (skip_unusable and len(corpus)):
        with working() as workers:
            results = screen(corpus.samples, corpus.sources, workers)
        problems += [str(result) for result in results if isinstance(result, InputError)]
    settle(problems, skip_unusable and len(corpus) > 0)
    if reject_paths:
        rejects = load_rejects(*reject_paths, reading=reading)
        corpus = replace(corpus, rejects=(*corpus.rejects, *rejects))
    return corpus
