"""Short tables for the terminal. Users' text goes in as `Text`, which is never read as markup."""

from collections.abc import Iterable, Sequence

from rich.console import Group
from rich.table import Table
from rich.text import Text

from recognizer.evaluation.comparison import Comparison
from recognizer.evaluation.evaluation import Evaluation, rejections
from recognizer.evaluation.report.text import percent
from recognizer.evaluation.statistics import Tally
from recognizer.evaluation.word_errors import StringEvaluation
from recognizer.runtime.text import printable

_MOST_PAIRS = 5
_MOST_SPEAKERS = 12


def summary(evaluation: Evaluation) -> Group:
    right, accepted = evaluation.tally, evaluation.accepted
    rows = [
        ("Accuracy", percent(right.share), f"{out_of(right)}; 95% interval {interval_text(right)}"),
        ("Top 5", percent(evaluation.top5), ""),
        (
            "Rejected",
            percent(evaluation.rejected),
            f"{percent(accepted.share)} of the rest are right" if accepted.total else "",
        ),
        ("Calibration error", f"{evaluation.reliability.error:.3f}", ""),
    ]
    if isinstance(evaluation, StringEvaluation):
        errors = evaluation.word_errors
        rows.insert(0, ("Word error rate", percent(errors.rate), str(errors)))
    for name, answers in evaluation.rejects.items():
        refused = rejections(answers)
        rows.append(("Rightly rejected", percent(refused.share), f"{out_of(refused)} in {name}"))
    parts = [table(("", ">", ""), rows)]

    if pairs := evaluation.confused_pairs[:_MOST_PAIRS]:
        parts.append(table(("Truth", "Taken for", ">Times"), pairs))
    speakers = sorted(evaluation.speakers.items(), key=lambda item: item[1].share)
    if len(speakers) > 1:
        heading = "Person"
        if len(speakers) > _MOST_SPEAKERS:
            heading, speakers = f"Hardest of {len(speakers):,} people", speakers[:_MOST_PAIRS]
        rows = [(name, percent(right.share), out_of(right)) for name, right in speakers]
        parts.append(table((heading, ">Accuracy", ">Right"), rows))
    return stacked(parts)


def comparison_summary(comparison: Comparison) -> Group:
    rows = [
        (
            trial.name,
            percent(trial.evaluation.accuracy),
            interval_text(trial.evaluation.tally),
            f"+{trial.gained} -{trial.lost}" if number else "",
            f"{trial.p_value:.2g}" if number else "",
            f"{trial.train_seconds:.1f} s",
            f"{trial.test_seconds:.1f} s",
        )
        for number, trial in enumerate(comparison.trials)
    ]
    headings = ("Variant", ">Accuracy", ">95% interval", ">Change", ">p", ">Train", ">Test")
    note = (
        "Change: samples won and lost against the first variant. p: exact McNemar test.\n"
        "The first variant's times include start-up and features that later ones may reuse."
    )
    return stacked([table(headings, rows), Text(note, style="dim")])


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A heading that starts with ">" sets its column to the right."""
    titles = [heading.removeprefix(">") for heading in headings]
    result = Table(box=None, pad_edge=False, show_header=any(titles))
    for heading, title in zip(headings, titles, strict=True):
        result.add_column(title, justify="left" if heading == title else "right", overflow="fold")
    for row in rows:
        result.add_row(*(Text(printable(str(cell))) for cell in row))
    return result


def stacked(parts: Sequence[Table | Text]) -> Group:
    """`parts`, with a blank line between them."""
    return Group(*[piece for part in parts for piece in (Text(), part)][1:])


def interval_text(right: Tally) -> str:
    return "-".join(map(percent, right.interval)).replace("%-", "-")


def out_of(right: Tally) -> str:
    return f"{right.hits:,} of {right.total:,}"
