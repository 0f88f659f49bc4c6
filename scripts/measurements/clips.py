"""Measure accuracy, rejection and calibration on the real corpora, and print Markdown.

Every model is trained by the `recognizer train` command, so times and memory are a user's.
"""

import argparse
import csv
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

import measuring
import numpy as np
from benchmarks.timing import RECOGNIZER, Usage, run

from recognizer import Audio, Corpus, Model, adapt, load_corpus, load_sample
from recognizer.corpus import load_rejects
from recognizer.evaluation import Evaluation, evaluate

SPEECH_COMMANDS = "{label}/{speaker}_nohash_{take}.flac"


@dataclass
class Bench:
    corpora: Path
    scratch: Path
    usages: list[Usage] = field(default_factory=list)

    def train(self, corpus: Corpus | str, *options: str) -> Model:
        path = self._write(corpus) if isinstance(corpus, Corpus) else self.corpora / corpus
        self.usages.append(run(*RECOGNIZER, "train", path, "-o", self.scratch / "model", *options))
        return Model.load(self.scratch / "model")

    def load(self, *names: str, pattern: str | None = None) -> Corpus:
        return load_corpus(*(self.corpora / name for name in names), pattern=pattern)

    def row(self, task: str, *evaluations: Evaluation) -> str:
        """The pooled accuracy, and the most that any training since the last row took."""
        pooled = Evaluation([outcome for each in evaluations for outcome in each.outcomes])
        cost = "the same model"
        if self.usages:
            seconds, megabytes = np.max(self.usages, axis=0)
            cost = f"{seconds:.0f} s, {megabytes:.0f} MB"
            self.usages.clear()
        accuracy = f"**{pooled.accuracy:.2%}** ({pooled.correct.sum():,}/{len(pooled.outcomes):,})"
        doubts = f"{pooled.rejected:.1%} | {pooled.reliability.error:.3f}"
        return f"| {task} | {accuracy} | {doubts} | {cost} |"

    def _write(self, corpus: Corpus) -> Path:
        rows: list[tuple[Any, ...]] = list(
            zip(corpus.samples, corpus.labels, corpus.speakers, strict=True)
        )
        is_audio = hasattr(corpus.samples[0], "path")
        path = self.scratch / ("part.csv" if is_audio else "part.jsonl")
        with path.open("w", encoding="utf-8", newline="") as file:
            if is_audio:
                csv.writer(file).writerow(["path", "label", "speaker"])
                csv.writer(file).writerows((clip.path, *names) for clip, *names in rows)
                return path
            for ink, label, writer in rows:
                strokes = [stroke.tolist() for stroke in ink.strokes]
                print(json.dumps({"label": label, "writer": writer, "strokes": strokes}), file=file)
        return path


def where(corpus: Corpus, mask: np.ndarray) -> Corpus:
    return corpus.subset(np.flatnonzero(mask).tolist())


def people(corpus: Corpus, names: Sequence[str] = ()) -> Iterator[np.ndarray]:
    """For each speaker or writer, which samples are theirs."""
    speakers = np.array(corpus.speakers)
    return (speakers == name for name in names or np.unique(speakers))


def takes_in_names(corpus: Corpus) -> np.ndarray:
    return np.array([int(Path(source).stem.rsplit("_")[-1]) for source in corpus.sources])


def few_shot(
    bench: Bench, corpus: Corpus, takes: np.ndarray, shots: int, names: Sequence[str] = ()
) -> Iterator[Evaluation]:
    for own in people(corpus, names):
        model = bench.train(where(corpus, own & (takes <= shots)))
        yield evaluate(model, where(corpus, own & (takes >= 4)))


def in_noise(corpus: Corpus, decibels: float) -> Corpus:
    """Each clip with 0.75 s more on each side, and white noise `decibels` below its power."""
    rng, clips = np.random.default_rng(0), []
    for audio in map(load_sample, corpus.samples):
        assert isinstance(audio, Audio)
        padded = np.pad(audio.samples, round(0.75 * audio.rate))
        level = np.sqrt(np.mean(audio.samples**2)) * 10 ** (-decibels / 20)
        clips.append(Audio(padded + rng.normal(0, level, len(padded)), audio.rate))
    return replace(corpus, samples=tuple(clips))


def classic(bench: Bench) -> Iterator[str]:
    splits = {
        "FSDD official": ("fsdd/train.csv", "fsdd/test.csv"),
        "Pen digits": ("pendigits/pendigits-orig.tra", "pendigits/pendigits-orig.tes"),
    }
    for task, options in (
        ("FSDD official", ""),
        ("FSDD official", " --features lpc"),
        ("FSDD official", " --emission gmm"),
        ("Pen digits", ""),
        ("Pen digits", " --features trajectory --emission gmm --mixtures 8"),
    ):
        model = bench.train(splits[task][0], "--recipe", "classic", *options.split())
        test = bench.load(splits[task][1])
        yield bench.row(f"{task}, `--recipe classic{options}`", evaluate(model, test))


