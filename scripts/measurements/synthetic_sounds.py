"""Synthetic pops, clicks, hisses, hums and whistles, for tests and measurements."""

import zlib

import numpy as np

from recognizer_features.samples import Audio

SOUNDS = ("click", "hiss", "hum", "pop", "whistle")
RATE = 16_000


def synthetic_sound(name: str, source: int, take: int, seconds: float | None = None) -> Audio:
    """One of `SOUNDS`, with no silence around it. A `source` has its own pitch, as a mouth has."""
    kind = zlib.crc32(name.encode())
    rng = np.random.default_rng([kind, source, take])
    size = np.exp(np.random.default_rng([kind, source]).uniform(-0.25, 0.25) + rng.normal(0, 0.05))
    short = name in ("click", "pop")
    seconds = seconds or (0.08 if short else rng.uniform(0.7, 1.3))
    time = np.arange(round(seconds * RATE)) / RATE
    noise, hertz = rng.normal(size=len(time)), np.fft.rfftfreq(len(time), 1 / RATE)
    glide = (
        1 + rng.uniform(-0.06, 0.06) * time / seconds + 0.01 * np.sin(rng.uniform(20, 40) * time)
    )
    phase = 2 * np.pi * size * glide.cumsum() / RATE

    def band(centre: float, width: float) -> np.ndarray:
        shape = 1 / (1 + ((hertz - size * centre) / width) ** 2)
        return np.fft.irfft(np.fft.rfft(noise) * shape, len(time))

    wave = {
        "click": lambda: band(2200, 500) * np.exp(-time / 0.006),
        "hiss": lambda: band(5500, 1200),
        "hum": lambda: sum(np.sin(140 * k * phase) / k**2 for k in range(1, 16)),
        "pop": lambda: (np.sin(420 * phase) + band(900, 600)) * np.exp(-time / 0.014),
        "whistle": lambda: np.sin(1500 * phase) + 0.05 * band(1500, 500),
    }[name]()
    if not short:
        wave *= np.minimum(np.minimum(time, seconds - time) / 0.04, 1)
    return Audio(rng.uniform(0.15, 0.4) * wave / np.abs(wave).max(), RATE)
