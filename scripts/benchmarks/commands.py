"""Every command as a whole process, against an earlier commit and a peer if there are any."""

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.inputs import Inputs
from benchmarks.timing import COMPARISON, Setting, Timed, comparison, run, show, spread
from benchmarks.versions import Version
from benchmarks.zinnia_peer import write_characters
from recognizer import load_corpus, load_sample
from recognizer.corpus import Corpus

_PROGRAM = sys.executable, Path(__file__).with_name("hmmlearn_program.py")
_Peer = tuple[str, Timed]


def measure(setting: Setting) -> Iterator[str]:
    data, scratch = Inputs(setting), setting.scratch
    ours, earlier = Version.current(scratch), Version.earlier(setting)
    ours.command("demo")

    def row(name: str, *line: object, peer: _Peer | None = None) -> str:
        def timed(version: Version) -> Timed:
            return lambda: version.command(*line).seconds

        then = timed(earlier) if earlier else None
        return comparison(name, timed(ours), then, peer, setting.rounds)

    def program(*line: object) -> _Peer:
        return "librosa + hmmlearn", lambda: run(*_PROGRAM, *line, folder=scratch).seconds

    def zinnia(*line: object) -> _Peer | None:
        found = shutil.which(str(line[0]))
        return ("zinnia", lambda: run(*line, folder=scratch).seconds) if found else None

    pen, pen_tests = (
        write_characters(load_corpus(c), scratch / c.name) for c in (data.pen, data.pen_tests)
    )
    one = Corpus((load_sample(data.drawing),), ("a",), (None,), ("",))
    drawing = write_characters(one, scratch / "drawing")
    short, said = data.string(5)
    long, recited = data.string(1000)
    line: tuple[object, ...]
    yield COMPARISON
    yield row("`--help`", "--help")
    yield row("`demo`", "demo")
    yield row("`train`, 10 words from 5 takes", "train", data.few_takes, "-o", "few.hmm")
    peer = program("train", "digits.pickle", data.digits)
    yield row("`train`, FSDD", "train", data.digits, "-o", "digits.hmm", peer=peer)
    yield row("`train`, Speech Commands", "train", data.words, "-o", "words.hmm")
    line = "train", data.digits, "--recipe", "classic", "-o", "classic.hmm"
    yield row("`train --recipe classic`, FSDD", *line, peer=peer)
    line = "train", data.first_lines("gestures/dollar1.jsonl", 48), "-o", "gestures.hmm"
    yield row("`train`, 48 gestures", *line)
    learning = zinnia("zinnia_learn", pen, "pen.zinnia")
    yield row("`train`, 7,494 pen digits", "train", data.pen, "-o", "pen.hmm", peer=learning)
    line = "train", data.syllables, "--units", "hangul", "-o", "syllables.hmm"
    yield row("`train --units hangul`, 1,158 syllables", *line)
    line = "adapt", "digits.hmm", data.digit_tests, "-o", "adapted.hmm"
    yield row("`adapt`, 300 clips", *line)
    peer = program("recognize", "digits.pickle", data.clip)
    yield row("`recognize`, one clip", "recognize", "commands", data.clip, peer=peer)
    reading = zinnia("zinnia", "-m", "pen.zinnia", drawing)
    yield row("`recognize`, one drawing", "recognize", "pen-digits", data.drawing, peer=reading)
    syllable = data.first_lines("hangul/syllables.jsonl")
    yield row("`recognize`, one Hangul syllable", "recognize", "hangul", syllable)
    yield row("`recognize --connected`, 5 words", "recognize", "digits.hmm", short, "--connected")
    yield row("The same, 1,000 words", "recognize", "digits.hmm", long, "--connected")
    line = "recognize", "digits.hmm", short, "--grammar", data.grammar
    yield row("`recognize --grammar` of 5,000 sentences, 5 words", *line)
    line = "recognize", "pen-digits", data.first_lines("numbers/numbers.jsonl", 500), "--connected"
    yield row("`recognize --connected`, 500 written numbers", *line)
    yield row("`align`, 5 words", "align", "digits.hmm", short, "--text", said)
    yield row("The same, 1,000 words", "align", "digits.hmm", long, "--text", recited)
    yield row("`spot`, one clip", "spot", "commands", data.clip)
    yield row("`spot`, 3.7 hours of Opus", "spot", "commands", data.talk)
    peer = program("evaluate", "digits.pickle", data.digit_tests)
    yield row("`evaluate`, 300 clips", "evaluate", "digits.hmm", data.digit_tests, peer=peer)
    yield row("`evaluate`, 1,200 clips", "evaluate", "commands", data.word_tests)
    line = "evaluate", "pen-digits", data.pen_tests
    reading = zinnia("zinnia", "-m", "pen.zinnia", pen_tests)
    yield row("`evaluate`, 3,498 pen digits", *line, peer=reading)
    yield row("The same, with `--report`", *line, "--report", "report")
    yield row("`evaluate`, 1,158 Hangul syllables", "evaluate", "hangul", data.syllables)
    line = "crossval", data.corpora / "uji/characters.jsonl", "--by", "writer"
    yield row("`crossval --by writer`, UJI", *line)
    line = "compare", data.pen, "--test", data.pen_tests, "--recipe", "classic"
    yield row("`compare`, two classic models of pen digits", *line, "--vary", "states=4,8")
    yield row("`check`, FSDD's 300 test clips", "check", data.digit_tests)
    yield row("`inspect`, one drawing", "inspect", "pen-digits", data.drawing)


