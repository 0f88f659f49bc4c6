"""The files that the features are timed on, beside the corpora themselves."""

import csv
import shutil
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from benchmarks.timing import Setting
from recognizer import Audio, load_corpus, load_sample

_TAKES = 5
_SENTENCES = 5000


class Inputs:
    def __init__(self, setting: Setting) -> None:
        self._folder, corpora = setting.scratch / "inputs", setting.corpora
        self._folder.mkdir(exist_ok=True)
        self.corpora = corpora
        self.digits, self.digit_tests = corpora / "fsdd/train.csv", corpora / "fsdd/test.csv"
        self.words = corpora / "speech-commands/train"
        self.word_tests = corpora / "speech-commands/test"
        self.pen, self.pen_tests = (
            corpora / f"pendigits/pendigits-orig.t{x}" for x in ("ra", "es")
        )
        self.syllables = corpora / "hangul/syllables.jsonl"
        self.talk = corpora / "background/speech"
        self.clip = min(self.word_tests.glob("yes/*"))

    def first_lines(self, name: str, count: int = 1) -> Path:
        """Of the corpus `name`, in JSON Lines."""
        path = self._folder / f"{count}-{Path(name).name}"
        with (self.corpora / name).open(encoding="utf-8") as lines:
            path.write_text("".join(islice(lines, count)), encoding="utf-8")
        return path

    @cached_property
    def drawing(self) -> Path:
        return self.first_lines("uji/characters.jsonl")

    @cached_property
    def few_takes(self) -> Path:
        """Ten Arabic words, from five takes each."""
        corpus = load_corpus(self.corpora / "arabic-commands/train.csv")
        for number, label in enumerate(sorted(set(corpus.labels))[:10]):
            clips = (
                clip
                for clip, own in zip(corpus.samples, corpus.labels, strict=True)
                if own == label
            )
            for take, clip in enumerate(islice(clips, _TAKES)):
                path = self._folder / f"few/word{number}/{take}.wav"
                path.parent.mkdir(parents=True, exist_ok=True)
                write_wav(path, audio_of(clip))
        return self._folder / "few"

    @cached_property
    def digits_but_one(self) -> Path:
        """FSDD's training set, less its last take."""
        header, *rows = csv.reader(self.digits.read_text(encoding="utf-8").splitlines())
        path = self._folder / "but-one.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            located = ([self.digits.parent / name, *rest] for name, *rest in rows[:-1])
            csv.writer(file).writerows([header, *located])
        return path

    def string(self, words: int) -> tuple[Path, str]:
        """FSDD's test clips, joined with pauses, and what is said."""
        corpus, rng = load_corpus(self.digit_tests), np.random.default_rng(0)
        chosen = corpus.subset(rng.integers(len(corpus), size=words))
        clips = [np.pad(audio_of(clip).samples, 1000) for clip in chosen.samples]
        samples = np.concatenate(clips)
        path = self._folder / f"{words}-words.wav"
        write_wav(path, Audio(samples + rng.normal(0, 1e-3, len(samples)), 8000))
        return path, " ".join(chosen.labels)

    @cached_property
    def grammar(self) -> Path:
        """Of 5,000 sentences of digits."""
        rng, sentences = np.random.default_rng(0), {self.string(5)[1]}
        while len(sentences) < _SENTENCES:
            sentences.add(" ".join(map(str, rng.integers(10, size=rng.integers(3, 8)))))
        path = self._folder / "sentences.jsgf"
        path.write_text(f"public <s> = {' | '.join(sorted(sentences))};", encoding="utf-8")
        return path

    def copy_of(self, folder: Path, name: str) -> Path:
        return shutil.copytree(folder, self._folder / name, dirs_exist_ok=True)


def audio_of(sample: object) -> Audio:
    audio = load_sample(sample)
    assert isinstance(audio, Audio)
    return audio


def write_wav(path: Path, audio: Audio) -> None:
    wavfile.write(path, audio.rate, (audio.samples.clip(-1, 1) * 32767).astype(np.int16))
