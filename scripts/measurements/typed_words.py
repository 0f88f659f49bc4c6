"""Measure words that were only typed, on real people's speech, and print Markdown.

All but `mixed` read test data: scripts/defaults.py calibrator shows the same on validation data.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path

import measuring
import numpy as np
from benchmarks import listening_accuracy
from benchmarks.listening import WAKE_WORDS, Setting, as_pcm, read
from calibration.spellings import ARABIC, COMMANDS, DIGITS
from distillation import sources

from measurements.an4 import half
from measurements.clips import takes_in_names, where
from measurements.connected_words import report_fluent
from measurements.strangers import row, shares
from recognizer import Corpus, Model, adapt, load_corpus, train, typed_corpus
from recognizer.corpus import load_rejects
from recognizer.evaluation.word_errors import WordErrors, word_errors

_HEAD = "| Task | Best guess | Accepted and right | Others rejected |\n|---|---|---|---|"


def typed(words: Sequence[str], language: str = "en-us", recorded: Corpus | None = None) -> Model:
    corpus = typed_corpus(words, language, recorded=recorded)
    return train(corpus.samples, corpus.labels, jobs=1)


class TypedSetting(Setting):
    @cached_property
    def model(self) -> Model:
        return typed(WAKE_WORDS)


def wake_words(corpora: Path, options: argparse.Namespace) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        setting = TypedSetting(corpora, Path(scratch), options.peers, 0, 0, 0, options.hours, False)
        yield from listening_accuracy.wake_words(setting)


def clips(corpora: Path, options: argparse.Namespace) -> Iterator[str]:
    yield _HEAD
    test = load_corpus(corpora / "speech-commands/test")
    others = load_rejects(corpora / "speech-commands/reject/_unknown_")
    yield row("8 English commands", [shares(typed(COMMANDS), test, others)])
    test = load_corpus(corpora / "arabic-commands/test.csv")
    test = where(test, takes_in_names(test) <= 2)  # the takes that every speaker has
    yield row("40 Arabic words", [shares(typed(ARABIC, "ar"), test, ())])


def mixed(corpora: Path, options: argparse.Namespace) -> Iterator[str]:
    """One validation speaker's takes beside typed words. Other speakers are tested."""
    yield _HEAD
    arabic = load_corpus(corpora / "arabic-commands/val.csv")
    yield from _mixed(
        where(arabic, np.isin(arabic.labels, _labels(ARABIC[::2]))), ARABIC[::2], "ar"
    )
    yield from _mixed(load_corpus(corpora / "fsdd/train.csv"), DIGITS, "en-us")


def _labels(words: Sequence[str]) -> list[str]:
    return [word.split("=")[0] for word in words]


def _mixed(corpus: Corpus, words: Sequence[str], language: str) -> Iterator[str]:
    own, takes = np.array(corpus.speakers) == min(map(str, corpus.speakers)), takes_in_names(corpus)
    takes = takes - takes.min() + 1
    test, alone = where(corpus, ~own & (takes <= 4)), typed(words, language)
    yield row(f"{language}: typed", [shares(alone, test, ())])
    for count in (1, 2):
        real = where(corpus, own & (takes <= count))
        models = {
            "alone": train(real.samples, real.labels, jobs=1),
            "with typed": typed(words, language, real),
            "adapting typed": adapt(alone, real.samples, real.labels, jobs=1),
        }
        for name, model in models.items():
            yield row(f"{language}: {count} recorded, {name}", [shares(model, test, ())])


def digits(corpora: Path, options: argparse.Namespace) -> Iterator[str]:
    if options.an4:
        report_fluent(typed(DIGITS), options.an4)
    yield ""


def pocketsphinx(corpora: Path, options: argparse.Namespace) -> Iterator[str]:
    """Its own English model and dictionary, with a grammar. It must be installed here."""
    from pocketsphinx import Decoder

    def heard(rule: str, corpus: Corpus) -> Iterator[list[str]]:
        decoder = Decoder(lm=None, loglevel="FATAL")
        decoder.add_jsgf_string("words", f"#JSGF V1.0; grammar words; public <words> = {rule};")
        decoder.activate_search("words")
        for clip in corpus.samples:
            decoder.start_utt()
            samples = as_pcm(read(clip.path))  # type: ignore[union-attr]
            decoder.process_raw(samples.tobytes(), full_utt=True)
            decoder.end_utt()
            yield found.hypstr.split() if (found := decoder.hyp()) else []

    test = load_corpus(corpora / "speech-commands/test")
    answers = zip(heard(" | ".join(COMMANDS), test), test.labels, strict=True)
    yield f"Commands right: {np.mean([a == [b] for a, b in answers]):.1%} of {len(test)}"
    if options.an4:
        names, an4 = sources.DIGITS.split(), half(options.an4, "train") + half(options.an4, "test")
        an4 = where(an4, np.array([{*text.lower().split()} <= {*names} for text in an4.labels]))
        said = (text.lower().split() for text in an4.labels)
        each = map(word_errors, said, heard(f"({' | '.join(names)})+", an4))
        errors = WordErrors(*map(sum, zip(*each, strict=True)))
        yield f"Word error rate, AN4's {len(an4)} strings: {errors.rate:.2%} ({errors})"


def speed(corpora: Path, options: argparse.Namespace) -> Iterator[str]:
    rooms = "kitchen bedroom garden garage hall office cellar attic porch bathroom"
    things = "light fan heater radio window door camera blinds alarm socket"
    started = time.perf_counter()
    model = typed([" ".join(words) for words in product(rooms.split(), things.split())])
    yield f"{len(model.labels)} phrases of two words: {time.perf_counter() - started:.1f} s"


TASKS = {task.__name__: task for task in (wake_words, clips, mixed, digits, speed, pocketsphinx)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS)[:-1])
    parser.add_argument("--an4", type=Path, help="the folder that holds AN4's etc/ and wav/")
    parser.add_argument("--peers", help="as for benchmark_listening.py")
    parser.add_argument("--hours", type=float, help="of talk; by default all")
    options = parser.parse_args()
    for name in options.only:
        for line in TASKS[name](measuring.corpora(), options):
            print(line, flush=True)
