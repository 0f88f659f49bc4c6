"""Measure connected-word recognition: word error rate, false words in noise, speed and memory.

    python scripts/accuracy.py connected-words [--model digits.hmm] [--an4 PATH] [--talk PATH]

Some strings are made here by joining FSDD's official test clips, so they have real voices but no
coarticulation. AN4's are fluent. The model is trained on FSDD's training split unless the
file already exists.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import measuring
import numpy as np

from measurements import an4
from recognizer import Audio, Corpus, Grammar, Model, load_corpus, train
from recognizer.api.transcription import transcribe
from recognizer.corpus import find_recordings, load_sample, recording_seconds
from recognizer.evaluation.word_errors import WordErrors, evaluate_strings, word_errors

SNR_DB = 30
EDGE_SECONDS = 0.3
SENTENCES = 5000
DIGITS = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")


def strings(
    corpus: Corpus, seed: int, longest_gap: float = 0.3, snr_db: float = SNR_DB
) -> Iterator[tuple[Audio, str, str]]:
    """Endless (audio, label, speaker): 3 to 7 clips of one speaker over white noise."""
    rng = np.random.default_rng(seed)
    clips = [load_sample(sample) for sample in corpus.samples]
    recordings = [clip for clip in clips if isinstance(clip, Audio)]
    speakers, rate = np.array(corpus.speakers), recordings[0].rate
    names = np.unique(speakers)
    for number in count():
        speaker = names[number % len(names)]
        chosen = rng.choice(np.flatnonzero(speakers == speaker), rng.integers(3, 8), replace=False)
        spoken = [recordings[index].samples for index in chosen]
        gaps = [*rng.uniform(0, longest_gap, len(chosen) - 1), EDGE_SECONDS]
        parts = [np.pad(s, (0, round(gap * rate))) for s, gap in zip(spoken, gaps, strict=True)]
        samples = np.concatenate([np.zeros(round(EDGE_SECONDS * rate)), *parts])
        level = np.sqrt(np.square(np.concatenate(spoken)).mean())
        samples += rng.normal(0, level * 10 ** (-snr_db / 20), len(samples))
        yield Audio(samples, rate), " ".join(corpus.labels[index] for index in chosen), speaker


def report_errors(model: Model, test: Corpus, number: int) -> None:
    for name, gap in [("gaps of 0 to 300 ms", 0.3), ("no gaps", 0.0)]:
        made = zip(strings(test, 0, gap), range(number), strict=False)
        corpus = Corpus(*zip(*((*row, f"string {index}") for row, index in made), strict=True))
        result = evaluate_strings(model, corpus, jobs=1)
        errors = result.word_errors
        print(f"Word error rate, {name}: {errors.rate:.2%} ({errors})")
        print(f"  whole strings right: {result.accuracy:.1%}; among the best 5: {result.top5:.1%}")


def report_fluent(model: Model, folder: Path) -> None:
    """AN4's utterances that hold only digits. Its training half informed the search's constants."""
    errors = {}
    for name in ("train", "test"):
        half = an4.half(folder, name)
        errors[f"{name} half"] = [
            word_errors(
                [str(DIGITS.index(word)) for word in text.split()],
                [word.label for word in transcribe(model, clip).words],
            )
            for clip, text in zip(half.samples, half.labels, strict=True)
            if set(text.split()) <= set(DIGITS)
        ]
    errors["both halves"] = errors["train half"] + errors["test half"]
    for name, each in errors.items():
        total = WordErrors(*map(sum, zip(*each, strict=True)))
        print(f"Word error rate, AN4's {len(each)} strings of {name}: {total.rate:.2%} ({total})")


def report_talk(model: Model, folder: Path) -> None:
    """Every word counts as false, even a digit that was really said."""
    paths = find_recordings(folder)
    found = sum(len(transcribe(model, path).words) for path in paths)
    minutes = sum(map(recording_seconds, paths)) / 60
    print(
        f"False words a minute in other people's talk: {found / minutes:.2f}"
        f" ({found} in {minutes:.1f} minutes)"
    )


def report_noise(model: Model, folder: Path) -> None:
    for path in sorted(folder.iterdir()):
        noise = load_sample(path)
        assert isinstance(noise, Audio)
        found = len(transcribe(model, noise).words)
        print(f"False words a minute, {path.stem}: {60 * found / noise.seconds:.1f}")


def report_grammar(model: Model, test: Corpus) -> None:
    """CPU time under a grammar that lists whole sentences, against a loop over its words."""
    said, rng = list(islice(strings(test, 2), 15)), np.random.default_rng(0)
    sentences = {label for _, label, _ in said}
    while len(sentences) < SENTENCES:
        sentences.add(" ".join(rng.choice(model.labels, rng.integers(3, 8))))
    started = time.process_time()
    listed = Grammar.parse(f"public <s> = {' | '.join(sorted(sentences))};", model.labels)
    print(f"Reading {SENTENCES:,} sentences: {time.process_time() - started:.1f} s of CPU")
    transcribe(model, said[0][0])  # loads the kernels
    for top in (1, 5):
        seconds, right = np.zeros((2, 2))
        for audio, label, _ in said:
            for index, grammar in enumerate((None, listed)):
                started = time.process_time()
                right[index] += transcribe(model, audio, grammar, top=top).label == label
                seconds[index] += time.process_time() - started
        print(
            f"  top {top}: {seconds[1] / seconds[0]:.2f} times a loop's CPU time;"
            f" {right[1]:.0f} of {len(said)} right, and {right[0]:.0f} with the loop"
        )


def report_speed(model: Path, test: Corpus, minutes: float, folder: Path) -> None:
    """Run the command on one long file, in a process of its own so that its peak is its own."""
    path, truth, seconds = folder / "long.wav", [], 0.0
    with wave.open(str(path), "wb") as file:
        for audio, label, _ in strings(test, 1):
            if not seconds:
                file.setparams((1, 2, audio.rate, 0, "NONE", ""))
            file.writeframes((audio.samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
            truth += label.split()
            if (seconds := seconds + audio.seconds) >= 60 * minutes:
                break
    # A child's peak starts from its parent's size, so a small process launches and measures it.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = ["-m", "recognizer", "recognize", str(model), str(path), "--connected", "--json"]
    printed = subprocess.check_output([sys.executable, "-c", measure, sys.executable, *command])
    answer, usage = printed.splitlines()
    cpu, peak = map(float, usage.split())
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    errors = word_errors(truth, [word["label"] for word in json.loads(answer)["words"]])
    print(
        f"{minutes:g} minutes in one file: {cpu:.1f} s of CPU, {seconds / cpu:.0f} times real time,"
        f" peak memory {megabytes:.0f} MB, word error rate {errors.rate:.2%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", type=Path, help="a model to load, or to save once trained")
    parser.add_argument("--recipe", default="auto", help="how to train it")
    parser.add_argument("--strings", type=int, default=300, help="how many strings to test on")
    parser.add_argument("--minutes", type=float, nargs="*", default=[1, 60], help="long files")
    parser.add_argument("--an4", type=Path, help="AN4's folder, which holds etc/ and wav/")
    parser.add_argument("--talk", type=Path, help="a recording or a folder of other people's talk")
    arguments = parser.parse_args()
    corpora = measuring.corpora()

    with tempfile.TemporaryDirectory() as scratch:
        path = arguments.model or Path(scratch) / "digits.hmm"
        if not path.exists():
            corpus = load_corpus(corpora / "fsdd" / "train.csv")
            train(corpus.samples, corpus.labels, arguments.recipe, speakers=corpus.speakers).save(
                path
            )
        model, test = Model.load(path), load_corpus(corpora / "fsdd" / "test.csv")
        report_errors(model, test, arguments.strings)
        if arguments.an4:
            report_fluent(model, arguments.an4)
        if arguments.talk:
            report_talk(model, arguments.talk)
        report_noise(model, corpora / "arabic-commands" / "background_noise")
        report_grammar(model, test)
        for minutes in arguments.minutes:
            report_speed(path, test, minutes, Path(scratch))
