"""Settle the tone columns on synthetic validation data, and print Markdown.

`make` writes that data: espeak-ng's tonal languages, and real validation words on which Praat
imposes contours. `choose` tries other constants, `switch` shows which corpora get the columns, and
`report` trains as a user would. No test split is read.
"""

import argparse
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import measuring
import numpy as np

from recognizer import Audio, Clip, PretrainedFrontEnd, train
from recognizer.corpus import load_corpus
from recognizer.corpus.kinds import load_as
from recognizer.modalities import speech
from recognizer.modalities.speech import pretrained, tonal_pairs
from recognizer_features.pretrained import tones

# Variants without an echo, and their pitch settings.
VOICES = {"m1": 30, "Annie": 60, "m3": 50, "steph": 70, "m7": 40, "f1": 45}
SYLLABLES = {
    "Mandarin": ("cmn-latn-pinyin", ["ba1 ba2 ba3 ba4", "yi1 yi2 yi3 yi4", "shu1 shu2 shu3 shu4"]),
    "Mandarin, two syllables": ("cmn-latn-pinyin", ["shui3jiao3 shui4jiao4", "mai3dan1 mai4dan1"]),
    "Cantonese": ("yue-latn-jyutping", ["fu1 fu2 fu4", "jan1 jan2 jan4"]),
    "Vietnamese": ("vi", ["la lá là lả", "bo bó bò bỏ"]),
}
# Semitones from the speaker's median, at even times through the voiced part.
SHAPES = {"level": (1, 1), "rising": (-2, -1, 4), "falling": (4, 1, -4), "dipping": (0, -4, 1)}
STEPS = {"high-low": (2, 2, 2, -2, -2, -2), "low-high": (-2, -2, -2, 2, 2, 2)}
IMPOSED: dict[str, tuple[Mapping[str, Sequence[int]], Sequence[str]]] = {
    "Four contours": (SHAPES, ("no", "up", "move")),
    "High-low, low-high": (STEPS, ("cancel", "rotate", "zero")),
}
OTHERS = ("backward", "digit", "enable", "options", "previous", "receive", "record", "undo")
ORDINARY = (
    "arabic-commands/train.csv",
    "fsdd/train.csv",
    "speech-commands/train",
    "wake-words/teach",
)
SETTINGS = {
    "SHARE": (0.15, 0.2, 0.25, 0.3, 0.4),
    "SLOPE": (0.07, 0.15, 0.3),
    "HEIGHT": (0.5, 1.0, 2.0),
}
NOISE = 10  # decibels below the loudest tenth of a take
_IMPOSE = """
sound = Read from file: "{source}"
pitch = To Pitch: 0.01, 75, 500
median = Get quantile: 0, 0, 0.5, "Hertz"
selectObject: sound
manipulation = To Manipulation: 0.01, 75, 500
tier = Create PitchTier: "tier", 0, 10
{points}
plusObject: manipulation
Replace pitch tier
selectObject: manipulation
Get resynthesis (overlap-add)
Save as WAV file: "{target}"
select all
Remove
"""


class Take(NamedTuple):
    path: Path
    label: str
    speaker: str
    number: int


class Task(NamedTuple):
    name: str
    taught: list[Take]
    tested: list[Take]
    tonal: bool = True
    noisy: bool = False


@cache
def arabic() -> list[Take]:
    corpus = load_corpus(measuring.corpora() / "arabic-commands/val.csv")
    rows = zip(corpus.samples, corpus.labels, corpus.speakers, strict=True)
    clips = ((clip.path, word, who) for clip, word, who in rows if isinstance(clip, Clip))
    return [Take(path, word, str(who), int(path.stem[-2:])) for path, word, who in clips]


@cache
def audio_of(path: Path, noisy: bool = False) -> Audio:
    audio = load_as("audio", path)
    level = noisy * np.quantile(np.abs(audio.samples), 0.9) * 10 ** (-NOISE / 20)
    noise = np.random.default_rng(0).normal(0, level, len(audio.samples))
    return Audio((audio.samples + noise).astype(np.float32), audio.rate)


def make(folder: Path) -> None:
    rng, script = np.random.default_rng(0), []

    def target(kind: str, group: str, label: str, speaker: str, number: int) -> Path:
        (folder / kind / group).mkdir(parents=True, exist_ok=True)
        return folder.resolve() / kind / group / f"{label}_{speaker}_{number}.wav"

    for kind, (language, groups) in SYLLABLES.items():
        for group, (voice, pitch), number in product(groups, VOICES.items(), (1, 2)):
            for word in group.split():
                how = ["-p", str(pitch + rng.integers(-8, 9)), "-s", str(rng.integers(120, 180))]
                path = target(kind, group, word, voice, number)
                command = ["espeak-ng", "-v", f"{language}+{voice}", *how, "-w", str(path), word]
                subprocess.run(command, check=True)
    frontend = PretrainedFrontEnd.load()
    for kind, (contours, words) in IMPOSED.items():
        for take in (take for take in arabic() if take.label in words):
            start, stop = frontend.span(frontend.extract(audio_of(take.path)))
            for index, (name, contour) in enumerate(contours.items()):
                # Speakers differ in range, and no two takes are alike.
                times = np.linspace(start, stop, len(contour)) / frontend.frame_rate
                moved = rng.normal(np.multiply(contour, rng.uniform(0.6, 1.5)), 0.4)
                points = "\n".join(
                    f"Add point: {time}, median * {2 ** (semitones / 12)}"
                    for time, semitones in zip(times, moved + rng.normal(), strict=True)
                )
                # With one take a class, neighbouring contours lie on different recordings.
                path = target(kind, take.label, name, take.speaker, (take.number + index) % 2 + 1)
                script.append(_IMPOSE.format(source=take.path, points=points, target=path))
    (folder / "impose.praat").write_text("".join(script))
    subprocess.run(["praat", "--run", str(folder / "impose.praat")], check=True)


