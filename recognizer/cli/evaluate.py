"""`recognizer evaluate`."""

from pathlib import Path

from recognizer.cli import options


def evaluate(
    model_name: options.ModelName,
    corpora: options.Corpora,
    report: options.Report = None,
    as_json: options.Json = False,
    pattern: options.Pattern = None,
    y_axis: options.YAxis = None,
    reject: options.Rejects = None,
    threshold: options.Threshold = None,
    skip_unusable: options.SkipUnusable = False,
    jobs: options.Jobs = None,
) -> None:
    """Measure a model on labelled samples.

    A sample that cannot be scored, or whose label the model lacks, counts as wrong.
    """
    from recognizer import evaluation
    from recognizer.cli import figures
    from recognizer.corpus import load_corpus, load_rejects
    from recognizer.model import Model

    figures.check_report(report)
    model = Model.load(model_name)
    raw = model.kind == "frames"
    corpus = load_corpus(
        *corpora, pattern=pattern, y_axis=y_axis, raw=raw, skip_unusable=skip_unusable
    )
    rejects = {str(path): load_rejects(path, y_axis=y_axis, raw=raw) for path in reject or []}
    result = evaluation.evaluate(model, corpus, rejects=rejects, threshold=threshold, jobs=jobs)
    figures.show(result, f"{Path(model_name).name} on {figures.names(corpora)}", report, as_json)
