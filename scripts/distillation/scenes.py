"""Minibatches: clean speech in other voices, rooms, noises and channels, with its clean targets."""

from collections.abc import Sequence

import numpy as np
import soxr
from scipy.signal import fftconvolve

from distillation.targets import DIMS
from distillation.teacher import HOP as FRAME
from recognizer_features.audio.augment import colouring
from recognizer_features.audio.spectra import mel_filters
from recognizer_features.pretrained import bands
from recognizer_features.pretrained.bands import RATE
from recognizer_features.pretrained.network import FRAMES_A_STEP, normalised

SILENCE = np.eye(DIMS, dtype=np.float32)[0]
# Without lone syllables, the network takes a curt "up" for a bang.
_EXCERPT_FRAMES = ((7, 16), (7, 16), (14, 30), (25, 60), (60, 140), (100, 220))
_BINS = bands.FFT_SIZE // 2 + 1
_SPECTRA_A_FRAME = bands.SPECTRA_A_STEP // FRAMES_A_STEP


def filter_bank() -> np.ndarray:
    """(bins, BANDS). The top is left out, since resamplers and codecs differ there."""
    filters = mel_filters(RATE, bands.FFT_SIZE, bands.BANDS + 1, lowest=50)
    return np.ascontiguousarray(filters[:, :-1])


def _rms(sound: np.ndarray) -> float:
    return float(np.sqrt(sound @ sound / len(sound))) + 1e-9


