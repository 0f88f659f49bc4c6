"""Synthetic speech: made-up words from a small source-filter synthesiser."""

from pathlib import Path

import numpy as np

from recognizer.corpus import Corpus
from recognizer.corpus.audio.codec import wav_bytes
from recognizer.runtime.files import atomic_write
from recognizer_features.samples import Audio

RATE = 16_000
WORDS = ("asi", "falo", "lumi", "mesa", "nofu", "sine")

# Three resonances in hertz, loudness of the voice, loudness of the hiss, and seconds.
_SOUNDS = {
    "a": (750, 1200, 2600, 1.0, 0.02, 0.17),
    "e": (480, 1900, 2600, 0.9, 0.02, 0.16),
    "i": (290, 2300, 3000, 0.7, 0.02, 0.15),
    "o": (480, 850, 2500, 0.9, 0.02, 0.16),
    "u": (310, 750, 2300, 0.7, 0.02, 0.15),
    "l": (360, 1300, 2800, 0.4, 0.01, 0.08),
    "m": (250, 1000, 2200, 0.25, 0.01, 0.09),
    "n": (250, 1600, 2700, 0.25, 0.01, 0.09),
    "f": (1500, 3500, 6000, 0.0, 0.1, 0.11),
    "s": (4500, 5600, 6600, 0.0, 0.25, 0.12),
}
_HOP = 160
_NOISE_FLOOR = 1e-3


def synthetic_speech(speakers: int, takes: int, seed: int = 0) -> Corpus:
    """Each of `WORDS`, said `takes` times by each of the speakers "s01", "s02", ...

    Speakers differ in pitch, vocal-tract length and tempo. Another seed gives other voices.
    """
    rows = []
    for number in range(1, speakers + 1):
        rng = np.random.default_rng([seed, number])
        pitch, tract, tempo = rng.uniform((95, 0.9, 0.8), (230, 1.1, 1.25))
        speaker = f"s{number:02}"
        for take in range(1, takes + 1):
            for word in WORDS:
                audio = _say(word, pitch, tract, tempo, rng)
                rows.append((audio, word, speaker, f"{word}/{speaker}_{take}.wav"))
    return Corpus(*zip(*rows, strict=True))


def write_speech(corpus: Corpus, folder: Path) -> Path:
    """Write what `synthetic_speech` gave as `folder/{label}/{speaker}_{take}.wav`."""
    for audio, source in zip(corpus.samples, corpus.sources, strict=True):
        assert isinstance(audio, Audio)
        path = folder / source
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path, durable=False) as file:
            file.write(wav_bytes(audio))
    return folder


def _say(word: str, pitch: float, tract: float, tempo: float, rng: np.random.Generator) -> Audio:
    sounds = np.array([_SOUNDS[letter] for letter in word])
    sounds[:, :3] *= rng.normal(1, 0.03, (len(word), 3)) / tract
    seconds = sounds[:, 5] * rng.uniform(0.85, 1.15, len(word)) / tempo

    # Each sound holds through its middle and glides to the next.
    holds = (np.cumsum(seconds)[:, None] - seconds[:, None] * (0.8, 0.2)).ravel()
    times = np.arange(0, seconds.sum(), _HOP / RATE)
    tracks = np.array([np.interp(times, holds, column.repeat(2)) for column in sounds.T])

    length = (len(times) + 1) * _HOP
    falling_pitch = pitch * rng.uniform(0.93, 1.07) * np.linspace(1.1, 0.9, length)
    pulses = np.diff(np.floor(np.cumsum(falling_pitch) / RATE), prepend=0) * np.sqrt(RATE / pitch)
    excitation = _frames(pulses) * tracks[3, :, None]
    excitation += _frames(rng.standard_normal(length)) * tracks[4, :, None]
    voice = _resonate(excitation, tracks[:3])
    voice *= rng.uniform(0.2, 0.6) / np.abs(voice).max()

    padded = np.pad(voice, rng.integers(RATE // 12, RATE // 5, 2))
    return Audio(padded + rng.normal(0, _NOISE_FLOOR, len(padded)), RATE)


def _frames(signal: np.ndarray) -> np.ndarray:
    """Half-overlapping windows, (frames, 2 * hop)."""
    return np.lib.stride_tricks.sliding_window_view(signal, 2 * _HOP)[::_HOP] * np.hanning(2 * _HOP)


def _resonate(frames: np.ndarray, resonances: np.ndarray) -> np.ndarray:
    """Filter each frame by its own (3, frames) resonances, and overlap them into one signal."""
    hops = 4  # Twice a frame, which leaves room for the ringing.
    centres = resonances[:, :, None]
    detuning = (np.fft.rfftfreq(hops * _HOP, 1 / RATE) - centres) / (40 + 0.03 * centres)
    response = np.tensordot((1.0, -0.5, 0.25), 1 / (1 + 1j * detuning), axes=1)
    filtered = np.fft.irfft(np.fft.rfft(frames, hops * _HOP) * response)
    signal = np.zeros((len(frames) + hops - 1, _HOP))
    for hop, part in enumerate(np.split(filtered, hops, axis=1)):
        signal[hop : hop + len(frames)] += part
    return signal.ravel()
