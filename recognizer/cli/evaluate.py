"""`recognizer evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli import options

if TYPE_CHECKING:
    from recognizer.corpus import Reading

_Connected = Annotated[
    bool, typer.Option("--connected", help="Take every label as a string of words.")
]
_Grammar = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Find sentences of this JSGF grammar.")
]


@options.with_reading
def evaluate(
    model_name: options.ModelName,
    corpora: options.Corpora,
    reading: "Reading",
    report: options.Report = None,
    force: options.Force = False,
    as_json: options.Json = False,
    reject: options.Rejects = None,
    threshold: options.Threshold = None,
    connected: _Connected = False,
    grammar: _Grammar = None,
    skip_unusable: options.SkipUnusable = False,
    jobs: options.Jobs = None,
) -> None:
    """Measure a model on labelled samples.

    A sample that cannot be scored, or whose label the model lacks, counts as wrong.
    Labels that are strings of the model's words also give a word error rate.
    """
    from recognizer import evaluation
    from recognizer.cli import figures
    from recognizer.cli.reading import reading_for
    from recognizer.corpus import load_rejects
    from recognizer.corpus.loading import read_corpus
    from recognizer.evaluation.word_errors import evaluate_strings, holds_strings
    from recognizer.model import Model

    planned = figures.planned_report(report, corpora, force)
    model = Model.load(model_name)
    reading = reading_for(model, reading)
    corpus = read_corpus(corpora, reading, skip_unusable)
    rejects = {str(path): load_rejects(path, reading=reading) for path in reject or []}
    result: evaluation.Evaluation
    if connected or grammar or holds_strings(model, corpus.labels):
        result = evaluate_strings(
            model, corpus, grammar, rejects=rejects, threshold=threshold, jobs=jobs
        )
    else:
        result = evaluation.evaluate(model, corpus, rejects=rejects, threshold=threshold, jobs=jobs)
    figures.show(result, f"{Path(model_name).name} on {figures.names(corpora)}", planned, as_json)
