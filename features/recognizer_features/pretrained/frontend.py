"""From a recording to frames that say which sounds were spoken, whoever spoke them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from recognizer_features.audio.augment import TELEPHONE_RATE, in_a_room
from recognizer_features.base.errors import InputError, UsageError
from recognizer_features.base.stored import stored
from recognizer_features.pretrained import bands
from recognizer_features.pretrained.network import FRAMES_A_STEP, Block, SpeechNetwork, normalised
from recognizer_features.pretrained.streaming import NetworkStream
from recognizer_features.pretrained.tones import COLUMNS, ToneStream
from recognizer_features.samples import Audio

SHIPPED = Path(__file__).with_name("network.npz")
SILENCE = 0  # the column that is near 1 where nobody speaks, whatever else is heard

_QUIET = 0.6
_LONGEST_CLOSURE = 8  # frames of silence inside a word, before a stop is released
_LEAST_PART = 0.3  # a stretch of speech that much of the longest is no stray sound
_FEWEST_FRAMES = 6
_SAME_SOUND = 0.6  # a cosine


@stored("pretrained")
@dataclass(frozen=True, eq=False)
class PretrainedFrontEnd:
    """Frames of unit length, 50 a second, from a small network distilled from a large one.

    A model holds its own copy of the weights, in half precision, so a later network cannot
    change its answers.
    """

    network: SpeechNetwork
    filters: np.ndarray  # (FFT bins, bands)
    edition: int = 1  # which of the networks that have been released it is
    tones: bool = False  # whether more columns say how the pitch moves

    frame_rate = FRAMES_A_STEP * bands.RATE / bands.STEP
    alphabet = 0
    background = None

    @classmethod
    @cache
    def load(cls, path: Path = SHIPPED) -> Self:
        """By default, the network that comes with the package."""
        with np.load(path) as file:
            parts = (file[name] for name in ("taps", "ahead", "expansion", "bias", "contraction"))
            blocks = [
                Block(taps, int(ahead), *rest) for taps, ahead, *rest in zip(*parts, strict=True)
            ]
            ends = {name: file[name] for name in ("stem", "stem_bias", "head", "head_bias")}
            return cls(
                SpeechNetwork(blocks=tuple(blocks), **ends), file["filters"], int(file["edition"])
            )

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = dict(
            vars(self.network), filters=self.filters, edition=self.edition
        )
        blocks = [vars(block) for block in arrays.pop("blocks")]
        arrays |= {name: np.stack([block[name] for block in blocks]) for name in blocks[0]}
        np.savez(path, **arrays)

    @property
    def streams(self) -> tuple[int, ...]:
        return (self.network.dims + COLUMNS * self.tones,)

    def extract(self, sample: Audio) -> np.ndarray:
        """(frames, dims) float32. The level, a DC offset and silence around it change nothing."""
        return self.stream(sample.rate).finish(sample.samples)[: self._count(sample)]

    def variant(self, sample: Audio, rng: np.random.Generator) -> np.ndarray:
        """Like `extract`, in a room, and played faster or slower, which makes it another voice."""
        rate = max(round(sample.rate * np.exp(rng.uniform(-0.15, 0.15))), 1)
        near, far = (
            self._stream(rate).finish(samples)
            for samples in (sample.samples, in_a_room(sample.samples, sample.rate, rng))
        )
        # The room may blur a sound, but not replace it, nor move the word's ends.
        speech = np.linalg.norm(near[:, 1:], axis=1, keepdims=True)
        far = np.hstack([near[:, :1], speech * normalised(far[:, 1:])])
        return np.where(np.vecdot(near, far)[:, None] > _SAME_SOUND, far, near)

    def span(self, frames: np.ndarray) -> tuple[int, int]:
        """From the first to the last stretch of speech that is more than a stray sound."""
        speech = 1 - frames[:, SILENCE]
        # A take in which nothing sounds like speech still has a part that sounds most like it.
        least = min(1 - _QUIET, np.sort(speech)[-_FEWEST_FRAMES:][0])
        active = np.flatnonzero(speech >= least)
        stretches = np.split(active, np.flatnonzero(np.diff(active) > _LONGEST_CLOSURE) + 1)
        sizes = np.array([speech[stretch].sum() for stretch in stretches]).clip(0)
        kept = np.flatnonzero(sizes >= _LEAST_PART * sizes.max())
        return int(stretches[kept[0]][0]), int(stretches[kept[-1]][-1]) + 1

    def locate(self, sample: Audio) -> np.ndarray:
        return (np.arange(self._count(sample)) + 0.5) / self.frame_rate

    def boundary(self, frame: int) -> float:
        return frame / self.frame_rate

    def stream(self, rate: int | None) -> NetworkStream:
        if rate is None:
            raise UsageError("a stream of audio needs its sample rate")
        check_rate(rate)
        return self._stream(rate)

    def _stream(self, rate: int) -> NetworkStream:
        return (ToneStream if self.tones else NetworkStream)(self.network, self.filters, rate)

    def _count(self, sample: Audio) -> int:
        return max(int(sample.seconds * self.frame_rate), 1)


def amid_silence(frames: np.ndarray, count: int) -> np.ndarray:
    """`frames` (frames, dims), with `count` frames of pure silence on each side."""
    silence = np.eye(1, frames.shape[1], SILENCE, np.float32).repeat(count, axis=0)
    return np.concatenate([silence, frames, silence])


def check_rate(rate: int) -> None:
    if rate < TELEPHONE_RATE:
        raise InputError(
            f"the recording is sampled at {rate} Hz and this model needs at least"
            f" {TELEPHONE_RATE} Hz: record at a higher rate, or train with --features mfcc"
        )
