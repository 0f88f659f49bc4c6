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
    *,
    needs_classes: bool = True,
) -> Corpus:
    """The corpus, or one error that lists all its problems, those found by decoding included."""
    corpus, problems = Corpus.of([]), list[str]()
    if paths or needs_classes:
        corpus, problems = survey(paths, reading, needs_classes=needs_classes)
    skip = skip_unusable and bool(len(corpus) or (corpus.rejects and not needs_classes))
    if problems and not skip:
        with working() as workers:
            results = screen(corpus.samples, corpus.sources, workers)
        problems += [str(result) for result in results if isinstance(result, InputError)]
    settle(problems, skip)
    if reject_paths:
        rejects = load_rejects(*reject_paths, reading=reading)
        corpus = replace(corpus, rejects=(*corpus.rejects, *rejects))
    return corpus