def tasks(folder: Path) -> Iterator[Task]:
    """One person teaches, with one take a word or two, and five strangers speak."""

    def split(takes: list[Take], teacher: int, count: int) -> tuple[list[Take], list[Take]]:
        who = sorted({take.speaker for take in takes})[teacher % 6]
        taught = [take for take in takes if take.speaker == who and take.number <= count]
        return taught, [take for take in takes if take.speaker != who]

    others = [take for take in arabic() if take.label in OTHERS]
    for kind in (*SYLLABLES, *IMPOSED):
        for index, group in enumerate(sorted((folder / kind).iterdir())):
            files = [(path, path.stem.split("_")) for path in sorted(group.iterdir())]
            takes = [Take(path, label, who, int(number)) for path, (label, who, number) in files]
            for count in 1, 2:
                teacher = 2 * index + count
                yield Task(kind, *split(takes, teacher, count))
                if kind in IMPOSED and count == 2:
                    yield Task("Imposed, in noise", *split(takes, teacher, count), noisy=True)
                if kind == "High-low, low-high":
                    yield Task("A pair among ten words", *split(takes + others, teacher, count))
    for teacher in range(6):
        taught, tested = split(arabic(), teacher, 1)
        tested = [take for take in tested if take.number == 1]
        yield Task("40 words, no tones", taught, tested, tonal=False)


def accuracies(folder: Path) -> dict[str, float]:
    """Of the best guess, by the name of the task. Rejection is slow to fit, and left out."""
    right: dict[str, list[bool]] = defaultdict(list)
    for task in tasks(folder):
        with mock.patch.multiple(speech, fit_verification=lambda *_: None, learn_misses=None):
            model = train(*examples(task.taught), jobs=1)
        found = model.weigh([audio_of(take.path, task.noisy) for take in task.tested]).best
        for take, best in zip(task.tested, found, strict=True):
            other = task.tonal and take.label in OTHERS
            right["The other eight" if other else task.name] += [model.labels[best] == take.label]
    return {name: float(np.mean(each)) for name, each in right.items()}


def examples(takes: Sequence[Take]) -> tuple[list[Audio], list[str]]:
    return [audio_of(take.path) for take in takes], [take.label for take in takes]


def recoded(method: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """`extract` or `variant` for any constants, with each sample heard only once."""
    heard, toned = {}, replace(PretrainedFrontEnd.load(), tones=True)

    def frames(
        frontend: PretrainedFrontEnd, sample: Audio, *rng: np.random.Generator
    ) -> np.ndarray:
        seeds = [each.integers(1 << 30) for each in rng]
        if (key := (hash(sample.samples.tobytes()), *seeds)) not in heard:
            with mock.patch.object(tones, "with_tones", lambda *parts: np.hstack(parts)):
                both = method(toned, sample, *map(np.random.default_rng, seeds))
            heard[key] = np.split(both.astype(np.float32), [-2], axis=1)
        return tones.with_tones(*heard[key]) if frontend.tones else heard[key][0]

    return frames


def print_table(columns: dict[str, dict[str, float]]) -> None:
    print(f"| Task | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name in next(iter(columns.values())):
        print(f"| {name} | {' | '.join(f'{each[name]:.1%}' for each in columns.values())} |")


def forced(on: bool) -> mock._patch:
    return mock.patch.object(pretrained, "needs_tones", lambda *_: on)


def choose(folder: Path) -> None:
    """Each constant is varied by itself, with the columns on in every task.

    The share is the largest that costs the words without tones no more than half a point.
    """
    extract, variant = recoded(PretrainedFrontEnd.extract), recoded(PretrainedFrontEnd.variant)
    with mock.patch.multiple(PretrainedFrontEnd, extract=extract, variant=variant), forced(True):
        with forced(False):
            columns = {"Off": accuracies(folder)}
        columns["As chosen"] = accuracies(folder)
        for name, values in SETTINGS.items():
            for value in sorted(set(values) - {getattr(tones, name)}):
                with mock.patch.object(tones, name, value):
                    columns[f"{name} {value}"] = accuracies(folder)
    print_table(columns)


def switch(folder: Path) -> None:
    found: dict[str, list[Any]] = defaultdict(list)
    for task in tasks(folder):
        found[task.name].append(tonal_pairs.closest_pair(*examples(task.taught)))
    for name in ORDINARY:
        corpus = load_corpus(measuring.corpora() / name)
        found[name].append(tonal_pairs.closest_pair(corpus.samples, corpus.labels))
    print("| Corpus | Switched on | Likeness | Contrast |\n|---|---|---|---|")
    for name, pairs in found.items():
        likeness, contrast = ([getattr(p, f) for p in pairs] for f in ("likeness", "contrast"))
        spans = " | ".join(f"{min(each):.2f} to {max(each):.2f}" for each in (likeness, contrast))
        print(f"| {name} | {sum(pair.tonal for pair in pairs)} of {len(pairs)} | {spans} |")


def report(folder: Path) -> None:
    with forced(False):
        without = accuracies(folder)
    print_table({"Without": without, "As trained": accuracies(folder)})


def main() -> None:
    commands = {each.__name__: each for each in (make, choose, switch, report)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("folder", type=Path, help="for the validation data")
    options = parser.parse_args()
    commands[options.command](options.folder)
