"""Small vocabularies that are taught by validation speakers, and what is then said to them."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from benchmarks.listening import WAKE_WORDS, read
from distillation import recordings, sources
from measurements.homes import RATE, Home, cut_tightly

from calibration.spellings import ARABIC, COMMANDS, DIGITS
from recognizer import Audio, Model, PretrainedFrontEnd, Recipe, train, typed_corpus
from recognizer.corpus import find_recordings

CLIP = "As recorded"
_NOISE_CLIPS, _UNTRANSCRIBED_TALK = 150, 3  # of the latter, every so many


class Take(NamedTuple):
    samples: np.ndarray
    label: str
    speaker: str
    number: int


class Trial(NamedTuple):
    take: Take
    condition: str
    frames: np.ndarray
    kind: str = "word"  # or "part of the word", or "noise"


@dataclass(eq=False)
class Task:
    name: str
    taught: list[Take]
    said: list[Trial]

    @cached_property
    def model(self) -> Model:
        samples = [Audio(take.samples, RATE) for take in self.taught]
        labels = [take.label for take in self.taught]
        return train(samples, labels, Recipe.of(features="pretrained"), jobs=1)

    @property
    def trials(self) -> list[Trial]:
        return [each for each in self.said if not any(each.take is take for take in self.taught)]


@dataclass(eq=False)
class TypedTask(Task):
    words: Sequence[str]
    language: str

    @cached_property
    def model(self) -> Model:
        corpus = typed_corpus(self.words, self.language)
        return train(corpus.samples, corpus.labels, jobs=1)


class Validation:
    """`data` is the distillation's. Its held-out speakers talk, and its noises are mixed in."""

    def __init__(self, corpora: Path, data: Path) -> None:
        self._corpora, self._frontend = corpora, PretrainedFrontEnd.load()
        self._rng = np.random.default_rng(0)
        spoken = [*filter(sources.is_talk, sources.speech(data, held_out=True))]
        spoken = [u for at, u in enumerate(spoken) if u.text or at % _UNTRANSCRIBED_TALK == 0]
        shuffled = [spoken[at]._replace(text="") for at in self._rng.permutation(len(spoken))]
        sentences = [each / np.abs(each).max() for each, _ in recordings.read_speech(shuffled)]
        self.talk_samples = np.concatenate(sentences)
        self._noises = [read(path) for path in find_recordings(data / "esc-10")]
        machines = map(read, find_recordings(corpora / "arabic-commands/background_noise"))
        self._home = Home([*[np.concatenate(self._noises)] * 3, *machines], self.talk_samples)

    @cached_property
    def talk(self) -> np.ndarray:
        """(frames, dims) of sentences end to end."""
        return self._frames(self.talk_samples)

    @cached_property
    def tasks(self) -> list[Task]:
        noises = self._noises[:: len(self._noises) // _NOISE_CLIPS]
        noise = [Trial(Take(x, "", "", 0), CLIP, self._frames(x), "noise") for x in noises]
        tasks = [*self._arabic(), *self._commands(), *self._digits(), *self._wake_words()]
        for place, task in enumerate(tasks):
            task.said = task.said + noise[place % 3 :: 3]
        return tasks

    def typed_tasks(self) -> Iterator[Task]:
        """Half of each vocabulary is typed, and then the other half. All of it is said."""
        vocabularies = {
            "Arabic": (ARABIC, "ar", self._listed("arabic-commands/val.csv", range(2))),
            "Commands": (COMMANDS, "en-us", self._numbered("speech-commands/train", every=10)),
            "Digits": (DIGITS, "en-us", self._listed("fsdd/train.csv", range(8, 11))),
        }
        noises = self._noises[:: len(self._noises) * 3 // _NOISE_CLIPS]
        noise = [Trial(Take(x, "", "", 0), CLIP, self._frames(x), "noise") for x in noises]
        for name, (words, language, takes) in vocabularies.items():
            trials = self._tried(takes, every=8) + noise
            for first in (0, 1):
                yield TypedTask(f"{name}, typed", [], trials, words[first::2], language)
        takes = self._numbered("wake-words/teach")
        trials = self._tried(takes, every=2) + self._halves(takes) + trials
        yield TypedTask("Wake words, typed", [], trials, WAKE_WORDS, "en-us")

    def _arabic(self) -> Iterator[Task]:
        takes = self._listed("arabic-commands/val.csv")
        words, speakers = sorted({t.label for t in takes}), sorted({t.speaker for t in takes})
        trials = self._tried(takes, every=4)
        for place, speaker in enumerate(speakers):
            own = [take for take in takes if take.speaker == speaker]
            once = [t for t in own if t.label in words[place % 2 :: 2] and t.number == 1]
            yield Task("Arabic, 1 take", once, trials[place % 2 :: 2] if place > 2 else trials)
            if place < 2:
                yield Task(
                    "Arabic, 2 takes", [t for t in own if t.label in words[place::2]], trials
                )
            yield self._phrases(takes, speaker, self._rng.permutation(words)[:12].reshape(4, 3))

    def _phrases(self, takes: list[Take], teacher: str, triples: np.ndarray) -> Task:
        """The first two words of each triple make a phrase. With the third, it is a near miss."""
        cut = {take[1:]: cut_tightly(take.samples) for take in takes}
        phrases, misses = [], []
        for speaker, number in sorted({take[2:] for take in takes}):
            for words in triples.tolist():
                a, b, c = (cut[word, speaker, number] for word in words)
                phrases.append(Take(np.concatenate([a, b]), words[0], speaker, number))
                wrong = (
                    [a, c],
                    [c, b],
                    [a, a],
                    [a],
                    [b],
                    [a, c[: len(b) * 2 // 3], b[len(b) * 2 // 3 :]],
                )
                for index in range(6) if speaker == teacher else self._rng.choice(6, 2):
                    misses.append(self._miss(phrases[-1], wrong[index]))
        taught = [take for take in phrases if take.speaker == teacher and take.number == 1]
        return Task("Arabic phrases, 1 take", taught, self._tried(phrases, every=4) + misses)

    def _commands(self) -> Iterator[Task]:
        takes = self._numbered("speech-commands/train")
        trials = self._tried([take for take in takes if take.number % 7 == 2], every=4)
        for first in (3, 4, 5, 6):
            some = self._half([take for take in takes if take.number % 70 == first])
            yield Task("Commands, 5 takes", some, trials)
        yield Task("Commands, 1 take", self._half([t for t in takes if t.number == 71]), trials)
        yield Task(
            "Commands, 50 takes", self._half([t for t in takes if t.number % 7 == 0]), trials
        )

    def _digits(self) -> Iterator[Task]:
        takes = self._listed("fsdd/train.csv", range(5, 12))
        trials = self._tried([take for take in takes if take.number >= 8], every=4)
        for speaker in sorted({take.speaker for take in takes}):
            own = [take for take in takes if take.speaker == speaker and take.number < 8]
            yield Task("Digits, 3 takes", self._half(own), trials)

    def _wake_words(self) -> Iterator[Task]:
        takes = self._numbered("wake-words/teach")
        trials = self._tried(takes, every=1) + self._tried(takes, every=1)[len(takes) * 2 :]
        trials += self._halves(takes)
        others = self._tried(self._numbered("speech-commands/train", every=25), every=9)
        for first in (0, 5, 10):
            five = [take for take in takes if first <= take.number < first + 5]
            yield Task("Wake words, 5 takes", five, trials + others)

    def _halves(self, takes: list[Take]) -> list[Trial]:
        """Near misses that hold half of a take."""
        trials = []
        for take in takes:
            start, stop = np.array(self._frontend.span(self._frames(take.samples))) * RATE // 50
            a, b = np.array_split(take.samples[start:stop], 2)
            talk = self._home.as_loud(take.samples, self.talk_samples, len(a))
            trials += [
                self._miss(take, parts) for parts in ([a], [b], [a, a], [a, talk], [talk, b])
            ]
        return trials

    def _half(self, takes: list[Take]) -> list[Take]:
        """Those of just over half the words. The rest are to be rejected."""
        words = sorted({take.label for take in takes})
        kept = self._rng.permutation(words)[: len(words) // 2 + 1]
        return [take for take in takes if take.label in kept]

    def _tried(self, takes: Sequence[Take], every: int) -> list[Trial]:
        """Each take as it is, and in one of `every` conditions."""
        trials = [Trial(take, CLIP, self._frames(take.samples)) for take in takes]
        turns = cycle([True, *[False] * (every - 1)])
        for take in takes:
            for (name, heard), turn in zip(self._home.conditions().items(), turns, strict=False):
                trials += [Trial(take, name, self._frames(heard(take.samples)))] if turn else []
        return trials

    def _miss(self, take: Take, parts: Sequence[np.ndarray]) -> Trial:
        frames = self._frames(self._home.quiet(np.concatenate(parts)))
        return Trial(take, CLIP, frames, "part of the word")

    def _frames(self, samples: np.ndarray) -> np.ndarray:
        return self._frontend.extract(Audio(samples, RATE))

    def _listed(self, manifest: str, numbers: range = range(100)) -> list[Take]:
        path, takes = self._corpora / manifest, []
        for row in csv.DictReader(path.read_text().splitlines()):
            if (number := int(Path(row["path"]).stem.split("_")[-1])) in numbers:
                takes.append(
                    Take(read(path.parent / row["path"]), row["label"], row["speaker"], number)
                )
        return takes

    def _numbered(self, folder: str, every: int = 1) -> list[Take]:
        return [
            Take(read(path), word.name, "", number)
            for word in sorted((self._corpora / folder).iterdir())
            for number, path in [*enumerate(sorted(word.iterdir()))][::every]
        ]