class Scenes:
    """Draws scenes from `speech` (waveforms), its `targets` (frames, DIMS) and `noises`."""

    def __init__(
        self,
        speech: Sequence[np.ndarray],
        targets: Sequence[np.ndarray],
        noises: Sequence[np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        self._speech, self._targets, self._noises, self.rng = speech, targets, noises, rng
        # Long recordings come from few people, so they count for less than their length.
        self._odds = np.cumsum([len(each) ** 0.6 for each in targets])
        self._filters = filter_bank()
        self._steady = [self._coloured(4 * RATE) for _ in range(150)]
        self._babble = [self._crowd(4 * RATE) for _ in range(60)]

    def minibatch(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Scenes end to end: the network's inputs (steps, inputs) and targets (frames, DIMS)."""
        powers = [np.zeros((bands.PAST_SPECTRA, bands.BANDS), np.float32)]
        targets: list[np.ndarray] = []
        while sum(map(len, targets)) < steps * FRAMES_A_STEP:
            heard, wanted = self._scene()
            powers.append(heard)
            targets.append(wanted)
        inputs = bands.network_inputs(np.concatenate(powers))
        return inputs[:steps], np.concatenate(targets)[: steps * FRAMES_A_STEP]

    def _chance(self, share: float) -> bool:
        return self.rng.random() < share

    def _scene(self) -> tuple[np.ndarray, np.ndarray]:
        rng = self.rng
        voice, targets = self._excerpt()
        # Resampling moves pitch and formants; the hop then sets the pace, as slow as lone words.
        speed = np.exp(rng.uniform(-0.17, 0.17))
        hop = round(bands.HOP * np.exp(rng.uniform(-0.38, 0.12)) / speed)
        voice = soxr.resample(voice, RATE * speed, RATE, "LQ")
        before, after = (rng.random(2) ** 2 * 0.33 * RATE).astype(int) + bands.WINDOW
        sound = np.pad(voice / _rms(voice), (before, after))
        if self._chance(0.3):
            sound = self._reverberated(sound)
        if self._chance(0.04):
            sound, targets = self._recorded_noise(len(sound)), SILENCE[None]
            if self._chance(0.4):
                sound *= rng.choice([0, 0.01, 0.1])
                self._add_event(sound, len(sound) // 4, len(sound))
        elif self._chance(0.08):
            self._add_event(sound, *((0, before) if self._chance(0.5) else (-after, len(sound))))
        if self._chance(0.7):
            noise = self._noise(len(sound))
            if self._chance(0.3):  # a clip that was cut tightly, or went through a noise gate
                noise[:before] = noise[-after:] = 0
            sound += noise * 10 ** (-rng.triangular(-4, 14, 42) / 20)
        powers = self._through_a_channel(sound, hop)

        count = len(powers) // _SPECTRA_A_FRAME
        middles = (np.arange(count) * _SPECTRA_A_FRAME + 0.5) * hop + bands.WINDOW / 2
        places = ((middles - before) * speed / FRAME + 1).clip(0, len(targets) + 0.999)
        padded = np.vstack([SILENCE, targets, SILENCE], dtype=np.float32)
        below, share = places.astype(int), (places % 1).astype(np.float32)[:, None]
        wanted = padded[below] * (1 - share) + padded[below + 1] * share
        return powers[: count * _SPECTRA_A_FRAME], normalised(wanted)

    def _excerpt(self) -> tuple[np.ndarray, np.ndarray]:
        """A syllable's, a word's or a phrase's length of one recording, cut where it is quiet."""
        index = int(np.searchsorted(self._odds, self.rng.uniform(0, self._odds[-1])))
        targets, waveform = self._targets[index], self._speech[index]
        length = int(self.rng.integers(*self.rng.choice(_EXCERPT_FRAMES)))
        reach = min(length // 3, 5)
        # Starts run past both ends, so that real beginnings and endings are heard often.
        first = int(self.rng.integers(-length // 3, max(len(targets) - 2 * length // 3, 1)))

        def quietest(near: int) -> int:
            if not reach < near < len(targets) - reach:
                return 0 if near <= reach else len(targets)
            around = waveform[(near - reach) * FRAME : (near + reach) * FRAME].astype(np.float32)
            return near - reach + int(around.reshape(-1, FRAME).var(axis=1).argmin())

        start, stop = quietest(first), quietest(first + length)
        return waveform[start * FRAME : stop * FRAME].astype(np.float32), targets[start:stop]

    def _reverberated(self, sound: np.ndarray) -> np.ndarray:
        length = int(self.rng.uniform(0.12, 0.8) * RATE)  # until it is 60 dB down
        response = self.rng.standard_normal(length) * np.logspace(0, -3, length)
        response[: self.rng.integers(20, 200)] = 0
        response *= 10 ** self.rng.uniform(-0.8, 0.25) / np.linalg.norm(response)
        response[0] = 1
        response = (response / np.linalg.norm(response)).astype(np.float32)
        return fftconvolve(sound, response[: 2 * length // 3])[: len(sound)]

    def _piece(self, sounds: Sequence[np.ndarray], length: int) -> np.ndarray:
        sound = sounds[int(self.rng.integers(len(sounds)))]
        rolled = np.roll(sound, -self.rng.integers(len(sound)))
        piece = np.resize(rolled, length).astype(np.float32)
        return piece / _rms(piece)

    def _noise(self, length: int) -> np.ndarray:
        kind = self.rng.random()
        if kind < 0.45:
            return self._piece(self._steady, length)
        if kind < 0.57:
            return 0.6 * self._piece(self._babble, length)
        noise = self._recorded_noise(length)
        return noise + 0.3 * self._piece(self._steady, length) if self._chance(0.4) else noise

    def _recorded_noise(self, length: int) -> np.ndarray:
        """Played at another speed, so that a few kinds of noise stand for many."""
        speed = np.exp(self.rng.uniform(-0.6, 0.5))
        piece = self._piece(self._noises, int(length * speed) + 2)
        return np.resize(soxr.resample(piece, RATE * speed, RATE, "QQ"), length)

    def _coloured(self, length: int) -> np.ndarray:
        bins = length // 2 + 1
        slope = (np.arange(bins) / bins + 0.01) ** -self.rng.uniform(0, 2.5)
        gains = np.sqrt(slope * colouring(bins, 6, self.rng))
        if self._chance(0.15):  # a hum or a whine
            pitch = round(np.exp(self.rng.uniform(np.log(50), np.log(2000))) * length / RATE)
            gains[pitch::pitch] *= 150 * self.rng.random(len(gains[pitch::pitch])) ** 4 + 1
        return np.fft.irfft(np.fft.rfft(self.rng.normal(size=length)) * gains).astype(np.float32)

    def _crowd(self, length: int) -> np.ndarray:
        voices = [self._piece(self._speech, length) for _ in range(self.rng.integers(6, 12))]
        return np.sum(voices, axis=0)

    def _add_event(self, sound: np.ndarray, start: int, stop: int) -> None:
        """A beep, chord, click, clap or breath, somewhere in `sound[start:stop]`."""
        rng, room = self.rng, sound[start:stop]
        length = min(int(np.exp(rng.uniform(np.log(0.01), np.log(0.8))) * RATE), len(room))
        progress = np.linspace(0, 1, length)
        if self._chance(0.5):
            glide = np.exp(progress * rng.normal(0, rng.choice([0, 0, 0.3])))
            phase = 2 * np.pi * np.exp(rng.uniform(5, 8.3)) * np.cumsum(glide) / RATE
            partials = rng.choice([1.25, 1.5, 2, 3, 4, 5], rng.choice([0, 0, 2, 5]))
            event = np.sin(phase) + rng.random(len(partials)) @ np.sin(np.outer(partials, phase))
        else:
            event = self._piece(self._steady if self._chance(0.6) else self._noises, length)
        envelopes = (1, np.exp(-6 * progress), np.sin(np.pi * progress))
        at = rng.integers(len(room) - length + 1)
        room[at : at + length] += event * envelopes[rng.integers(3)] * 10 ** rng.uniform(-1, 1)

    def _through_a_channel(self, sound: np.ndarray, hop: int) -> np.ndarray:
        """(spectra, BANDS) powers, after a microphone, a line and a codec."""
        rng = self.rng
        if self._chance(0.1):
            limit = np.abs(sound).max() * rng.uniform(0.08, 0.7)
            sound = sound.clip(-limit, limit)
        if self._chance(0.3):
            rate = rng.choice([8000, 8000, 8000, 11025, 12000])
            sound = soxr.resample(soxr.resample(sound, RATE, rate), rate, RATE)
        gains = colouring(_BINS, rng.uniform(1, 7), rng) * 10 ** rng.uniform(-1.2, 1.2)
        hertz = np.linspace(1, RATE / 2, _BINS)
        if self._chance(0.2):  # thin
            gains /= 1 + (rng.uniform(100, 400) / hertz) ** 6
        if self._chance(0.15):  # muffled
            gains /= 1 + (hertz / rng.uniform(500, 3500)) ** rng.uniform(1, 4)
        powers = bands.mel_powers(sound, self._filters * gains[:, None].astype(np.float32), hop)
        if self._chance(0.15):  # a codec keeps each band's level only roughly, and drops weak ones
            powers *= np.exp(rng.uniform(0.2, 0.6) * rng.standard_normal(powers.shape, np.float32))
            weak = powers < powers.max(axis=1, keepdims=True) * 10 ** rng.uniform(-4.5, -2.5)
            powers[weak] *= 0.05
        return powers
