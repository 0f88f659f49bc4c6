"""Banks of noises, rooms, channels and voices, from which scenes are put together."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn import functional

from distillation.draws import between, chance, pick, unit_power, wander
from recognizer_features.audio.spectra import mel_filters
from recognizer_features.pretrained import bands
from recognizer_features.pretrained.bands import RATE

NOISE_SAMPLES = 6 * RATE
_AT_ONCE = 20


def filter_bank() -> np.ndarray:
    """(bins, BANDS). The top is left out, since resamplers and codecs differ there."""
    filters = mel_filters(RATE, bands.FFT_SIZE, bands.BANDS + 1, lowest=50)
    return np.ascontiguousarray(filters[:, :-1])


def voices(count: int) -> Tensor:
    """(count, bins, BANDS) filter banks that move pitch and formants together.

    They leave the top of the band in place. One in six moves nothing.
    """
    filters, rng = filter_bank(), np.random.default_rng(0)
    bins, warped = np.arange(len(filters), dtype=float), []
    for factor in np.exp(rng.triangular(-0.25, 0, 0.36, count) * (np.arange(count) % 6 > 0)):
        knee = 200 / max(factor, 1)
        moved = np.interp(bins, [0, knee, bins[-1]], [0, knee * factor, bins[-1]])
        heard = np.column_stack([np.interp(moved, bins, band) for band in filters.T])
        warped.append(heard * np.gradient(moved)[:, None])
    return torch.tensor(np.array(warped), dtype=torch.float32)


def rooms(count: int, length: int = 12_000) -> Tensor:
    """(count, length) impulse responses: the direct sound, early echoes, and a darkening tail."""
    times, decay = torch.arange(length) / RATE, between(count, 0.1, 0.95)
    echoes = 1 + 6 * (torch.rand(count, length) < 0.01) * (times < 0.06)
    noise = rfft(torch.randn(count, length) * echoes)
    high = torch.linspace(0, 1, noise.shape[1]) ** 0.5
    tails = irfft(noise * (1 - high)) * (-6.9 * times / decay).exp()
    tails += irfft(noise * high) * (-6.9 * times / (decay * between(count, 0.4, 1))).exp()
    tails = functional.normalize(tails * (times > between(count, 0.001, 0.012)))
    tails *= 10 ** between(count, -0.7, 0.75)
    tails[:, 0] = 1
    return functional.normalize(tails)


def channels(count: int, size: int) -> Tensor:
    """(count, size // 2 + 1) gains of microphones that are coloured, thin, muffled or narrow."""
    hertz = torch.linspace(1, RATE / 2, size // 2 + 1)
    colour = wander(count, 12, 256)[:, ((hertz / hertz[-1]) ** 0.6 * 255).long()]
    gains = 10 ** (colour * between(count, 0, 0.3))
    thin = (between(count, 100, 450) / hertz).clamp(max=30) ** 6
    muffled = (hertz / between(count, 300, 3500)) ** between(count, 1, 4.5)
    gains *= ((1 + chance(count, 0.2) * thin) * (1 + chance(count, 0.2) * muffled)).rsqrt()
    edge = torch.where(chance(count, 0.15), between(count, 4000, 7800), RATE)
    edge = torch.where(chance(count, 0.22), between(count, 3400, 4000), edge)
    return gains * ((edge - hertz) / 150).clamp(0, 1)


def noises(count: int, speech: Tensor, recorded: Sequence[Tensor]) -> Tensor:
    """(about count, NOISE_SAMPLES) of unit power, from tracks that are (samples,)."""

    def excerpts(track: Tensor) -> Tensor:
        long = pick(_AT_ONCE, track.unfold(0, 2 * NOISE_SAMPLES, 1)).float()
        stretch = float(between(1, -0.5, 0.5).exp())
        return functional.interpolate(long[:, None], None, stretch, "linear")[:, 0, :NOISE_SAMPLES]

    def babble() -> Tensor:
        talkers = [unit_power(excerpts(speech)) for _ in range(int(between(1, 5, 12)))]
        return torch.stack(talkers).sum(0)

    made = list[Tensor]()
    while len(made) * _AT_ONCE < count:
        made += [_steady(), _steady(), _notes(4, gaps=0.1), _notes(1, gaps=0.6), babble()]
        made += map(excerpts, [*recorded, recorded[0]])
    return torch.cat([unit_power(each).half() for each in made])


def _steady() -> Tensor:
    """Coloured noise that may swell, and may hum."""
    count, length = _AT_ONCE, NOISE_SAMPLES
    slope = torch.linspace(0.01, 1.01, length // 2 + 1) ** -between(count, 0, 1.25)
    gains = slope * 10 ** (0.3 * wander(count, 10, length // 2 + 1))
    noise = unit_power(irfft(rfft(torch.randn(count, length)) * gains))
    noise *= (wander(count, 24, length) * between(count, -0.8, 0.8).clamp(min=0)).exp()
    phase = 2 * torch.pi * (between(count, 3.9, 7.6).exp() * torch.arange(length) / RATE % 1)
    hum = sum(torch.rand(count, 1) ** 3 * (harmonic * phase).sin() for harmonic in range(1, 9))
    return noise + 2 * chance(count, 0.15) * hum


def _notes(parts: int, gaps: float) -> Tensor:
    """Tunes when there are few `gaps`, and otherwise beeps, clicks and knocks."""
    count, times = _AT_ONCE, torch.arange(NOISE_SAMPLES) / RATE
    total = torch.zeros(count, NOISE_SAMPLES)
    for _ in range(parts):
        period = between(count, -2.1, 0.2).exp()
        beats = times / period + torch.rand(count, 1)
        semitones = torch.randint(-9, 10, (count, 64)).gather(1, beats.long())
        semitones = semitones + wander(count, 30, NOISE_SAMPLES) * chance(count, 0.2)
        hertz = between(count, 4.4, 7.2 + gaps).exp() * 2 ** (semitones / 12)
        phase = 2 * torch.pi * ((hertz.double() / RATE).cumsum(1) % 1).float()
        slope, tone = between(count, 0.5, 4), torch.zeros_like(total)
        for harmonic in range(1, 13):
            strength = (harmonic * hertz < 7800) * (torch.rand(count, 1) * harmonic**-slope)
            tone += strength * (harmonic * phase).sin()
        drum = chance(count, 0.2 + 0.4 * gaps)
        decay = torch.where(drum, between(count, 2, 5.5), between(count, -1, 3)).exp()
        played = (torch.rand(count, 64) > gaps).gather(1, beats.long())
        played &= beats % 1 < between(count, 0.3, 1.4)
        envelope = (-decay * period * (beats % 1)).clamp(min=-20).exp() * played
        total += unit_power(torch.where(drum, _steady(), tone)) * envelope
    return total
