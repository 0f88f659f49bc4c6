"""From a recording to the frames that a model sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recognizer_features.audio import augment
from recognizer_features.audio.endpoints import find_speech
from recognizer_features.audio.prediction import lag_filters, levinson, lpc_cepstra
from recognizer_features.audio.resampling import resampler
from recognizer_features.audio.spectra import (
    deltas,
    mel_cepstra,
    mel_filters,
    power_spectra,
    split_frames,
)
from recognizer_features.audio.streaming import LevelTrackingStream
from recognizer_features.base.errors import InputError, UsageError
from recognizer_features.base.stored import stored
from recognizer_features.frontend import FrameStream
from recognizer_features.samples import Audio

_DECIBELS = 10 / np.log(10)  # in one unit of natural-log power
_BLOCK = 2048  # frames transformed at once, so that a long file needs no more memory for it

# Of the variants. Those that are padded but not noisy are like the output of a noise gate.
_PADDED_SHARE = 0.78
_NOISY_SHARE = 0.7
_ECHO_SHARE = 0.25
_TELEPHONE_SHARE = 0.12
_NOISE_BELOW_PEAK_DB = (4.0, 45.0)


@stored("audio")
@dataclass(frozen=True, eq=False)
class AudioFrontEnd:
    """Cepstra and energy with their deltas and delta-deltas, 100 frames a second.

    `extract` is `describe(analyse(frames))`. `analyse` sees each frame by itself, so a stream can
    call it on any chunks; `describe` normalises one utterance.
    """

    rate: int
    features: str  # "mfcc", "lpc" or "autocorrelation"
    filters: np.ndarray  # (FFT bins, outputs): from a power spectrum to mel powers or to lags
    window: int  # samples in a frame
    hop: int  # samples from one frame to the next
    preemphasis: float
    cepstra: int  # not counting energy
    floor_db: float  # detail this far below the loudest frame is masked
    mean_removal: float  # the share of the speech's mean cepstrum that is subtracted
    trim: bool  # keep only the speech, for models that have no silence states
    log_mels: bool  # append the log mel powers, for a network
    telephone: bool  # some variants are cut to the telephone band, so 8 kHz input is accepted

    @classmethod
    def build(
        cls,
        rate: int,
        features: str = "mfcc",
        *,
        order: int | None = None,
        floor_db: float = 60.0,
        mean_removal: float = 0.0,
        trim: bool = False,
        log_mels: bool = False,
        telephone: bool = False,
    ) -> Self:
        """A front end at `rate` hertz. The LPC `order` defaults to suit the rate."""
        window, hop = round(0.025 * rate), round(0.010 * rate)
        order = order or min(rate // 1000 + 4, 16)
        size = 1 << (window + order).bit_length()  # room for the lags not to wrap around
        if features == "mfcc":
            filters = mel_filters(rate, size, 32 if rate > 11025 else 24, lowest=60)
        elif features in ("lpc", "autocorrelation"):
            filters = lag_filters(size, order)
        else:
            raise UsageError(f"audio features are mfcc, lpc or autocorrelation, not {features!r}")
        if log_mels and features != "mfcc":
            raise UsageError(f"log mel powers come with mfcc features, not with {features}")
        return cls(
            rate=rate,
            features=features,
            filters=filters,
            window=window,
            hop=hop,
            preemphasis=0.97,
            cepstra=12,
            floor_db=floor_db,
            mean_removal=mean_removal,
            trim=trim,
            log_mels=log_mels,
            telephone=telephone and rate > augment.TELEPHONE_RATE,
        )

    @property
    def streams(self) -> tuple[int, ...]:
        if self.features == "autocorrelation":
            return (self.filters.shape[1],)
        return (self.cepstra + 1,) * 3

    @property
    def alphabet(self) -> int:
        return 0

    @property
    def frame_rate(self) -> float:
        return self.rate / self.hop

    def boundary(self, frame: int) -> float:
        """The time halfway between the middles of `frame` and the one before."""
        return (frame * self.hop + (self.window - self.hop) / 2) / self.rate

    def stream(self, rate: int | None) -> FrameStream:
        if rate is None:
            raise UsageError("a stream of audio needs its sample rate")
        self.check_rate(rate)
        return LevelTrackingStream(self, rate, self._trimmed)

    def extract(self, sample: Audio) -> np.ndarray:
        """(frames, dims) float32. The level, a DC offset and padding with zeros change nothing."""
        return self._trimmed(self._untrimmed(self._waveform(sample)[0]))

    def variant(self, sample: Audio, rng: np.random.Generator) -> np.ndarray:
        """Like `extract`, at another speed and in another voice, channel, room and noise."""
        bins = len(self.filters)
        gains = augment.colouring(bins, 3.0, rng)
        band = np.ones(bins)
        if self.telephone and rng.random() < _TELEPHONE_SHARE:
            band = augment.telephone_band(bins, self.rate, rng)
        voice = augment.warped(self.filters, np.exp(rng.uniform(-0.12, 0.12)))
        voice *= (gains * band)[:, None]
        hop = round(self.hop * np.exp(rng.uniform(-0.17, 0.17)))
        powers = self._filtered(self._frames(self._waveform(sample)[0], hop), voice)
        level = self.power(powers).max()
        chance = rng.random()
        # Silence states must learn even if every clip was trimmed.
        if chance < _PADDED_SHARE and not self.trim:
            before, after = rng.integers(0, 6 + max(0, 90 - len(powers)) // 2, 2)
            quiet = np.zeros((max(before, after), powers.shape[1]), powers.dtype)
            powers = np.concatenate([quiet[:before], powers, quiet[:after]])
        if rng.random() < _ECHO_SHARE:
            powers = augment.reverberated(powers, rng)
        if chance < _NOISY_SHARE:
            noise = self._noise(len(powers), band, rng)
            level /= 10 ** (rng.uniform(*_NOISE_BELOW_PEAK_DB) / 10)
            powers += noise * (level / self.power(noise).mean())
        return self._trimmed(self.describe(powers))

    def background(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` frames of random noise with no speech in it."""
        return self.describe(self._noise(count, np.ones(len(self.filters)), rng))

    def span(self, frames: np.ndarray) -> tuple[int, int]:
        energy = self.streams[0] if self.features == "autocorrelation" else 0
        # What is trimmed is lost. Where silence states follow, breath and echo are best left to
        # them, and training can still win a faint consonant back.
        return find_speech(frames[:, energy] * _DECIBELS, depth_db=40 if self.trim else 28)

    def locate(self, sample: Audio) -> np.ndarray:
        """(frames,) seconds from the start of the recording to the middle of each frame."""
        waveform, offset = self._waveform(sample)
        frames = self._untrimmed(waveform)
        start, stop = self.span(frames) if self.trim else (0, len(frames))
        return offset + (np.arange(start, stop) * self.hop + self.window / 2) / self.rate

    def check_rate(self, rate: int) -> None:
        """Refuse audio that lacks much of the band that the model listens to."""
        lowest = augment.TELEPHONE_RATE if self.telephone else round(0.75 * self.rate)
        if rate < lowest:
            raise InputError(
                f"the recording is sampled at {rate} Hz and this model needs at least {lowest} Hz:"
                " record at a higher rate, or train on recordings like this one"
            )

    def analyse(self, frames: np.ndarray) -> np.ndarray:
        """(frames, outputs) mel powers or lags of (frames, window) samples, each by itself."""
        return self._filtered(frames, self.filters)

    def power(self, powers: np.ndarray) -> np.ndarray:
        """(frames,) power of each analysed frame, on a linear scale."""
        return powers.sum(axis=1) if self.features == "mfcc" else powers[:, 0]

    def describe(self, powers: np.ndarray) -> np.ndarray:
        """(frames, dims) features of one utterance's analysed frames, relative to the loudest.

        Column 0 is log energy. Autocorrelation frames have it last instead, after their stream.
        """
        power = self.power(powers)
        peak = max(power.max(), 1e-30)
        floor = 10 ** (-self.floor_db / 10)
        powers, power = powers / peak, power / peak
        energy = np.log(power + floor)
        extra = []
        if self.features == "mfcc":
            log_mels = np.log(powers + floor / powers.shape[1])
            static = mel_cepstra(log_mels, self.cepstra + 1)
            static[:, 0] = energy
            extra = [log_mels] if self.log_mels else []
        else:
            powers[:, 0] += floor
            predictors, residual = levinson(powers)
            if self.features == "autocorrelation":
                return np.column_stack([powers / residual[:, None], energy]).astype(np.float32)
            static = np.column_stack([energy, lpc_cepstra(predictors, self.cepstra)])
        if self.mean_removal:
            weights = np.sqrt(power + floor)  # so that silence, however long, hardly counts
            static[:, 1:] -= self.mean_removal / weights.sum() * (weights @ static[:, 1:])
        slopes = deltas(static)
        return np.concatenate([static, slopes, deltas(slopes), *extra], axis=1, dtype=np.float32)

    def _waveform(self, sample: Audio) -> tuple[np.ndarray, float]:
        """The samples at our rate and without digital silence at the ends, and when they start."""
        self.check_rate(sample.rate)
        sounding = sample.samples != 0
        start = int(sounding.argmax())
        samples = sample.samples[start : len(sounding) - int(sounding[::-1].argmax())]
        samples = samples / (np.abs(samples).max() or 1)  # squares must fit in float32
        if sample.rate != self.rate:
            # An offset would ring at both ends.
            samples = resampler(sample.rate, self.rate)(samples - samples.mean(), True)
        return samples, start / sample.rate

    def _frames(self, waveform: np.ndarray, hop: int) -> np.ndarray:
        if len(waveform) < self.window:
            waveform = np.pad(waveform, (0, self.window - len(waveform)))
        return split_frames(waveform, self.window, hop)

    def _filtered(self, frames: np.ndarray, filters: np.ndarray) -> np.ndarray:
        powers = np.empty((len(frames), filters.shape[1]), filters.dtype)
        for start in range(0, len(frames), _BLOCK):
            block = frames[start : start + _BLOCK]
            block = block[:, 1:] - self.preemphasis * block[:, :-1]
            block -= block.sum(axis=1, keepdims=True) / block.shape[1]
            powers[start : start + _BLOCK] = power_spectra(block, 2 * len(filters) - 2) @ filters
        return powers

    def _noise(self, count: int, gains: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(count, outputs) analysed frames of random noise, heard through (bins,) `gains`."""
        bins = len(self.filters)
        spectra = augment.noise_spectra(count, self.window, self.hop, 2 * bins - 2, rng)
        return spectra @ (self.filters * (self._emphasis * gains).astype(np.float32)[:, None])

    @cached_property
    def _emphasis(self) -> np.ndarray:
        """(bins,) power gains of the pre-emphasis."""
        cosines = np.cos(np.linspace(0, np.pi, len(self.filters)))
        return 1 + self.preemphasis**2 - 2 * self.preemphasis * cosines

    def _untrimmed(self, waveform: np.ndarray) -> np.ndarray:
        return self.describe(self.analyse(self._frames(waveform, self.hop)))

    def _trimmed(self, frames: np.ndarray) -> np.ndarray:
        return frames[slice(*self.span(frames))] if self.trim else frames
