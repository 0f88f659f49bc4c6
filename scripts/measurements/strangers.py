"""Measure how words taught from a few takes serve other people, and print Markdown."""

import argparse
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import measuring
import numpy as np
import soxr
from scipy.signal import fftconvolve

from measurements.clips import takes_in_names, where
from recognizer import Audio, Corpus, Model, Recipe, adapt, load_corpus, load_sample, train
from recognizer.corpus import load_rejects

TEACHERS = [f"{number:08}" for number in (1, 5, 6)]
RATE = 16_000


def shares(model: Model, corpus: Corpus, others: Sequence[Any]) -> tuple[float, float, float]:
    """Of `corpus`, right as the best guess, and accepted and right; of `others`, rejected."""
    answers = zip(model.recognize(corpus.samples, cache=True), corpus.labels, strict=True)
    right = np.mean([(a.alternatives[0].label == b, a.label == b) for a, b in answers], axis=0)
    rejected = [answer.label is None for answer in model.recognize(others, cache=True)]
    return right[0], right[1], float(np.mean(rejected)) if rejected else np.nan


def row(task: str, results: Sequence[Sequence[float]]) -> str:
    cells = ("" if np.isnan(share) else f"{share:.1%}" for share in np.mean(results, axis=0))
    return f"| {task} | {' | '.join(cells)} |"


def arabic_corpus(corpora: Path) -> tuple[Corpus, np.ndarray, np.ndarray]:
    """With each sample's speaker and take."""
    pattern = "{label}/{speaker}_NO_{take}.flac"
    corpus = load_corpus(corpora / "arabic-commands/dataset", pattern=pattern)
    return corpus, np.array(corpus.speakers), takes_in_names(corpus)


def arabic(corpora: Path, recipe: Recipe) -> Iterator[str]:
    corpus, speakers, takes = arabic_corpus(corpora)
    taught = np.isin(corpus.labels, sorted(set(corpus.labels))[::2])
    for shots in (1, 3):
        results = []
        for teacher in TEACHERS:
            own = where(corpus, taught & (speakers == teacher) & (takes <= shots))
            strangers = (speakers != teacher) & (takes == 1)
            tested, others = (where(corpus, strangers & each) for each in (taught, ~taught))
            results.append(shares(train(own.samples, own.labels, recipe), tested, others.samples))
        yield row(f"20 Arabic words, {shots} take{'s' * (shots > 1)} by one person", results)


def five_takes(corpora: Path, recipe: Recipe, first: int) -> Model:
    words = sorted((corpora / "speech-commands/train").iterdir())
    files = [file for word in words for file in sorted(word.iterdir())[first::70]]
    return train(files, [file.parent.name for file in files], recipe)


def commands(corpora: Path, recipe: Recipe) -> Iterator[str]:
    test = load_corpus(corpora / "speech-commands/test")
    others = load_rejects(corpora / "speech-commands/reject/_unknown_")
    models = (five_takes(corpora, recipe, first) for first in range(3))
    yield row("8 English commands, 5 takes", [shares(model, test, others) for model in models])


def starter(corpora: Path, recipe: Recipe) -> Iterator[str]:
    model, test = Model.load("commands"), load_corpus(corpora / "speech-commands/test")
    sounds = load_rejects(corpora / "background/sounds")
    yield row("`commands`, against household sounds", [shares(model, test, sounds)])
    corpus, speakers, takes = arabic_corpus(corpora)
    results = []
    for teacher, word in zip(TEACHERS * 2, sorted(set(corpus.labels))[::7], strict=True):
        said = np.array(corpus.labels) == word
        own = where(corpus, said & (speakers == teacher) & (takes <= 3))
        strangers = where(corpus, said & (speakers != teacher) & (takes == 1))
        # Some of these words have the English label of one of the starter's.
        strangers = replace(strangers, labels=("new",) * len(strangers))
        results.append(shares(adapt(model, own.samples, ["new"] * len(own)), strangers, ()))
    yield row("An Arabic word added to `commands` by `adapt`, 3 takes by one person", results)


def coded(samples: np.ndarray, codec: str, container: str, bits: int) -> np.ndarray:
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream: Any = output.add_stream(codec, rate=RATE, layout="mono")
        stream.bit_rate = bits
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])
    with av.open(io.BytesIO(file.getvalue()), "r") as source:
        frames = list(source.decode(audio=0))
    decoded = np.concatenate([each.to_ndarray()[0] for each in frames])
    return soxr.resample(decoded, frames[0].sample_rate, RATE)


def conditions(corpora: Path, recipe: Recipe) -> Iterator[str]:
    rng, model = np.random.default_rng(0), five_takes(corpora, recipe, 0)
    test = load_corpus(corpora / "speech-commands/test")
    test = test.subset(range(0, len(test), 4))
    clips: list[Any] = [load_sample(sample) for sample in test.samples]
    kitchen: Any = load_sample(corpora / "background/kitchen.opus")
    noise = soxr.resample(kitchen.samples, kitchen.rate, RATE)
    beep = 0.9 * np.sin(2 * np.pi * 1000 * np.arange(RATE // 5) / RATE)
    room = rng.normal(size=RATE // 2) * np.logspace(0, -3, RATE // 2)
    room[0] = np.linalg.norm(room)

    def noisy(samples: np.ndarray) -> np.ndarray:
        piece = noise[rng.integers(len(noise) - len(samples)) :][: len(samples)]
        return samples + piece * samples.std() / piece.std() / 10**0.5

    changes: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "as recorded": lambda x: x,
        "40 dB down": lambda x: x / 100,
        "after a loud beep": lambda x: np.concatenate([beep, x]),
        "at 8 kHz": lambda x: soxr.resample(soxr.resample(x, RATE, 8000), 8000, RATE),
        "as Opus at 12 kbit/s": lambda x: coded(x, "libopus", "ogg", 12_000),
        "as MP3 at 16 kbit/s": lambda x: coded(x, "libmp3lame", "mp3", 16_000),
        "in a synthetic room with 0.5 s of echo": lambda x: fftconvolve(x, room),
        "in kitchen noise at 10 dB": noisy,
    }
    for name, change in changes.items():
        changed = tuple(Audio(change(clip.samples), RATE) for clip in clips)
        corpus = replace(test, samples=changed)
        yield row(f"One 5-take model on every fourth clip, {name}", [shares(model, corpus, ())])


TASKS = {task.__name__: task for task in (arabic, commands, starter, conditions)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--features", help="to compare another front end with the default")
    arguments = parser.parse_args()
    print("| Task | Best guess | Accepted and right | Others rejected |\n|---|---|---|---|")
    for name in arguments.only:
        for line in TASKS[name](measuring.corpora(), Recipe.of(features=arguments.features)):
            print(line, flush=True)