def speech_commands(bench: Bench) -> Iterator[str]:
    model = bench.train("speech-commands/train", "--pattern", SPEECH_COMMANDS)
    result = evaluate(model, bench.load("speech-commands/test"))
    yield bench.row("Speech Commands, new speakers", result)
    strictest = np.sort([outcome.recognition.confidence for outcome in result.outcomes])
    limit = strictest[len(strictest) // 20]
    for name in ("_silence_", "_unknown_"):
        answers = model.recognize(load_rejects(bench.corpora / "speech-commands/reject" / name))
        confidences = np.array([answer.confidence for answer in answers])
        yield (
            f"| Its `reject/{name}` | | **{np.mean(confidences < model.threshold):.1%}**; "
            f"{np.mean(confidences < limit):.1%} at the threshold that rejects 5% of `test` | | |"
        )


def arabic(bench: Bench) -> Iterator[str]:
    model = bench.train("arabic-commands/train.csv")
    test = bench.load("arabic-commands/test.csv")
    yield bench.row("Arabic commands, new speakers", evaluate(model, test))
    corpus = bench.load("arabic-commands/dataset", pattern="{label}/{speaker}_NO_{take}.flac")
    speakers = [f"{number:08}" for number in (1, 5, 6)]
    for shots in (1, 3):
        results = few_shot(bench, corpus, takes_in_names(corpus), shots, speakers)
        yield bench.row(f"Arabic commands, {shots}-shot", *results)


def fsdd(bench: Bench) -> Iterator[str]:
    model, test = bench.train("fsdd/train.csv"), bench.load("fsdd/test.csv")
    yield bench.row("FSDD official", evaluate(model, test))
    for decibels in (20, 10):
        task = f"FSDD official, padded, in white noise at {decibels} dB"
        yield bench.row(task, evaluate(model, in_noise(test, decibels)))


def fsdd_speakers(bench: Bench) -> Iterator[str]:
    corpus = bench.load("fsdd/train.csv", "fsdd/test.csv")
    # Adaptation gets takes 5 to 7, the first three of the official training set.
    given = np.isin(takes_in_names(corpus), (5, 6, 7))
    unseen, adapted, errors = [], [], []
    for own in people(corpus):
        model = bench.train(where(corpus, ~own))
        unseen.append(evaluate(model, where(corpus, own)))
        few = where(corpus, own & given)
        adapted.append(evaluate(adapt(model, few.samples, few.labels), where(corpus, own & ~given)))
        errors.append([(~unseen[-1].correct[~given[own]]).sum(), (~adapted[-1].correct).sum()])
    yield bench.row("FSDD, unseen speaker", *unseen)
    before, after = np.array(errors).T
    removed = np.mean(1 - after[before > 0] / before[before > 0])
    task = f"The same after `adapt` on 3 takes a digit: {removed:.0%} of a speaker's errors go"
    yield bench.row(task, *adapted)


def pen_digits(bench: Bench) -> Iterator[str]:
    model = bench.train("pendigits/pendigits-orig.tra")
    yield bench.row("Pen digits", evaluate(model, bench.load("pendigits/pendigits-orig.tes")))


def uji(bench: Bench) -> Iterator[str]:
    corpus = bench.load("uji/characters.jsonl")
    folds = [
        evaluate(bench.train(where(corpus, ~own)), where(corpus, own)) for own in people(corpus)
    ]
    yield bench.row("UJI, leave one writer out", *folds)


def latin(bench: Bench) -> Iterator[str]:
    """The starter never saw UJI, whose 35 classes merge the cases, and 0 with o."""
    corpus, model = bench.load("uji/characters.jsonl"), Model.load("latin")
    symbols = [*ascii_lowercase, *ascii_uppercase, *digits]  # each writer wrote these, twice

    def right(model: Model, part: Corpus) -> np.ndarray:
        read = [each.alternatives[0].label for each in model.recognize(part.samples)]
        return np.array([label.lower().replace("0", "o") for label in read]) == part.labels

    unseen, adapted = [], []
    for own in people(corpus):
        hand = where(corpus, own)
        first = np.arange(len(hand)) < len(symbols)
        unseen.append(right(model, hand))
        own_model = adapt(model, where(hand, first).samples, symbols)
        adapted.append(right(own_model, where(hand, ~first)))
    for task, found in (
        ("UJI, `latin`", np.array(unseen)),
        ("Its second takes", np.array(unseen)[:, len(symbols) :]),
        ("The same after `adapt` on the first", np.array(adapted)),
    ):
        yield f"| {task} | **{found.mean():.2%}** ({found.sum():,}/{found.size:,}) | | | |"


def gestures(bench: Bench) -> Iterator[str]:
    lines = (bench.corpora / "gestures/dollar1.jsonl").read_text().splitlines()
    takes = np.array([json.loads(line)["take"] for line in lines])
    results = few_shot(bench, bench.load("gestures/dollar1.jsonl"), takes, 1)
    yield bench.row("Gestures, 1-shot", *results)


def kanji(bench: Bench) -> Iterator[str]:
    model, test = bench.train("kanji/templates.jsonl"), bench.load("kanji/handwritten.jsonl")
    yield bench.row("Kanji: 6,356 classes, one template each", evaluate(model, test))


TASKS = {
    task.__name__: task
    for task in (
        speech_commands,
        arabic,
        fsdd,
        fsdd_speakers,
        pen_digits,
        uji,
        latin,
        gestures,
        kanji,
        classic,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    names = parser.parse_args().only
    corpora = measuring.corpora()
    print("| Task | Accuracy | Rejected | Calibration error | Training |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            for line in TASKS[name](Bench(corpora, Path(scratch))):
                print(line, flush=True)
