"""Recordings at the network's rate, end to end in one file, with what is known of each."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import soxr
from scipy.ndimage import median_filter

from distillation import espeak
from distillation.sources import Utterance
from recognizer import Audio, InputError, load_sample
from recognizer_features.pretrained.bands import RATE

FRAME = 320  # samples from one frame to the next, for teacher and student alike
SYNTHETIC = "espeak-ng"
_SHORTEST = RATE // 2
# People teach with synthetic voices too, so sentences are also heard in those.
_SYNTHESISED, _SYNTHESISED_ENGLISH, _LONGEST_TEXT = 0.35, 0.15, 110


@dataclass
class Recording:
    frames: int
    language: str = ""
    speaker: str = ""
    words: list[list[espeak.Phone]] = field(default_factory=list)


@dataclass
class Pack:
    samples: np.ndarray  # (frames * FRAME,) float16
    recordings: list[Recording]

    @classmethod
    def kept(cls, path: Path, parts: Iterable[tuple[np.ndarray, Recording]] = ()) -> Self:
        """The pack at `path`, which is first made of `parts` if it is not there."""
        index = path.with_suffix(".json")
        if not index.exists():
            rows = []
            with path.open("wb") as file:
                for samples, recording in parts:
                    (samples / np.abs(samples).max()).astype(np.float16).tofile(file)
                    rows.append(asdict(recording))
            index.write_text(json.dumps(rows))
        recordings = [Recording(**row) for row in json.loads(index.read_text())]
        return cls(np.asarray(np.memmap(path, np.float16, "c")), recordings)

    @property
    def offsets(self) -> np.ndarray:
        """(recordings + 1,) the frame at which each begins."""
        return np.cumsum([0, *(recording.frames for recording in self.recordings)])

    def sounds(self) -> list[np.ndarray]:
        return np.split(self.samples, self.offsets[1:-1] * FRAME)


def decibels(samples: np.ndarray) -> np.ndarray:
    """(frames,) the level of each, with the high frequencies raised so that an "s" counts."""
    frames = samples.astype(np.float32).reshape(-1, FRAME)
    return 10 * np.log10(frames.var(axis=1) + np.diff(frames).var(axis=1) + 1e-12)


def read_speech(
    utterances: Iterable[Utterance], *, synthesise: bool = False
) -> Iterator[tuple[np.ndarray, Recording]]:
    rng = np.random.default_rng(0)
    for path, language, speaker, text in utterances:
        if not len(samples := _read(path)):
            continue
        samples, words = _without_silent_ends(samples), espeak.phones(text, language)
        yield samples, Recording(len(samples) // FRAME, language, speaker, words)
        share = _SYNTHESISED_ENGLISH if language == "en" else _SYNTHESISED
        if synthesise and words and len(text) < _LONGEST_TEXT and rng.random() < share:
            samples = _whole_frames(Audio(espeak.say(text, language, rng), espeak.RATE))
            yield samples, Recording(len(samples) // FRAME, language, SYNTHETIC, words)


def read_noise(paths: Iterable[Path]) -> Iterator[tuple[np.ndarray, Recording]]:
    for path in paths:
        samples = np.trim_zeros(_read(path))
        if (frames := len(samples) // FRAME) * FRAME >= _SHORTEST:
            yield samples[: frames * FRAME], Recording(frames)


def _read(path: Path) -> np.ndarray:
    """No samples if the file is of no use."""
    try:
        audio = load_sample(path)
    except InputError as error:
        print(f"skipped {error}", file=sys.stderr)
        return np.zeros(0)
    assert isinstance(audio, Audio)
    samples = _whole_frames(audio)
    return samples if len(samples) >= _SHORTEST and np.abs(samples).max() > 1e-3 else samples[:0]


def _whole_frames(audio: Audio) -> np.ndarray:
    samples = soxr.resample(audio.samples, audio.rate, RATE)
    return samples[: len(samples) // FRAME * FRAME]


def _without_silent_ends(samples: np.ndarray) -> np.ndarray:
    """Up to half of a read sentence's file is silence, which would cost as much to learn from."""
    levels = median_filter(decibels(samples), 5)
    threshold = max(levels.max() - 32, np.quantile(levels, 0.1) + 8)
    loud = np.flatnonzero(levels >= min(threshold, levels.max() - 6))
    return samples[max(loud[0] - 10, 0) * FRAME : (loud[-1] + 12) * FRAME]
