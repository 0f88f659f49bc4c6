"""What a real home does to a spoken word: noise, another talker, a room, haste, a child's voice."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import fftconvolve

RATE = 16_000
_LOUDEST = 2048  # samples: 128 ms
_MARGIN, _TALK_AROUND = RATE // 2, 2 * RATE
_FAINT_DB = 45
_ROOMS = 12

Condition = Callable[[np.ndarray], np.ndarray]


def loudest(sound: np.ndarray) -> float:
    """The root mean square of its loudest 128 ms. Ratios are between these."""
    squares = np.pad(sound, (0, _LOUDEST)) ** 2
    return float(sliding_window_view(squares, _LOUDEST)[::128].mean(axis=1).max() ** 0.5) + 1e-9


def cut_tightly(take: np.ndarray) -> np.ndarray:
    """From the first to the last 10 ms that stand out, within a short pause of the loudest."""
    frames = take[: len(take) // 160 * 160].reshape(-1, 160)
    powers = frames.var(axis=1) + np.diff(frames).var(axis=1)
    least = min(max(powers.max() / 1000, 10 * np.quantile(powers, 0.2)), powers.max() / 30)
    loud = np.flatnonzero(powers >= least)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > 30) + 1)
    word = max(runs, key=lambda run: powers[run].sum())
    return take[max(word[0] - 1, 0) * 160 : (word[-1] + 2) * 160]


@dataclass
class Home:
    """Each method takes a word's samples at RATE, and gives them as they are heard."""

    noises: Sequence[np.ndarray]
    talk: np.ndarray
    rng: np.random.Generator = field(default_factory=partial(np.random.default_rng, 0))

    def conditions(self) -> dict[str, Condition]:
        return {
            "Quiet": self.quiet,
            "Noise, 10 dB": partial(self.noisy, decibels=10),
            "Noise, 5 dB": partial(self.noisy, decibels=5),
            "One other talker, 10 dB": self.over_a_talker,
            "Across a simulated room, 15 dB": self.across_a_room,
            "Amid talk, with no pause": self.amid_talk,
            "Five semitones up": partial(self.altered, effect="pitch 500"),
            "1.6 times the speed": partial(self.altered, effect="tempo -s 1.6"),
            "Half the speed": partial(self.altered, effect="tempo -s 0.5"),
        }

    def quiet(self, take: np.ndarray) -> np.ndarray:
        return self._mixed(np.pad(take, _MARGIN), self._hiss, _FAINT_DB)

    def noisy(self, take: np.ndarray, decibels: float) -> np.ndarray:
        noise = self.noises[int(self.rng.integers(len(self.noises)))]
        return self._mixed(np.pad(take, _MARGIN), noise, decibels)

    def over_a_talker(self, take: np.ndarray) -> np.ndarray:
        return self._mixed(np.pad(take, _MARGIN), self.talk, 10)

    def across_a_room(self, take: np.ndarray) -> np.ndarray:
        response = self._rooms[self.rng.integers(_ROOMS)]
        return self.noisy(fftconvolve(take, response)[: len(take) + _MARGIN // 2], 15)

    def amid_talk(self, take: np.ndarray) -> np.ndarray:
        before, after = (self.as_loud(take, self.talk, _TALK_AROUND) for _ in range(2))
        return np.concatenate([before, cut_tightly(take), after])

    def altered(self, take: np.ndarray, effect: str) -> np.ndarray:
        raw = ["-t", "f32", "-r", str(RATE), "-c", "1", "-"]
        samples = (take / (2 * np.abs(take).max())).astype(np.float32).tobytes()
        changed = subprocess.check_output(
            ["sox", "-V1", *raw, *raw, *effect.split()], input=samples
        )
        return self.quiet(np.frombuffer(changed, np.float32))

    def as_loud(self, take: np.ndarray, track: np.ndarray, samples: int) -> np.ndarray:
        """So many `samples` from anywhere in `track`, as loud as `take`."""
        stretch = track.take(self.rng.integers(len(track)) + np.arange(samples), mode="wrap")
        stretch = stretch.astype(np.float32)
        return stretch * np.float32(loudest(take) / loudest(stretch))

    def _mixed(self, take: np.ndarray, track: np.ndarray, decibels: float) -> np.ndarray:
        return take + self.as_loud(take, track, len(take)) * 10 ** (-decibels / 20)

    @cached_property
    def _hiss(self) -> np.ndarray:
        return np.random.default_rng(0).normal(size=10 * RATE)

    @cached_property
    def _rooms(self) -> list[np.ndarray]:
        """Impulse responses from 2 to 5 m away, with 0.3 to 0.8 s of reverberation."""
        import pyroomacoustics as acoustics

        responses = []
        times, distances = np.linspace(0.3, 0.8, _ROOMS), self.rng.uniform(2, 5, _ROOMS)
        for seconds, metres in zip(times, distances, strict=True):
            size = self.rng.uniform((6.5, 4, 2.5), (8, 6, 3))
            absorption, order = acoustics.inverse_sabine(seconds, size)
            walls = acoustics.Material(absorption)
            room = acoustics.ShoeBox(size, fs=RATE, materials=walls, max_order=min(order, 60))
            room.add_source([0.7 + 0.96 * metres, 1.2 + 0.27 * metres, 1.5])
            room.add_microphone([0.7, 1.2, 1.0])
            room.compute_rir()
            responses.append(room.rir[0][0].astype(np.float32))
        return responses
