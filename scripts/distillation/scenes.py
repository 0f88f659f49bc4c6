"""Minibatches: words and phrases in other voices, paces, rooms, noises and channels.

Their targets are those of the clean speech. They are made on the processor, whose gathers and
transforms are several times faster in numpy and scipy than in torch.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.fft import irfft, rfft
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from distillation import surroundings
from distillation.draws import between, chance, pick, unit_power, wander
from distillation.recordings import FRAME, SYNTHETIC, Pack
from distillation.targets import Targets
from recognizer_features.pretrained import bands

_NOISES, _ROOMS, _CHANNELS, _VOICES = 2400, 1500, 1500, 96
_SPECTRUM = bands.WINDOW - 1


class Shape(NamedTuple):
    """A kind of scene."""

    scenes: int  # in a group
    steps: int
    samples: int  # enough for the fastest pace
    filled: float  # the most of it that speech may be asked to fill
    cut_out: float  # the share that have digital silence around them


# Without lone syllables, the network takes a curt "up" for a bang.
_SHAPES = Shape(12, 32, 28_672, 0.8, 0.4), Shape(4, 96, 81_920, 1.3, 0.2)
STEPS_A_GROUP = sum(shape.scenes * shape.steps for shape in _SHAPES)


class Minibatch(NamedTuple):
    inputs: Tensor  # (steps, inputs): scenes end to end
    wanted: Tensor  # (frames, dims)
    weights: Tensor  # (frames,)


class Scenes:
    def __init__(self, speech: Pack, targets: Targets, noises: Sequence[Pack]) -> None:
        self._speech = torch.tensor(speech.samples)  # a copy, since the file is slow to page in
        self._targets, self._cuts = map(torch.as_tensor, targets)
        owners = np.searchsorted(speech.offsets, targets.cuts[:-1], "right") - 1
        self._ends = torch.as_tensor(speech.offsets[owners + 1])
        spoken = np.add.reduceat(1 - targets.frames[:, 0].astype(float), targets.cuts[:-1])
        self._odds = torch.as_tensor((_worth(speech)[owners] * (spoken.clip(0, 25) + 0.5)).cumsum())
        recorded = [torch.tensor(pack.samples) for pack in noises]
        self._noises = surroundings.noises(_NOISES, self._speech, recorded).flatten()
        self._hiss, self._voices = torch.randn(1 << 22), surroundings.voices(_VOICES)
        rooms = surroundings.rooms(_ROOMS)
        rooms[: _ROOMS // 2] = functional.one_hot(torch.tensor(0), rooms.shape[1])
        self._rooms = {
            shape: torch.as_tensor(rfft(rooms.numpy(), shape.samples)) for shape in _SHAPES
        }
        self._channels = {
            shape: surroundings.channels(_CHANNELS, shape.samples) for shape in _SHAPES
        }
        self._window = torch.hamming_window(_SPECTRUM, periodic=False).numpy()

    def minibatches(self, groups: int, workers: int) -> Iterator[Minibatch]:
        """Without end, from so many processes; or with none, from this one."""
        return iter(DataLoader(_Endless(self, groups), None, num_workers=workers))

    def minibatch(self, groups: int) -> Minibatch:
        scenes = [self._scenes(shape) for _ in range(groups) for shape in _SHAPES]
        powers, wanted, weights = map(torch.cat, zip(*scenes, strict=True))
        powers = functional.pad(powers, (0, 0, bands.PAST_SPECTRA, 0))
        inputs = bands.network_inputs(powers.numpy())
        return Minibatch(torch.as_tensor(inputs), wanted, weights)

    def _scenes(self, shape: Shape) -> tuple[Tensor, Tensor, Tensor]:
        """Mel powers (spectra, BANDS), targets (frames, dims) and their weights, end to end."""
        count, spectra = shape.scenes, shape.steps * bands.SPECTRA_A_STEP
        # The pace is changed by where the spectra are taken, so it may vary within a word.
        pace = between(count, -0.4, 0.1) + between(count, -0.2, 0.25)
        hops = bands.HOP * (pace + 0.13 * wander(count, shape.steps // 4, spectra)).exp()
        places = (hops.cumsum(1) - hops[:, :1]).clamp(max=shape.samples - bands.WINDOW - 1)
        room = places[:, -1:]
        first, length = self._excerpts(room * between(count, 0.25, shape.filled))
        before = ((room - length).clamp(min=0) * between(count, 0.25, 0.85)).long()
        times = torch.arange(shape.samples, dtype=torch.float32) - before
        mute = chance(count, 0.04)
        rival = chance(count, 0.22) & ~mute
        voice = self._voice(first - before, times, length) * ~mute
        sound = self._heard(shape, voice, rival, mute)
        # A clip that was cut out, tightly or not, has digital silence around it.
        margins = torch.where(torch.rand(count, 2) < 0.5, 700, 6000) * torch.rand(count, 2) - 200
        margins += shape.samples * ~chance(count, shape.cut_out)
        sound *= (times > -margins[:, :1]) & (times < length + margins[:, 1:])

        middles = places.unflatten(1, (-1, 2)).mean(2) + _SPECTRUM / 2 - before
        wanted = self._wanted(first, middles, (middles >= 0) & (middles < length) & ~mute)
        # Silence counts for little: a word that is taken for it is lost. Where only the rival
        # speaks, there is no right answer.
        weights = 1 - torch.where(rival, 1.0, 0.8) * wanted[..., 0]
        return self._powers(sound, places).flatten(0, 1), wanted.flatten(0, 1), weights.flatten()

    def _excerpts(self, wished: Tensor) -> tuple[Tensor, Tensor]:
        """The first sample and the length of whole words that last up to `wished` (count, 1)."""
        lots = torch.rand(wished.shape, dtype=torch.float64) * self._odds[-1]
        index = torch.searchsorted(self._odds, lots)
        first = self._cuts[index]
        last = torch.searchsorted(self._cuts, first + wished.long() // FRAME) - 1
        stop = self._cuts[last.maximum(index + 1)].minimum(self._ends[index])
        return first * FRAME, (stop - first) * FRAME

    def _voice(self, origins: Tensor, times: Tensor, length: Tensor) -> Tensor:
        """(count, samples) of unit power from time 0 to `length`, and silent elsewhere."""
        count, samples = times.shape
        excerpts = self._speech.unfold(0, samples, 1)
        voice = torch.stack(
            [excerpts[at] for at in origins[:, 0].clamp(0, len(excerpts) - 1)]
        ).float()
        voice *= (times.minimum(length - times) / between(count, 30, 320)).clamp(0, 1)
        swell = (wander(count, samples // 3000, samples // 64) * between(count, 0, 0.35)).exp()
        voice.view(count, -1, 64).mul_(swell[..., None])
        power = voice.square().sum(1, keepdim=True) / length.clamp(max=samples)
        return voice / power.sqrt().clamp(min=3e-3)

    def _heard(self, shape: Shape, voice: Tensor, rival: Tensor, mute: Tensor) -> Tensor:
        count = shape.scenes

        def some(track: Tensor) -> Tensor:
            return pick(count, track.unfold(0, shape.samples, 1)).float()

        voice += unit_power(some(self._speech)) * (rival * 10 ** -between(count, 0.3, 1.1))
        decibels = between(count, -7, 8) + 36 * torch.rand(count, 1) ** 1.5
        level = (chance(count, 0.72) | mute) * 10 ** (-decibels / 20)
        noise = some(self._noises) * level
        noise += some(self._noises) * (level * chance(count, 0.4) * torch.rand(count, 1))
        noise += some(self._hiss) * (chance(count, 0.7) * 10 ** -between(count, 1.7, 3.5))
        spectrum = rfft(voice.numpy()) * pick(count, self._rooms[shape]).numpy()
        spectrum += rfft(noise.numpy())
        sounds = torch.as_tensor(irfft(spectrum * pick(count, self._channels[shape]).numpy()))
        for row in chance(count, 0.06).nonzero()[:, 0]:  # overloaded
            limit = float(sounds[row].abs().max() * between(1, 0.08, 0.7))
            sounds[row].clamp_(-limit, limit)
        return sounds

    def _powers(self, sound: Tensor, places: Tensor) -> Tensor:
        """(count, spectra, BANDS) at the samples `places`; some as a poor codec leaves them."""
        count = len(sound)
        frames = sound.diff().unfold(1, _SPECTRUM, 1).numpy()
        frames = frames[np.arange(count)[:, None], places.long().numpy()]
        spectra = np.abs(rfft(frames * self._window, bands.FFT_SIZE))
        powers = torch.as_tensor((spectra * spectra) @ pick(count, self._voices).numpy())
        coded = powers * (between(count, 0.2, 0.6)[..., None] * torch.randn_like(powers)).exp()
        masked = coded.amax(2, keepdim=True) * 10 ** between(count, -4.5, -2.5)[..., None]
        coded *= torch.where(coded < masked, 0.05, 1)
        return torch.where(chance(count, 0.15)[..., None], coded, powers)

    def _wanted(self, first: Tensor, middles: Tensor, inside: Tensor) -> Tensor:
        """(count, frames, dims) at `middles` samples after `first`; silence if not `inside`."""
        below = (first // FRAME + (middles / FRAME).floor().long()).clamp(0, len(self._targets) - 2)
        share = (middles / FRAME % 1)[..., None]
        lower, upper = (
            functional.embedding(at, self._targets).float() for at in (below, below + 1)
        )
        wanted = lower.lerp_(upper, share).mul_(inside[..., None].float())
        wanted[..., 0] += ~inside
        return functional.normalize(wanted, dim=2)


@dataclass
class _Endless(IterableDataset):
    scenes: Scenes
    groups: int

    def __iter__(self) -> Iterator[Minibatch]:
        while True:
            yield self.scenes.minibatch(self.groups)


def _worth(speech: Pack) -> np.ndarray:
    """(recordings,) People count for less than their hours, and English for less than the rest."""
    frames = Counter[str]()
    for each in speech.recordings:
        frames[each.speaker] += each.frames
    return np.array(
        [
            0.35
            if each.speaker == SYNTHETIC
            else min(3000 / frames[each.speaker], 1) ** 0.35
            * (0.45 if each.language == "en" else 1)
            for each in speech.recordings
        ]
    )
