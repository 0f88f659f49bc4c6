"""The page on which people review what was spotted, and save their verdicts as a manifest."""

import base64
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files as package_files
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from recognizer.api.scanning import Scan
from recognizer.corpus.annotations import Interval
from recognizer.corpus.annotations.review import doubts_first
from recognizer.corpus.tables.spreadsheets import csv_bytes, spreadsheet_text
from recognizer.evaluation.report.excerpts import cut_excerpts, excerpt_span
from recognizer.evaluation.report.folder import render_page, write_folder
from recognizer.evaluation.report.relative_paths import Places
from recognizer.results import Detection
from recognizer.runtime.text import printable

_MOST_HITS = 1_000  # on the page, each with about 80 kB of sound and picture
_STATIC = package_files("recognizer.runtime.web") / "static"


def write_hits(
    scans: Sequence[Scan],
    unreviewed: Mapping[Path, Sequence[Detection]],
    verdicts: Mapping[Path, Sequence[Interval]],
    labels: Sequence[str],
    folder: Path,
    title: str,
    *,
    searched: Sequence[Path] = (),
    force: bool = False,
) -> Path:
    """Write the page of the `unreviewed` hits of `scans` into `folder`, and return its path.

    Its manifest will begin with the `verdicts` of earlier rounds. Files are named relative to the
    folder that holds all that was `searched`.
    """
    seconds = {scan.path: scan.seconds for scan in scans}
    places, shown = Places([*seconds, *verdicts], searched), _most_doubtful(unreviewed)
    excerpts, files = cut_excerpts(shown, seconds)

    def place(path: Path) -> dict[str, Any]:
        root, file = places.parts(path)
        return {"root": places.roots.index(root), "file": printable(file)}

    def stretch(word: Interval | Detection) -> dict[str, Any]:
        return {"label": printable(word.label), "start": word.start, "end": word.end}

    hits = [
        {"id": excerpt.name, "excerpt": excerpt.name, "source": printable(places.name(path))}
        | dict(zip(("from", "to"), excerpt_span(word, seconds[path]), strict=True))
        | {**place(path), **stretch(word), "confidence": word.confidence, "verdict": None}
        for (path, word), excerpt in zip(shown, excerpts, strict=True)
        if excerpt
    ]
    data = {
        "hits": hits,
        "earlier": [place(x) | {"verdict": stretch(v)} for x in verdicts for v in verdicts[x]],
        "cells": [(label, spreadsheet_text(label)) for label in map(printable, labels)],
        "identity": hashlib.sha256(json.dumps(hits).encode()).hexdigest()[:16],
    }
    rows = [
        (places.name(scan.path), w.label, w.start, w.end, round(w.confidence, 6), w.score)
        for scan in scans
        for w in scan.words
    ]
    header, script = ("source", "word", "start", "end", "confidence", "score"), _script()
    files["report-hits.csv"] = csv_bytes(header, rows)
    files["report.html"] = render_page(
        "hits.html",
        title=title,
        scans=scans,
        count=len(rows),
        settled=len(rows) - sum(map(len, unreviewed.values())),
        places=places,
        data=data,
        style="".join((_STATIC / name).read_text("utf-8") for name in ("base.css", "review.css")),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return write_folder(folder, files, force)


def _most_doubtful(hits: Mapping[Path, Sequence[Detection]]) -> list[tuple[Path, Detection]]:
    """As many as the page holds, shared evenly among the words."""

    def by_doubt(hit: tuple[Path, Detection]) -> float:
        return doubts_first(hit[1])

    by_word = defaultdict(list)
    for hit in sorted(((path, word) for path in hits for word in hits[path]), key=by_doubt):
        by_word[hit[1].label].append(hit)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_word.values())))
    return sorted(islice(in_turn, _MOST_HITS), key=by_doubt)


def _script() -> str:
    """The page's modules as one, since a page that is opened from a file may import nothing."""
    shared = (_STATIC / f"{name}.js" for name in ("dom", "keyboard", "ask", "review"))
    modules = *shared, package_files(__package__) / "templates/hits.js"
    return re.sub(r"(?m)^import [^;]*;\n", "", "".join(x.read_text("utf-8") for x in modules))
