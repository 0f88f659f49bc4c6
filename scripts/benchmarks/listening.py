"""What the measurements of listening share: the models, the sound, and running a peer."""

import json
import math
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from recognizer import Model, train
from recognizer.corpus import stream_audio

RATE = 16_000
CHUNK = 1280  # 80 ms
TAKES = 5
WAKE_WORDS = ("alexa", "computer", "smart mirror")


@dataclass(frozen=True)
class Setting:
    corpora: Path
    scratch: Path
    peers: str | None
    rounds: int
    seconds: float
    simulated_hours: float
    hours: float | None
    validation: bool

    def files(self, folder: str) -> list[Path]:
        return sorted((self.corpora / folder).iterdir())

    @property
    def wake_takes(self) -> dict[str, list[Path]]:
        return {word: self.files(f"wake-words/teach/{word}")[:TAKES] for word in WAKE_WORDS}

    @property
    def command_takes(self) -> dict[str, list[Path]]:
        words = [folder.name for folder in self.files("speech-commands/train")]
        return {word: self.files(f"speech-commands/train/{word}")[::70][:TAKES] for word in words}

    @cached_property
    def model(self) -> Model:
        return taught(self.wake_takes)

    @cached_property
    def model_file(self) -> Path:
        self.model.save(path := self.scratch / "wake.hmm")
        return path

    @cached_property
    def talk(self) -> np.ndarray:
        """`seconds` of it, to be timed on."""
        return as_pcm(read(self.files("background/speech")[0], self.seconds))

    def background(self) -> Iterator[np.ndarray]:
        """Each recording of talk; with `hours`, an equal time from the start of each."""
        paths = self.files("background/speech")
        seconds = math.inf if self.hours is None else 3600 * self.hours / len(paths)
        return (as_pcm(read(path, seconds)) for path in paths)

    def run_peer(
        self, peer: str, words: Sequence[str], clips: Sequence[np.ndarray], chunk: int = CHUNK
    ) -> tuple[list[list[str]], float]:
        return run_peer(str(self.peers), peer, words, clips, chunk)


def run_peer(
    python: str, peer: str, words: Sequence[str], clips: Sequence[np.ndarray], chunk: int = CHUNK
) -> tuple[list[list[str]], float]:
    """The words that it finds in each clip, and the CPU seconds that they all took."""
    script = Path(__file__).with_name("listening_peers.py")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(archive := Path(folder) / "clips.npz", *clips)
        command = list(map(str, [python, "-Wignore", script, peer, archive, chunk, *words]))
        found, seconds = json.loads(subprocess.check_output(command))
    return found, seconds


def taught(takes: Mapping[str, Sequence[Any]]) -> Model:
    labels = [word for word, samples in takes.items() for _ in samples]
    return train([sample for samples in takes.values() for sample in samples], labels, jobs=1)


def read(path: Path, seconds: float = math.inf) -> np.ndarray:
    """(n,) floats at `RATE`: the recording's first `seconds`."""
    parts, total = [], 0.0
    for block in stream_audio(path):
        parts.append(block.samples)
        if (total := total + block.seconds) >= seconds:
            break
    samples = soxr.resample(np.concatenate(parts), block.rate, RATE)
    return samples[: round(min(seconds, total) * RATE)]


def as_pcm(samples: np.ndarray) -> np.ndarray:
    """16-bit samples, turned down if they would clip."""
    return np.rint(samples * (2**15 - 1) / max(np.abs(samples).max(), 1)).astype(np.int16)
