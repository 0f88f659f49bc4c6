"""The page on which people hear what was spotted, and save their verdicts as a manifest."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files as package_files
from itertools import chain, islice, zip_longest
from pathlib import Path

from recognizer.api.scanning import Scan
from recognizer.corpus.records import REJECT
from recognizer.corpus.tables.spreadsheets import csv_bytes, spreadsheet_text
from recognizer.evaluation.report.excerpts import cut_excerpts
from recognizer.evaluation.report.folder import render_page, write_folder
from recognizer.evaluation.report.relative_paths import Places
from recognizer.results import Detection
from recognizer.runtime.text import printable

_MOST_HITS = 1_000  # on the page, each with about 80 kB of sound and picture


def write_hits(
    scans: Sequence[Scan],
    labels: Sequence[str],
    folder: str | Path,
    title: str = "Hits",
    *,
    searched: Sequence[str | Path] = (),
    force: bool = False,
) -> Path:
    """Write the page of `scans` into `folder`, and return its path.

    Files are named relative to the folder that holds all that was `searched`.
    """
    places = Places([scan.path for scan in scans], searched)
    found = [(scan.path, word) for scan in scans for word in scan.words]
    by_word: dict[str, list[tuple[Path, Detection]]] = {label: [] for label in labels}
    for path, word in sorted(found, key=lambda hit: -hit[1].score):
        by_word[word.label].append((path, word))
    # Every word's best hit comes before any second best.
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_word.values())))
    shown = list(islice(in_turn, _MOST_HITS))
    excerpts, files = cut_excerpts(shown, {scan.path: scan.seconds for scan in scans})

    files["report-hits.csv"] = table = csv_bytes(
        ("source", "word", "start", "end", "confidence", "score"),
        (
            (places.name(path), w.label, w.start, w.end, round(w.confidence, 6), w.score)
            for path, w in found
        ),
    )
    script = package_files(__package__).joinpath("templates/hits.js").read_text(encoding="utf-8")
    files["report.html"] = render_page(
        "hits.html",
        title=title,
        scans=scans,
        count=len(found),
        by_word=by_word,
        excerpts=dict(zip(shown, excerpts, strict=True)),
        places=places,
        cells={label: spreadsheet_text(printable(label)) for label in labels},
        reject=REJECT,
        identity=hashlib.sha256(table).hexdigest()[:16],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return write_folder(Path(folder), files, force)
