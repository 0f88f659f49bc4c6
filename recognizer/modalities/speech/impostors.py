"""Sounds that are none of the words: noise, clicks, fragments and words of no class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.training.calibration.rejection import Impostors
from recognizer_features.frontend import FrontEnd
from recognizer_features.samples import Audio, Sample


@dataclass(frozen=True, eq=False)
class SpeechImpostors(Impostors):
    frontend: FrontEnd

    def make(
        self, samples: Sequence[Audio], others: Sequence[Audio], rng: np.random.Generator
    ) -> list[list[Sample]]:
        pairs = zip(samples, others, strict=True)
        return [
            [_noise(audio, rng) for audio in samples],
            [_click(audio, rng) for audio in samples],
            [_fragment(audio, self.frontend, rng) for audio in samples],
            [_strange_word(audio, other, self.frontend, rng) for audio, other in pairs],
        ]

    def cut(self, reject: Audio, typical: Sequence[Audio], most: int) -> list[Sample]:
        seconds = float(np.median([audio.seconds for audio in typical]))
        if reject.seconds < 3 * seconds:
            return [reject]
        sound, size = reject.samples, max(1, round(seconds * reject.rate))
        starts = np.linspace(0, len(sound) - size, min(most, len(sound) // size)).astype(int)
        return [Audio(sound[start : start + size], reject.rate) for start in starts]

    def without_silence(self, samples: Sequence[Audio]) -> list[Sample]:
        return [_gated(audio) for audio in samples]


def _gated(audio: Audio) -> Audio:
    """Cut as tightly as a noise gate or an editor would."""
    loud = np.flatnonzero(np.abs(audio.samples) >= 0.02 * np.abs(audio.samples).max())
    return Audio(audio.samples[loud[0] : loud[-1] + 1], audio.rate)


def _noise(like: Audio, rng: np.random.Generator) -> Audio:
    """Steady or wavering, of any colour."""
    count = max(len(like.samples), like.rate // 4)
    spectrum = np.fft.rfft(rng.normal(size=count))
    bands = np.linspace(0, 1, len(spectrum))
    decibels = np.interp(bands**0.5, np.linspace(0, 1, 12), rng.normal(-2, 5, 12).cumsum())
    sound = np.fft.irfft(spectrum * 10 ** (decibels / 20), count)
    swell = rng.normal(0, rng.choice([0.0, 0.1, 0.25]), 9)
    sound *= 10 ** np.interp(np.linspace(0, 8, count), np.arange(9), swell)
    return Audio(0.3 * sound / np.abs(sound).max(), like.rate)


def _click(like: Audio, rng: np.random.Generator) -> Audio:
    """A click, or a knock that dies away, in a quiet room or in digital silence."""
    sound = _noise(like, rng).samples
    since = np.arange(len(sound)) - rng.integers(len(sound) // 4, len(sound) * 3 // 4)
    if rng.random() < 0.5:
        burst = 1.0 * (np.abs(since) < rng.uniform(0.002, 0.025) * like.rate)
    else:
        burst = (since >= 0) * np.exp(-np.abs(since) / (rng.uniform(0.01, 0.06) * like.rate))
    return Audio(sound * (burst + rng.choice([0.0, 1e-3, 1e-2])), like.rate)


def _middle(audio: Audio, frontend: FrontEnd, share: float) -> int:
    """The index of the sound sample that lies `share` of the way through the word."""
    start, stop = frontend.span(frontend.extract(audio))
    seconds = frontend.locate(audio)[start + int(share * (stop - start))]
    return int(np.clip(seconds * audio.rate, 1, len(audio.samples)))


def _fragment(audio: Audio, frontend: FrontEnd, rng: np.random.Generator) -> Audio:
    return Audio(audio.samples[: _middle(audio, frontend, rng.uniform(0.3, 0.55))], audio.rate)


def _strange_word(
    audio: Audio, other: Audio, frontend: FrontEnd, rng: np.random.Generator
) -> Audio:
    """The word backward, or its beginning with the end of another."""
    if other is audio or other.rate != audio.rate or rng.random() < 0.5:
        return Audio(audio.samples[::-1], audio.rate)
    head = audio.samples[: _middle(audio, frontend, 0.45)]
    tail = other.samples[_middle(other, frontend, 0.45) :]
    gain = np.abs(audio.samples).max() / max(np.abs(other.samples).max(), 1e-6)
    return Audio(np.concatenate([head, gain * tail]), audio.rate)
