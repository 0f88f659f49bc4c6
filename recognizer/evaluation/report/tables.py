"""An evaluation as CSV files."""

from recognizer.corpus.tables.spreadsheets import csv_bytes
from recognizer.evaluation.evaluation import Evaluation


def tables(evaluation: Evaluation) -> dict[str, bytes]:
    files = {}
    files["report-samples.csv"] = csv_bytes(
        ("source", "speaker", "truth", "answer", "confidence", "correct", "rejected", "error"),
        (
            (
                *(o.source, o.speaker, o.truth, o.answer, round(o.recognition.confidence, 6)),
                int(o.correct),
                int(o.answer is not None and o.recognition.label is None),
                o.recognition.error,
            )
            for o in evaluation.outcomes
        ),
    )
    files["report-classes.csv"] = csv_bytes(
        ("number", "label", "samples", "correct", "recall", "answered", "precision"),
        (
            (
                *(number, label, recall.total, recall.hits),
                round(recall.share, 6) if recall.total else None,
                precision.total,
                round(precision.share, 6) if precision.total else None,
            )
            for number, (label, recall, precision) in enumerate(evaluation.classes, 1)
        ),
    )
    files["report-speakers.csv"] = csv_bytes(
        ("speaker", "samples", "correct", "accuracy"),
        ((name, t.total, t.hits, round(t.share, 6)) for name, t in evaluation.speakers.items()),
    )
    files["report-confusion.csv"] = csv_bytes(
        ("truth", "answer", "samples"),
        ((*pair, count) for pair, count in evaluation.pairs.most_common()),
    )
    return files
