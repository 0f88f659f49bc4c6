"""Measure hmmlearn and zinnia on the splits of accuracy.py and hangul.py, and print Markdown."""

import argparse
import zlib
from collections.abc import Sequence
from pathlib import Path

import measuring
import numpy as np
from benchmarks import hmmlearn_words, zinnia_peer

from measurements.clips import SPEECH_COMMANDS, people, where
from recognizer import Corpus, load_corpus


def _hmmlearn(setting: hmmlearn_words.Setting, correct: np.ndarray) -> str:
    return f"hmmlearn, {setting} | {_accuracy(correct)}"


def _zinnia(folds: Sequence[tuple[Corpus, Corpus]], stretches: Sequence[bool]) -> str:
    """zinnia has no settings but how ink is fitted to its box. It gets the better result."""
    results = {
        stretch: np.concatenate([zinnia_peer.correct(*fold, stretch) for fold in folds])
        for stretch in stretches
    }
    best = max(results, key=lambda stretch: results[stretch].sum())
    return f"zinnia, {'stretched' if best else 'scaled'} to its box | {_accuracy(results[best])}"


def _accuracy(correct: np.ndarray) -> str:
    return f"**{correct.mean():.2%}** ({correct.sum():,}/{len(correct):,})"


def _each_writer_left_out(path: Path) -> list[tuple[Corpus, Corpus]]:
    corpus = load_corpus(path)
    return [(where(corpus, ~own), where(corpus, own)) for own in people(corpus)]


def pen_digits(corpora: Path) -> str:
    training, test = (
        load_corpus(corpora / f"pendigits/pendigits-orig.{end}") for end in ("tra", "tes")
    )
    return f"Pen digits | {_zinnia([(training, test)], (False, True))}"


def arabic(corpora: Path) -> str:
    training, validation, test = (
        load_corpus(corpora / f"arabic-commands/{part}.csv") for part in ("train", "val", "test")
    )
    setting, words = hmmlearn_words.best_on(training, validation)
    correct = hmmlearn_words.correct(words, setting, test)
    return f"Arabic commands, new speakers | {_hmmlearn(setting, correct)}"


def speech_commands(corpora: Path) -> str:
    corpus = load_corpus(corpora / "speech-commands/train", pattern=SPEECH_COMMANDS)
    held_out = np.array([zlib.crc32(str(name).encode()) % 7 == 0 for name in corpus.speakers])
    setting, _ = hmmlearn_words.best_on(where(corpus, ~held_out), where(corpus, held_out))
    # Our models are trained on all of `train`, so the peer's are too.
    words = hmmlearn_words.fit(corpus, setting)
    correct = hmmlearn_words.correct(words, setting, load_corpus(corpora / "speech-commands/test"))
    return f"Speech Commands, new speakers | {_hmmlearn(setting, correct)}"


def uji(corpora: Path) -> str:
    folds = _each_writer_left_out(corpora / "uji/characters.jsonl")
    return f"UJI, leave one writer out | {_zinnia(folds, (False, True))}"


def hangul(corpora: Path) -> str:
    folds = _each_writer_left_out(corpora / "hangul/syllables.jsonl")
    return f"Hangul syllables, leave one writer out | {_zinnia(folds, (False, True))}"


def kanji(corpora: Path) -> str:
    training, test = (
        load_corpus(corpora / f"kanji/{part}.jsonl") for part in ("templates", "handwritten")
    )
    return f"Kanji | {_zinnia([(training, test)], (False,))}"  # kanji are square already


TASKS = {task.__name__: task for task in (pen_digits, arabic, speech_commands, uji, hangul, kanji)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    names = parser.parse_args().only
    corpora = measuring.corpora()
    print("| Task | Peer | Accuracy |\n|---|---|---|")
    for name in names:
        print(f"| {TASKS[name](corpora)} |", flush=True)
