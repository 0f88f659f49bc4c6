"""`recognizer adapt`."""

import logging
from collections.abc import Sequence
from pathlib import Path

import click

from recognizer.cli import options
from recognizer.cli.outputs import advise, check_model_output, save_model
from recognizer.cli.typed_words import Typed, with_typed_words
from recognizer.corpus.reading import Reading
from recognizer.errors import UsageError
from recognizer.runtime.text import printable

logger = logging.getLogger(__name__)


@click.command()
@options.model_name
@options.output
@options.optional_corpora
@with_typed_words
@click.option(
    "--strength",
    type=float,
    help="How many new frames each trained state is worth; less adapts more.",
    metavar="X",
)
@options.reject
@options.sound
@options.force
@options.skip_unusable
@options.jobs
@options.seed
@options.with_reading
def adapt(
    model_name: str,
    output: Path,
    reading: Reading,
    corpora: Sequence[Path],
    typed: Typed,
    strength: float | None,
    reject: Sequence[Path],
    sound: Sequence[str],
    force: bool,
    skip_unusable: bool,
    jobs: int | None,
    seed: int,
) -> None:
    """Fit a model to one person, or teach it new classes or things to reject.

    A few samples are enough, and the corpus that made the model is not needed.
    """
    from recognizer.api import training
    from recognizer.cli.corpora import read_corpus
    from recognizer.cli.reading import reading_for
    from recognizer.model import Model

    if not corpora and not reject and not typed.given:
        raise UsageError("give a corpus to learn from, --word or --reject")
    model = Model.load(model_name)
    check_model_output(output, force)
    reading = reading_for(model, reading)
    corpus = read_corpus(corpora, reading, skip_unusable, reject, needs_classes=False)
    if corpus.boundaries:
        logger.warning("adapt does not use a corpus's boundaries")
    corpus = typed.added_to(corpus)
    adapted = training.adapt(
        model,
        corpus.samples,
        corpus.labels,
        sources=corpus.sources,
        sounds=sound,
        rejects=corpus.rejects,
        strength=training.STRENGTH if strength is None else strength,
        skip_unusable=skip_unusable,
        jobs=jobs,
        seed=seed,
    )
    save_model(adapted, output, force)
    if len(corpus):
        print(f"Adapted to {adapted.counts.sum() - model.counts.sum():,} samples")
    if corpus.rejects:
        print(f"Things to reject: {len(corpus.rejects):,}")
    if added := [label for label in adapted.labels if label not in model.labels]:
        print(f"New classes: {printable(', '.join(added))}")
    advise(adapted)
    print(f"Saved {printable(str(output))}")