def cached(setting: Setting) -> Iterator[str]:
    """What the feature cache, which is on by default, does for work that is repeated."""
    data, scratch = Inputs(setting), setting.scratch
    ours, earlier = Version.current(scratch), Version.earlier(setting)

    def folds(version: Version) -> float:
        line = "crossval", data.digits, data.digit_tests, "--by", "speaker"
        return version.command(*line, cache=mkdtemp(dir=scratch)).seconds

    def retraining(version: Version) -> tuple[float, float]:
        train = partial(version.command, "train", "-o", "again.hmm", cache=mkdtemp(dir=scratch))
        return train(data.digits_but_one).seconds, train(data.digits).seconds

    yield COMPARISON
    name = "`crossval --by speaker`, FSDD, from an empty cache"
    then = partial(folds, earlier) if earlier else None
    yield comparison(name, partial(folds, ours), then, None, setting.rounds)
    yield "\n| `train` on FSDD | From an empty cache | With one take more | Ratio |"
    yield "|---|---|---|---|"
    for name, version in zip(("Now", "Earlier"), filter(None, (ours, earlier)), strict=False):
        first, again = retraining(version)
        yield f"| {name} | {show(first)} | {show(again)} | {spread([first / again])} |"


def first_runs(setting: Setting) -> Iterator[str]:
    """With no compiled kernel yet, as after installing."""
    data, ours = Inputs(setting), Version.current(setting.scratch)
    lines: dict[str, tuple[object, ...]] = {
        "`recognize`, one clip": ("recognize", "commands", data.clip),
        "`recognize`, one drawing": ("recognize", "pen-digits", data.drawing),
        "`recognize`, one Hangul syllable": (
            "recognize",
            "hangul",
            data.first_lines("hangul/syllables.jsonl"),
        ),
        "`demo`": ("demo",),
        "`train`, 10 words from 5 takes": ("train", data.few_takes, "-o", "few.hmm"),
        "`train`, FSDD": ("train", data.digits, "-o", "digits.hmm"),
        "`evaluate`, 3,498 pen digits": ("evaluate", "pen-digits", data.pen_tests),
    }
    yield "| Work | First run | Second | Ratio |\n|---|---|---|---|"
    for name, line in lines.items():
        command: Callable = partial(
            ours.command, *line, NUMBA_CACHE_DIR=mkdtemp(dir=setting.scratch)
        )
        first, second = command().seconds, command().seconds
        yield f"| {name} | {show(first)} | {show(second)} | {first / second:.1f}x |"
