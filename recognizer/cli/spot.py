"""`recognizer spot`."""

import json
import logging
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognizer.cli import options
from recognizer.cli.console import complain
from recognizer.errors import InputError, UsageError
from recognizer.runtime.text import clock, printable

if TYPE_CHECKING:
    from recognizer.api.scanning import Scan
    from recognizer.corpus.annotations import Interval, Originals
    from recognizer.model import Model

logger = logging.getLogger(__name__)


@click.command()
@options.model_name
@click.argument(
    "files",
    type=options.PATH,
    nargs=-1,
    required=True,
    metavar="FILE...",
    help="Recordings, or folders of them.",
)
@options.false_alarms
@click.option(
    "--annotations",
    type=options.PATH,
    metavar="DIR",
    help="Write each recording's label file to this folder.",
)
@click.option("--format", metavar="audacity|textgrid|eaf|csv", help="The label files' format.")
@click.option(
    "--report", type=options.PATH, metavar="DIR", help="Write a page to review the hits on."
)
@click.option(
    "--checked",
    type=options.PATH,
    metavar="FILE",
    help="Learn from a review's manifest first, and write its words to the label files.",
)
@options.force
@options.as_json
@options.jobs
@options.scheduler
def spot(
    model_name: str,
    files: Sequence[Path],
    false_alarms: float,
    annotations: Path | None,
    format: str | None,
    report: Path | None,
    checked: Path | None,
    force: bool,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Find a model's words in recordings of any length, amid other talk.

    A file that cannot be used is named, and the rest are searched.
    """
    from recognizer.api.scanning import spot_files
    from recognizer.corpus.annotations import (
        Originals,
        annotation_paths,
        check_annotations,
        write_annotations,
    )
    from recognizer.corpus.annotations.review import (
        CONFIRMED,
        SPOTTED,
        review_tiers,
        uncovered,
        unmarked,
    )
    from recognizer.model import Model

    if format and annotations is None:
        raise UsageError("--format is that of the label files; give --annotations DIR too")
    model, format = Model.load(model_name), (format or "audacity").lower()
    recordings, failed = _recordings(files, as_json)
    outputs: dict[Path, Path] = {}
    if annotations is not None:
        outputs = dict(
            zip(recordings, annotation_paths(recordings, annotations, format), strict=True)
        )
        written = [CONFIRMED, SPOTTED] if checked else [SPOTTED]
        for recording, output in outputs.items():
            check_annotations(output, recording, written, format, force=force)
    if report is not None:
        from recognizer.evaluation.report.folder import check_report_folder

        check_report_folder(report, force=force)
    if not recordings:
        sys.exit(1)

    verdicts: dict[Path, list[Interval]] = {}
    if checked:
        model, verdicts = _learn(model, checked, recordings, jobs)

    began, scans, originals, unreviewed = time.monotonic(), [], Originals(), {}
    found = spot_files(model, recordings, false_alarms, jobs=jobs, scheduler=scheduler)
    with closing(found):
        for scan in found:
            scans.append(scan)
            _show(scan, as_json)
            failed |= bool(scan.error)
            if scan.error:
                continue
            own = verdicts.get(scan.path, [])
            marks = _own_marks(scan.path, originals) if report or checked else []
            unreviewed[scan.path] = unmarked(uncovered(scan.words, own), marks)
            if outputs:
                reviewed = review_tiers(scan.words, own, marks, table=format == "csv")
                output, tiers = outputs[scan.path], reviewed if checked else {SPOTTED: scan.words}
                try:
                    write_annotations(
                        output, scan.path, tiers, format, force=force, originals=originals
                    )
                except InputError as error:
                    complain(str(error))
                    failed = True
    _sum_up(scans, time.monotonic() - began)
    if report is not None:
        from recognizer.cli.figures import names
        from recognizer.evaluation.report.hits import write_hits

        title = f"{Path(model_name).name} in {names(files)}"
        page = write_hits(
            scans, unreviewed, verdicts, model.labels, report, title, searched=files, force=force
        )
        print(f"Report: {printable(str(page))}", file=sys.stderr if as_json else sys.stdout)
    if failed:
        sys.exit(1)


def _learn(
    model: "Model", manifest: Path, recordings: Sequence[Path], jobs: int | None
) -> tuple["Model", dict[Path, list["Interval"]]]:
    """The model adapted to the verdicts in `manifest`, and those verdicts by their recording."""
    from recognizer.api.spotting import check_can_spot
    from recognizer.api.training import adapt
    from recognizer.corpus import Corpus, Reading
    from recognizer.corpus.loading import gather, settle
    from recognizer.corpus.recordings import recordings_of

    check_can_spot(model)
    reading = Reading(classes=model.labels)
    entries, problems = gather([manifest], reading)
    settle(problems, skip=False)
    searched = {path.resolve(): path for path in recordings}
    verdicts = {
        searched.get(each.path.resolve(), each.path): list(each.intervals)
        for each in recordings_of(entries, [], reading)
    }
    corpus = Corpus.of(entries)
    logger.info("Learning %d confirmed and %d refused hit(s)", len(corpus), len(corpus.rejects))
    model = adapt(
        model,
        corpus.samples,
        corpus.labels,
        sources=corpus.sources,
        rejects=corpus.rejects,
        skip_unusable=True,  # A verdict that cannot be learned is still written back.
        jobs=jobs,
    )
    return model, verdicts


def _own_marks(recording: Path, originals: "Originals") -> list["Interval"]:
    from recognizer.corpus.annotations.review import own_label_file, own_marks

    try:
        return own_marks(own_label_file(recording, originals))
    except InputError as error:
        logger.warning("%s; the words that it marks may be offered again", error)
        return []


def _recordings(places: Sequence[Path], as_json: bool) -> tuple[list[Path], bool]:
    """The recordings in `places`, and whether any of those was a folder that gave none."""
    from recognizer.api.scanning import Scan
    from recognizer.corpus import find_recordings

    found, failed = [], False
    for place in places:
        try:
            found += find_recordings(place)
        except InputError as error:
            _show(Scan(place, error=str(error)), as_json)
            failed = True
    return find_recordings(*found), failed


def _show(scan: "Scan", as_json: bool) -> None:
    if scan.error:
        complain(scan.error)
    if as_json:
        result = {"error": scan.error} if scan.error else {"words": [*map(asdict, scan.words)]}
        print(json.dumps({"source": str(scan.path), **result}), flush=True)
    elif not scan.error:
        print(f"{printable(str(scan.path))}: {len(scan.words):,} found")
        for word in scan.words:
            times = f"{clock(word.start):>11} {clock(word.end):>11}"
            print(f"{times} {word.confidence:7.1%}  {printable(word.label)}")
        sys.stdout.flush()


def _sum_up(scans: list["Scan"], elapsed: float) -> None:
    if searched := [scan for scan in scans if not scan.error]:
        seconds = sum(scan.seconds for scan in searched)
        logger.info(
            "Searched %s in %s recording(s), at %s times real time: %s found",
            clock(seconds, decimals=0),
            f"{len(searched):,}",
            f"{seconds / max(elapsed, 1e-3):,.0f}",
            f"{sum(len(scan.words) for scan in searched):,}",
        )
