"""Thousands of classes from one template each, against zinnia."""

import shutil
from collections.abc import Iterator
from statistics import median

from benchmarks.timing import HEADER, RECOGNIZER, Setting, race, run, seconds, show
from benchmarks.zinnia_peer import write_characters
from recognizer import Model, load_corpus


def measure(setting: Setting) -> Iterator[str]:
    templates, scratch = setting.corpora / "kanji/templates.jsonl", setting.scratch
    corpus = load_corpus(templates)
    write_characters(corpus, scratch / "kanji.sexp")
    zinnia = ("zinnia_learn", scratch / "kanji.sexp", scratch / "kanji.zinnia")
    yield HEADER
    yield race(
        f"Train {len(corpus):,} kanji",
        lambda: run(*RECOGNIZER, "train", templates, "-o", scratch / "kanji.hmm", "--jobs", "1"),
        "zinnia",
        (lambda: run(*zinnia)) if shutil.which("zinnia_learn") else None,
        rounds=1,
    )
    model = Model.load(scratch / "kanji.hmm")
    samples = load_corpus(setting.corpora / "kanji/handwritten.jsonl").samples
    times = sorted(seconds(lambda ink=ink: model.recognize([ink])) for ink in samples)  # type: ignore[misc]
    slow = times[len(times) * 99 // 100]
    yield f"\nRecognising one kanji takes {show(median(times))}; 99% take at most {show(slow)}."
