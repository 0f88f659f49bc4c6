"""`recognizer evaluate`."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognizer.cli import options
from recognizer.errors import InputError, UsageError

if TYPE_CHECKING:
    from recognizer.corpus import Reading

logger = logging.getLogger(__name__)


@click.command()
@options.model_name
@options.corpora
@options.report
@options.force
@options.as_json
@options.reject
@options.threshold
@click.option("--connected", is_flag=True, help="Take every label as a string of words.")
@click.option(
    "--grammar", type=options.PATH, metavar="FILE", help="Find sentences of this JSGF grammar."
)
@options.right_to_left
@click.option(
    "--by-time/--by-sample",
    default=None,
    help="Spot the words in whole recordings, or recognise each labelled stretch by itself.",
)
@click.option(
    "--background",
    type=options.PATH,
    multiple=True,
    metavar="PATH",
    help="Talk without the words, to count false alarms in.",
)
@click.option(
    "--false-alarms",
    type=float,
    metavar="N",
    help="The setting to spot at; by default 0.5 an hour.",
)
@options.skip_unusable
@options.jobs
@options.with_reading
def evaluate(
    model_name: str,
    corpora: Sequence[Path],
    reading: "Reading",
    report: Path | None,
    force: bool,
    as_json: bool,
    reject: Sequence[Path],
    threshold: float | None,
    connected: bool,
    grammar: Path | None,
    right_to_left: bool,
    by_time: bool | None,
    background: Sequence[Path],
    false_alarms: float | None,
    skip_unusable: bool,
    jobs: int | None,
) -> None:
    """Measure a model on labelled samples.

    A sample that cannot be scored, or whose label the model lacks, counts as wrong.
    Labels that are strings of the model's words also give a word error rate.
    Recordings with label files, and any corpus with --background, are searched and scored by time.
    """
    from recognizer.runtime.workers import keeping_workers

    click.get_current_context().with_resource(keeping_workers(jobs))

    from recognizer import evaluation
    from recognizer.api.spotting import FALSE_ALARMS, check_can_spot
    from recognizer.cli import figures
    from recognizer.cli.reading import reading_for
    from recognizer.corpus import Corpus, load_rejects
    from recognizer.corpus.loading import ONLY_REJECTS, gather, settle
    from recognizer.corpus.recordings import has_label_files, recordings_of
    from recognizer.evaluation.word_errors import evaluate_strings, holds_strings
    from recognizer.model import Model

    connected = connected or right_to_left
    for_time = by_time or background or false_alarms is not None
    for_samples = by_time is False or reject or threshold is not None or connected or grammar
    if for_time and for_samples:
        raise UsageError(
            "--by-time, --background and --false-alarms score spotting, so they do not go with"
            " --by-sample, --reject, --threshold, --connected or --grammar"
        )
    planned = figures.planned_report(report, [*corpora, *background], force)
    model = Model.load(model_name)
    if for_time:
        check_can_spot(model)
    reading = reading_for(model, reading)
    entries, problems = gather(corpora, reading)
    corpus = Corpus.of(entries)
    settle(problems, skip_unusable and bool(entries))
    strings = connected or grammar or holds_strings(model, corpus.labels)
    may_spot = not (for_samples or strings) and model.can_spot

    result: evaluation.Evaluation | evaluation.SpottingEvaluation
    if for_time or (may_spot and has_label_files(entries, corpora)):
        result = evaluation.evaluate_spotting(
            model,
            recordings_of(entries, corpora, reading),
            background,
            FALSE_ALARMS if false_alarms is None else false_alarms,
            # Any other word of the model has just been relabelled as something to reject.
            words=corpus.labels if reading.only else None,
            jobs=jobs,
        )
    elif not len(corpus):
        raise InputError(ONLY_REJECTS)
    else:
        rejects = {str(path): load_rejects(path, reading=reading) for path in reject}
        in_strings = partial(evaluate_strings, grammar=grammar, right_to_left=right_to_left)
        measure = in_strings if strings else evaluation.evaluate
        result = measure(model, corpus, rejects=rejects, threshold=threshold, jobs=jobs)
        if may_spot and set(corpus.labels) - set(model.labels):
            logger.info("With --by-time, other words count only where they raise a false alarm")
    figures.show(result, f"{Path(model_name).name} on {figures.names(corpora)}", planned, as_json)
