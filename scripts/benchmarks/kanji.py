"""Thousands of classes from one template each, against zinnia."""

import shutil
from collections.abc import Iterator
from functools import partial

from benchmarks.timing import COMPARISON, Setting, Timed, comparison, run
from benchmarks.versions import Version
from benchmarks.zinnia_peer import write_characters
from recognizer import load_corpus


def measure(setting: Setting) -> Iterator[str]:
    scratch, folder = setting.scratch, setting.corpora / "kanji"
    templates, handwritten = folder / "templates.jsonl", folder / "handwritten.jsonl"
    ours, earlier = Version.current(scratch), Version.earlier(setting)
    tests = load_corpus(handwritten)
    taught = write_characters(load_corpus(templates), scratch / "templates")
    asked = write_characters(tests, scratch / "asked")
    first = write_characters(tests.subset([0]), scratch / "first")

    def zinnia(timed: Timed) -> tuple[str, Timed] | None:
        return ("zinnia", timed) if shutil.which("zinnia_learn") else None

    def train(version: Version) -> float:
        return version.command("train", templates, "-o", "kanji.hmm").seconds

    def zinnia_on_one() -> float:
        """Its start-up and the mapping of its model are taken off."""
        many, one = (
            run("zinnia", "-m", "kanji", x, folder=scratch).seconds for x in (asked, first)
        )
        return (many - one) / (len(tests) - 1)

    learning = zinnia(lambda: run("zinnia_learn", taught, "kanji", folder=scratch).seconds)
    yield COMPARISON
    yield comparison(
        "`train`, 6,356 kanji",
        partial(train, ours),
        partial(train, earlier) if earlier else None,
        learning,
        1,
    )
    call = "recognize_one", "kanji.hmm", handwritten
    now, then = partial(ours.call, *call), partial(earlier.call, *call) if earlier else None
    name = "`Model.recognize`, one of them"
    yield comparison(name, now, then, zinnia(zinnia_on_one), setting.rounds)
