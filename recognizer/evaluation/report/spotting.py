"""Showing how well words were spotted: in the terminal, or as a page."""

import json
from collections.abc import Sequence
from pathlib import Path

from rich.console import Group

from recognizer.corpus.annotations.tiers import Timed
from recognizer.corpus.tables.spreadsheets import csv_bytes
from recognizer.evaluation.report.excerpts import cut_excerpts
from recognizer.evaluation.report.folder import render_page, write_folder
from recognizer.evaluation.report.relative_paths import Places
from recognizer.evaluation.report.terminal import interval_text, out_of, stacked, table
from recognizer.evaluation.report.text import percent, share_text
from recognizer.evaluation.spotting import SpottingEvaluation
from recognizer.runtime.text import clock

_LISTED, _HEARD = 5, 24
_LISTED_SETTINGS = (0.01, 0.1, 1, 10, 100)


def spotting_summary(evaluation: SpottingEvaluation) -> Group:
    total, talk, rates = evaluation.total, evaluation.talk, evaluation.rates
    where = "background" if evaluation.background else "the labelled recordings"
    recall = f"{out_of(total.recall)}; 95% interval {interval_text(total.recall)}"
    rate = f"a word and hour; {len(talk.false_alarms):,} in {clock(talk.seconds, 0)} of {where}"
    figures = [
        ("Found (recall)", share_text(total.recall), recall),
        ("Precision", share_text(total.precision), out_of(total.precision)),
        ("False alarms", f"{evaluation.rate:,.2f}", rate),
    ]
    if delay := evaluation.delay:
        note = f"the median; 95% within {delay['percentile_95']:.2f} s"
        figures.append(("Delay", f"{delay['median']:.2f} s", note))
    words = [
        (label, *each, share_text(each.recall), share_text(each.precision), f"{rates[label]:,.2f}")
        for label, each in evaluation.words.items()
    ]
    hourly = ">An hour of background" if evaluation.background else ">An hour"
    curve = [
        (f"{setting:g}", percent(found), f"{wrong:,.2f}")
        for setting, found, wrong in evaluation.curve
        if setting in (*_LISTED_SETTINGS, evaluation.setting)
    ]
    parts = [
        table(("", ">", ""), figures),
        table(
            ("Word", ">Hits", ">Misses", ">False alarms", ">Recall", ">Precision", hourly), words
        ),
        table((">--false-alarms", ">Found", ">False alarms a word and hour"), curve),
    ]
    if worst := sorted(talk.false_alarms, key=lambda alarm: alarm.setting)[:_LISTED]:
        rows = [(w.label, percent(w.confidence), clock(w.start), path) for path, w, _, _ in worst]
        parts.append(table(("Worst false alarms", ">Confidence", ">At", "In"), rows))
    return stacked(parts)


def write_spotting_report(
    evaluation: SpottingEvaluation,
    folder: str | Path,
    title: str = "Spotting",
    *,
    corpora: Sequence[str | Path] = (),
    force: bool = False,
) -> Path:
    """Write the report into `folder`, and return the path of its page.

    Files are named relative to the `corpora`, among which the background belongs.
    """
    from recognizer.evaluation.report import plots

    worst = evaluation.worst[:_HEARD]
    mistaken = evaluation.labelled.false_alarms if evaluation.background else []
    mistaken = sorted(mistaken, key=lambda alarm: alarm.setting)
    missed = [each for each in evaluation.occurrences if each.hit is None]
    moments: list[tuple[Path, Timed]] = [
        *(alarm[:2] for alarm in (*worst, *mistaken[:_HEARD])),
        *(occurrence[:2] for occurrence in missed[:_HEARD]),
    ]
    excerpts, files = cut_excerpts(moments, evaluation.lengths)
    places = Places([*evaluation.lengths, *(s.path for s in evaluation.unreadable)], corpora)

    figures = evaluation.to_json()
    files["report.json"] = f"{json.dumps(figures)}\n".encode()
    words = [{"label": label, **each} for label, each in figures["words"].items()]
    for name, rows in {"classes": words, "curve": figures["curve"]}.items():
        files[f"report-{name}.csv"] = csv_bytes([*rows[0]], ([*row.values()] for row in rows))
    files["report-curve.png"] = picture = plots.spotting_plot(evaluation)
    files["report.html"] = render_page(
        "spotting.html",
        title=title,
        evaluation=evaluation,
        picture=picture,
        worst=worst,
        mistaken=mistaken,
        missed=missed,
        heard=_HEARD,
        excerpts=dict(zip(moments, excerpts, strict=True)),
        places=places,
    )
    return write_folder(Path(folder), files, force)
